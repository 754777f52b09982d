package audit

import (
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/sink"
)

// Loss is a period that is missing or stale.
type Loss struct {
	Period string     `json:"period"`
	State  sink.State `json:"state"`
	Cause  Cause      `json:"cause"`
	// Run names the last run for the period, and StartedAt is null unless that has read it and ended.
	Run       string        `json:"last_run,omitempty"`
	StartedAt calendar.Time `json:"last_started_at"`
	// Unread has the latest version of each object that the target lacks, in the order of their first such versions.
	Unread []Object `json:"unread"`
	// Remedy says what to do where no command of the result mends it.
	Remedy string `json:"remedy,omitempty"`

	period int
}

// Cause is why a period was lost.
type Cause string

// The values of Cause.
const (
	// NeverRan is a period with no run on record.
	NeverRan Cause = "never_ran"
	// RanEarly is one whose last run started before all its objects were there.
	RanEarly Cause = "ran_early"
	// Blocked is one whose last run ended before the task in question started, as when its sensor gave up.
	Blocked Cause = "blocked"
	// RunFailed is one whose last run had all the objects to read, and failed.
	RunFailed Cause = "run_failed"
	// Overwritten is one for which a slow run committed old versions after a later run had committed new ones.
	Overwritten Cause = "overwritten"
	// UnderWay is one for which a run has yet to end.
	UnderWay Cause = "under_way"
)

// Object is one version of a chunk.
type Object struct {
	// Name is empty for a chunk that has none, and Source is given if there are several.
	Name      string        `json:"object"`
	Source    string        `json:"source,omitempty"`
	ArrivedAt calendar.Time `json:"arrived_at"`
	// IsRewrite is set if an earlier version was read.
	IsRewrite bool `json:"rewritten,omitempty"`
}

// reads is what the runs of one period have read. Each field is nil if there is no such run.
type reads struct {
	// last is the run that started last, of those that have ended.
	last *run
	// latest and lastCommitted are the successful runs that started last and that ended last.
	latest        *run
	lastCommitted *run
	unfinished    *run
}

func (r *reads) add(next *run) {
	if next.state == history.Unfinished {
		r.unfinished = next
		return
	}

	if r.last == nil || next.startedAt >= r.last.startedAt {
		r.last = next
	}
	if next.state == history.Failed {
		return
	}

	if r.latest == nil || next.startedAt > r.latest.startedAt {
		r.latest = next
	}
	if r.lastCommitted == nil || next.commitsAfter(r.lastCommitted) {
		r.lastCommitted = next
	}
}

func (r *run) commitsAfter(other *run) bool {
	if r.finishedAt == other.finishedAt {
		return r.startedAt > other.startedAt
	}
	return r.finishedAt > other.finishedAt
}

// holds reports whether the target has a version of a chunk, whose first version came at firstAt. A run that commits
// late writes its own versions over those that it has read, and leaves the other chunks.
func (r *reads) holds(version *plan.Arrival, firstAt calendar.Time) bool {
	switch {
	case r.latest == nil:
		return false
	case firstAt <= r.lastCommitted.startedAt:
		return version.At <= r.lastCommitted.startedAt
	}
	return version.At <= r.latest.startedAt
}

// findLosses explains each period that the sink has found missing or stale.
func findLosses(p *plan.Plan, periods []sink.Period, runs []run) []Loss {
	readsOf := make([]reads, len(periods))
	for i := range runs {
		for _, period := range runs[i].periods {
			readsOf[period].add(&runs[i])
		}
	}

	unread := make([][]Object, len(periods))
	for i := range p.Sources {
		addUnread(p, &p.Sources[i], readsOf, unread)
	}

	losses := []Loss{}
	for period := range periods {
		if judged := &periods[period]; judged.State == sink.Missing || judged.State == sink.Stale {
			losses = append(losses, newLoss(period, judged, &readsOf[period], unread[period]))
		}
	}
	return losses
}

// addUnread adds to each period's list the objects of one source that the target lacks.
func addUnread(p *plan.Plan, source *plan.Source, readsOf []reads, unread [][]Object) {
	type chunk struct{ period, number int32 }
	firstAt := map[chunk]calendar.Time{}
	listed := map[chunk]int{}

	for i := range source.Record.Arrivals {
		version := &source.Record.Arrivals[i]
		own := chunk{period: version.Period, number: version.Chunk}
		if version.Version == 1 {
			firstAt[own] = version.At
		}

		read := &readsOf[version.Period]
		if version.Chunk == 0 || read.holds(version, firstAt[own]) {
			continue
		}
		if place, isListed := listed[own]; isListed {
			unread[version.Period][place].ArrivedAt = version.At
			continue
		}

		object := Object{Name: version.Object, ArrivedAt: version.At, IsRewrite: version.Version > 1}
		if len(p.Sources) > 1 {
			object.Source = source.Name
		}
		listed[own] = len(unread[version.Period])
		unread[version.Period] = append(unread[version.Period], object)
	}
}

func newLoss(period int, judged *sink.Period, read *reads, unread []Object) Loss {
	loss := Loss{Period: judged.Label, State: judged.State, StartedAt: calendar.Never, Unread: unread, period: period}
	if read.last != nil {
		loss.Run = read.last.name
		loss.StartedAt = read.last.startedAt
	}

	lastArrival := judged.Arrivals[len(judged.Arrivals)-1]
	switch {
	case read.unfinished != nil:
		loss.Cause = UnderWay
		loss.Run = read.unfinished.name
		loss.StartedAt = calendar.Never
		loss.Remedy = "wait for that, and audit again"
	case read.last == nil:
		loss.Cause = NeverRan
	case read.last.isBlocked:
		loss.Cause = Blocked
		loss.StartedAt = calendar.Never
	case read.last.startedAt < lastArrival:
		loss.Cause = RanEarly
	case read.last.state == history.Failed:
		loss.Cause = RunFailed
	default:
		loss.Cause = Overwritten
	}
	return loss
}
