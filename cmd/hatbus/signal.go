package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// interruptible returns a context that ends with a signal, so that a command can clean up.
// The caller defers stop on its own error. If the signal caused that error, stop replaces it with a plain one.
func interruptible(cmd *cobra.Command) (_ context.Context, stop func(*error)) {
	ctx, stopListening := signal.NotifyContext(cmd.Context(), endingSignals()...)

	return ctx, func(err *error) {
		isCancellation := errors.Is(*err, context.Canceled) || errors.Is(*err, context.Cause(ctx))
		if ctx.Err() != nil && isCancellation {
			*err = errors.New("interrupted before the end, so there is no result")
		}
		stopListening()
	}
}

// inTwoSteps closes drain at the first signal, so that a command can finish what it has begun, and ends ctx at the
// second. The caller defers stop.
func inTwoSteps(cmd *cobra.Command) (_ context.Context, drain <-chan struct{}, stop func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, endingSignals()...)
	ctx, cancel := context.WithCancel(cmd.Context())
	first := make(chan struct{})

	go func() {
		for _, step := range []func(){func() { close(first) }, cancel} {
			select {
			case <-signals:
				step()
			case <-ctx.Done():
				return
			}
		}
	}()

	return ctx, first, func() {
		signal.Stop(signals)
		cancel()
	}
}

// endingSignals are Ctrl-C, kill and, except under nohup, the closing of the terminal.
func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// surviveClosedPipes turns a write to a reader that has gone, such as "| head -1", into an error.
// Otherwise SIGPIPE would end the process before it has removed its streams and files.
func surviveClosedPipes() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

// isClosedPipe reports whether the reader of standard output has gone.
// A broken socket does not count: its error is no PathError.
func isClosedPipe(err error) bool {
	failure, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(failure, syscall.EPIPE)
}
