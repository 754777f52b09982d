package main

import (
	"context"
	"errors"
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
