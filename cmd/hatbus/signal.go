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
// Its stop, which is to be deferred, puts the command's error into plain words if that came of the signal.
func interruptible(cmd *cobra.Command) (context.Context, func(*error)) {
	ctx, stop := signal.NotifyContext(cmd.Context(), endingSignals()...)
	return ctx, func(err *error) {
		if ctx.Err() != nil && (errors.Is(*err, context.Canceled) || errors.Is(*err, context.Cause(ctx))) {
			*err = errors.New("interrupted before the end, so there is no result")
		}
		stop()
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
// Otherwise it would end the process before that has removed its streams and files.
func surviveClosedPipes() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

// isClosedPipe reports whether the reader of standard output has gone. A socket's error is of another type.
func isClosedPipe(err error) bool {
	failure, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(failure, syscall.EPIPE)
}
