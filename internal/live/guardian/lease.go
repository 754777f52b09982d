//go:build linux || darwin

package guardian

import (
	"time"

	"golang.org/x/sys/unix"
)

// A Lease is the right of some commands to run. When it lapses the guardian kills them, even if the worker is stopped,
// and starts no others. A later renewal lets new commands start again.
type Lease struct {
	guardian *Guardian
	term     term
}

// NewLease returns a lease that counts as lapsed until its first renewal is granted.
func (g *Guardian) NewLease() *Lease {
	return &Lease{guardian: g, term: term{Lease: g.lastLease.Add(1)}}
}

// Renew is called before asking for a renewal, and returns a function to call once that has been granted. The lease
// then lasts for span from the call of Renew, so a slow answer never makes it outlast what the grantor believes.
// A grant never shortens a lease.
func (l *Lease) Renew() (granted func(span time.Duration)) {
	asked := sharedClock()
	return func(span time.Duration) {
		g := l.guardian
		g.mu.Lock()
		defer g.mu.Unlock()

		l.term.Until = max(l.term.Until, asked+min(span, longestSpan))
		renewed := l.term
		g.current.requests.send(request{Renew: &renewed})
	}
}

// HasLapsed is also true of a lease that has never been granted.
func (l *Lease) HasLapsed() bool {
	l.guardian.mu.Lock()
	defer l.guardian.mu.Unlock()
	return l.term.lapsed()
}

// longestSpan keeps the end of a lease from overflowing.
const longestSpan = 100 * 365 * 24 * time.Hour

// sharedClock reads a clock that is the same in all processes, is never set, and runs on while the machine sleeps.
func sharedClock() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(sharedClockID, &now); err != nil {
		panic("guardian: the system has no monotonic clock: " + err.Error())
	}
	return time.Duration(now.Nano())
}
