package triggers

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// updates makes one run whenever its sources have had news, for the periods of that news. It is a schedule on assets.
// While the runs are at their limit it fires nothing, and the news gathers.
type updates struct {
	base
	plan    *plan.Plan
	of      *plan.Condition
	listens map[string]bool
	news    news
}

// news is what no run has taken yet. It is plain data.
type news struct {
	// FirstOf holds, for each source that has had news since the last run, when the first came.
	FirstOf map[string]calendar.Time
	// Periods holds when the first and the last news of each came.
	Periods map[int]newsTimes
	// Waking is set while a call of Woken is to come.
	Waking bool
}

type newsTimes struct{ First, Last calendar.Time }

func newUpdates(p *plan.Plan, settings *plan.Trigger) *updates {
	u := &updates{plan: p, of: settings.Of, listens: map[string]bool{}}
	for _, source := range settings.Watches {
		u.listens[p.Sources[source].Name] = true
	}
	return u
}

func (u *updates) Start(*orchestrator.Control) {
	u.news = news{FirstOf: map[string]calendar.Time{}, Periods: map[int]newsTimes{}}
}

func (u *updates) Notified(c *orchestrator.Control, n orchestrator.Notice) {
	if n.Marker || !u.listens[n.Source] {
		return
	}
	now := calendar.TimeOf(c.Now())
	u.news.add(n, now)

	switch {
	case u.of != nil && !u.of.IsMet(u.news.has):
		u.hold(c, n.Period)
		return
	case !c.HasRoom():
		c.Hold(n.Period, orchestrator.Reason{Code: decision.NoRoom})
	}

	// All the news of one instant makes one run.
	if !u.news.Waking {
		u.news.Waking = true
		c.Wake(c.Now(), -1)
	}
}

func (n *news) add(notice orchestrator.Notice, now calendar.Time) {
	if !n.has(notice.Source) {
		n.FirstOf[notice.Source] = now
	}

	times, isKnown := n.Periods[notice.Period]
	if !isKnown {
		times.First = now
	}
	times.Last = now
	n.Periods[notice.Period] = times
}

func (n *news) has(source string) bool {
	_, has := n.FirstOf[source]
	return has
}

func (u *updates) hold(c *orchestrator.Control, period int) {
	if c.Explains(period) {
		c.Hold(period, u.lacks())
	}
}

// lacks names the sources that have had no news.
func (u *updates) lacks() orchestrator.Reason {
	reason := orchestrator.Reason{Code: decision.NoNews}
	for index, source := range u.plan.Sources {
		switch {
		case !u.listens[source.Name] || u.news.has(source.Name):
		case len(reason.Lacks) == sourcesInAHold:
			reason.MoreSources++
		default:
			reason.Lacks = append(reason.Lacks, decision.Lack{Source: index})
		}
	}
	return reason
}

func (u *updates) Woken(c *orchestrator.Control, _ int) {
	if !c.HasRoom() {
		c.WakeWithRoom()
		return
	}

	// Airflow dates the run by each source's first news since the last run, and leaves it all that came later.
	upTo := calendar.Never
	if u.plan.Like == plan.Airflow {
		upTo = slices.Max(slices.Collect(maps.Values(u.news.FirstOf)))
	}

	c.FireTogether(u.news.take(upTo), "its sources have news")
	for _, period := range slices.Sorted(maps.Keys(u.news.Periods)) {
		c.Hold(period, orchestrator.Reason{Code: decision.LeftBehind})
	}
}

// take returns the periods that have had news by an instant, and forgets that news.
func (n *news) take(upTo calendar.Time) []int {
	var periods []int
	for period, times := range n.Periods {
		if times.First <= upTo {
			periods = append(periods, period)
		}
		if times.Last <= upTo {
			delete(n.Periods, period)
		}
	}

	clear(n.FirstOf)
	n.Waking = false
	return periods
}

// Check is never called. The trigger is a Watcher only for WaitsFor.
func (*updates) Check(*orchestrator.Control, int) {}

func (u *updates) WaitsFor(_ *orchestrator.Control, period int) (orchestrator.Reason, bool) {
	_, hasNews := u.news.Periods[period]
	switch {
	case u.news.Waking:
		return orchestrator.Reason{Code: decision.NoRoom}, hasNews
	case len(u.news.FirstOf) == 0:
		return orchestrator.Reason{Code: decision.LeftBehind}, hasNews
	}
	return u.lacks(), hasNews
}

func (u *updates) Save() ([]byte, error) { return json.Marshal(u.news) }

func (u *updates) Restore(saved []byte) error { return json.Unmarshal(saved, &u.news) }
