package watch

import "time"

const (
	// By default the time between regular listings grows with their size, so that the cost of an idle source does not.
	timePerEntry  = 100 * time.Millisecond
	shortestEvery = 5 * time.Second
	longestEvery  = 5 * time.Minute

	// To read a folder takes five system calls, and to look at a file takes one.
	folderWeight = 5

	firstRetry   = time.Second
	longestRetry = 30 * time.Second

	// After a listing a source rests restFactor times as long as that took, and at least shortestRest.
	restFactor   = 4
	shortestRest = 10 * time.Millisecond
)

// look is how a listing went.
type look struct {
	began, ended time.Time
	failed       bool
	// entries counts its files, and each folder as folderWeight files.
	entries int
	// settlesAt is the first time at which another listing could find a file settled, or zero if none is waiting.
	settlesAt time.Time
}

// pace decides when a source is listed next.
type pace struct {
	// every is Options.ListEvery.
	every time.Duration
	// retry is the wait after the latest listing if that failed, and otherwise 0.
	retry time.Duration
	// restsUntil is when the listings so far will have taken a fifth of the time.
	restsUntil time.Time
}

// next returns when to list if no hint comes, and the earliest time to do so if one does.
func (p *pace) next(last look) (unhinted, hinted time.Time) {
	took := last.ended.Sub(last.began)
	rest := max(restFactor*took, shortestRest)

	// A listing that came before the rest was over passes on what was left of it. That is at most one rest, or else
	// frequent regular listings would put off the hints without bound.
	owed := min(max(p.restsUntil.Sub(last.began), 0), rest)
	p.restsUntil = last.ended.Add(rest + owed)

	if last.failed {
		p.retry = min(max(2*p.retry, firstRetry), longestRetry)
		return last.ended.Add(p.retry), later(p.restsUntil, last.ended.Add(firstRetry))
	}
	p.retry = 0

	unhinted = last.ended.Add(p.interval(last.entries))
	if last.settlesAt.IsZero() {
		return unhinted, p.restsUntil
	}

	// A second look need not wait for the rest. But two in a row do, or a file that never stands still could keep
	// the source listing all the time.
	secondLook := last.settlesAt
	if owed > 0 {
		secondLook = later(secondLook, p.restsUntil)
	}
	return earlier(unhinted, secondLook), p.restsUntil
}

func (p *pace) interval(entries int) time.Duration {
	if p.every > 0 {
		return p.every
	}
	return min(max(time.Duration(entries)*timePerEntry, shortestEvery), longestEvery)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
