//go:build !linux && !darwin

package guardian

import (
	"context"
	"errors"
	"runtime"
	"time"
)

// Supported says whether this operating system can run commands under a guardian.
const Supported = false

var errUnsupported = errors.New("running commands needs Linux or macOS, and this is " + runtime.GOOS)

// Guardian cannot be had here. Its methods only let the callers build.
type Guardian struct{}

// Lease cannot be had here.
type Lease struct{}

// Main returns at once.
func Main() {}

// Start refuses.
func Start(string) (*Guardian, error) { return nil, errUnsupported }

// Clear is never closed.
func (*Guardian) Clear() <-chan struct{} { return nil }

// Run runs nothing.
func (*Guardian) Run(context.Context, Command) Outcome { return lost(errUnsupported.Error()) }

// Close has nothing to close.
func (*Guardian) Close() error { return nil }

// NewLease returns a lease that covers nothing.
func (*Guardian) NewLease() *Lease { return &Lease{} }

// Renew has no effect.
func (*Lease) Renew() (granted func(span time.Duration)) { return func(time.Duration) {} }

// HasLapsed is always true.
func (*Lease) HasLapsed() bool { return true }
