package estate

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// The conductor's timers. Each text is the reason in its event.
const (
	openTimer  = "the month opens"
	closeTimer = "the month closes"
)

// Conductor is the estate's part of the orchestrator. It starts no task: it says what each job has to do (jobs.go),
// and drives the cutover by what the jobs have found (cutover.go).
type Conductor struct {
	*Estate
	cutoverProgress

	nights []night
	// batches holds, by its run, the instructions of each new batch that has not finished.
	batches map[int]*payload.Instructions
	// mendedAt has, for each defect that has been found, the time from which it is gone.
	mendedAt map[int]event.Time

	// cause is the event being handled, and out collects the events that answer it.
	cause *event.Event
	out   []event.Event
}

// night is how far one has come.
type night struct {
	// oldBatch is nil if the old batch has not run.
	oldBatch *payload.Instructions

	// firstRun is the run whose new batch finished first. It builds the layers. isHeld is set once one has failed its
	// assertions.
	firstRun int
	isHeld   bool

	// bestRun is the first of those for which the fewest sources were behind. It is the one that is compared.
	bestRun  int
	newBatch *payload.Instructions
	behind   []int
}

// NewConductor returns the conductor of one simulation.
func (e *Estate) NewConductor() *Conductor {
	return &Conductor{
		Estate:          e,
		cutoverProgress: newCutoverProgress(e),
		nights:          make([]night, len(e.monthOf)),
		batches:         map[int]*payload.Instructions{},
		mendedAt:        map[int]event.Time{},
	}
}

// Wrap lets the conductor see each event before the scenario's orchestrator does.
func (c *Conductor) Wrap(orchestrator event.Step) event.Step {
	return func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		c.cause = cause
		c.out = out
		if err := c.handle(); err != nil || cause.Kind == event.Planned {
			return c.out, err
		}
		return orchestrator(cause, c.out)
	}
}

func (c *Conductor) handle() error {
	switch c.cause.Kind {
	case event.Start:
		c.setTimers()
		return c.addGroups()
	case event.Heartbeat:
		c.checkLag()
	case event.Planned:
		if c.cause.Body.(*event.Decision).Reason == openTimer {
			return c.openMonth(c.cause.Period)
		}
		return c.closeMonth(c.monthOf[c.cause.Period])
	case event.Committed:
		return c.onCommit(c.cause.Period, c.cause.Body.(*event.Commit))
	}
	return nil
}

func (c *Conductor) emit(kind event.Kind, at event.Time, night, of int, body any) {
	c.out = append(c.out, event.Event{Kind: kind, At: at, Period: night, Of: int32(of), Body: body})
}

// setTimers is called before the orchestrator sets any timer. So a month opens just before its first old batch starts.
func (c *Conductor) setTimers() {
	nights := c.plan.Calendar
	for night, month := range c.monthOf {
		if night == 0 || c.monthOf[night-1] != month {
			c.emit(event.Planned, c.Evening.Of(nights, night), night, 0, &event.Decision{Reason: openTimer})
		}
		if night == c.lastNight() || c.monthOf[night+1] != month {
			at := c.Morning.Of(nights, night).Add(c.CloseAfter)
			c.emit(event.Planned, at, night, 0, &event.Decision{Reason: closeTimer})
		}
	}
}

// checkLag raises an alarm if a probe finds a feed too far behind.
func (c *Conductor) checkLag() {
	beat, ok := c.cause.Body.(*event.Beat)
	if !ok || !beat.Probe {
		return
	}

	lag := c.cause.At.Sub(beat.Watermark)
	if lag > c.AlarmLag {
		alarm := &event.Decision{Reason: fmt.Sprintf("the feed is %s behind", lag.Rough())}
		c.emit(event.Alarm, c.cause.At, c.cause.Period, int(c.cause.Of), alarm)
	}
}

// onCommit takes in what a job has found.
func (c *Conductor) onCommit(night int, commit *event.Commit) error {
	kind := c.KindOf(c.cause.Of)
	switch kind {
	case payload.ReadFeeds:
		c.batches[commit.Run].Saw = commit.Saw
		return nil
	case payload.NewModel:
		return nil
	}

	found, err := event.Open[payload.Commit](commit.Rows)
	if err != nil {
		return err
	}

	switch kind {
	case payload.NewBatch:
		c.onNewBatch(&c.nights[night], commit.Run, found.Behind)
	case payload.Reconcile:
		c.findDefects(night, found.Tables)
		return c.recordEvidence(night, found)
	case payload.Staging, payload.Core:
		c.nights[night].isHeld = found.Held
	case payload.Business:
		c.recordReads(found)
	}
	return nil
}

func (c *Conductor) onNewBatch(n *night, run int, behind []int) {
	if n.firstRun == 0 {
		n.firstRun = run
	}
	if n.bestRun == 0 || len(behind) < len(n.behind) {
		n.bestRun = run
		n.newBatch = c.batches[run]
		n.behind = behind
	}
	delete(c.batches, run)
}

// findDefects begins to mend the defects of the tables that a comparison found to differ.
func (c *Conductor) findDefects(night int, differing []int) {
	for i, d := range c.defects {
		_, found := c.mendedAt[i]
		if !found && d.firstNight <= night && slices.Contains(differing, d.table) {
			c.mendedAt[i] = c.cause.At.Add(d.timeToMend)
		}
	}
}

// mended lists the defects of a batch that are gone by this time.
func (c *Conductor) mended(batch int) []int {
	var defects []int
	for i, d := range c.defects {
		at, found := c.mendedAt[i]
		if found && d.batch == batch && at <= c.cause.At {
			defects = append(defects, i)
		}
	}
	return defects
}
