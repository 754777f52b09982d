package estate

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// The conductor's timers. Each text is the reason in its event.
const (
	eveningTimer = "the old batch starts"
	morningTimer = "the stores open"
	closeTimer   = "the month closes"
)

// conductor is the estate's part of the orchestrator. It starts every task but the new batch, and drives the cutover.
type conductor struct {
	*Estate
	cutoverProgress

	// orchestrator is the scenario's own, whose trigger starts the new batch.
	orchestrator event.Step
	nights       []night
	// mendedAt has, for each defect that has been found, the time from which it is gone.
	mendedAt map[int]event.Time

	// cause is the event being handled, and out collects the events that answer it.
	cause *event.Event
	out   []event.Event
}

// night is how far the two batches of one night have come.
type night struct {
	oldBatch, newBatch batchProgress
	// behind lists the sources that had not passed the cutoff when the new batch read them.
	behind []int
}

type batchProgress struct {
	instructions *payload.Instructions
	finished     bool
}

// Orchestrator wraps the scenario's own orchestrator.
func (e *Estate) Orchestrator(orchestrator event.Step) event.Step {
	c := &conductor{
		Estate:          e,
		cutoverProgress: newCutoverProgress(e),
		orchestrator:    orchestrator,
		nights:          make([]night, len(e.monthOf)),
		mendedAt:        map[int]event.Time{},
	}
	return c.step
}

func (c *conductor) step(cause *event.Event, out []event.Event) ([]event.Event, error) {
	c.cause = cause
	c.out = out
	if err := c.handle(); err != nil {
		return c.out, err
	}

	// The scenario's orchestrator knows nothing of the estate's timers and tasks.
	if cause.Kind == event.Planned || (cause.Kind == event.Committed && cause.Of != payload.NewBatch) {
		return c.out, nil
	}

	before := len(c.out)
	out, err := c.orchestrator(cause, c.out)
	for _, next := range out[before:] {
		if next.Kind == event.Task {
			next.Body.(*event.Job).Orders = event.Pack(c.instructNewBatch(next.Period))
		}
	}
	return out, err
}

func (c *conductor) handle() error {
	switch c.cause.Kind {
	case event.Start:
		c.setTimers()
		return c.addGroups()
	case event.Heartbeat:
		c.checkLag()
	case event.Planned:
		return c.onTimer(c.cause.Period, c.cause.Body.(*event.Decision).Reason)
	case event.Committed:
		commit, err := event.Open[payload.Commit](c.cause.Body.(*event.Commit).Rows)
		if err != nil {
			return err
		}
		return c.onCommit(int(c.cause.Of), c.cause.Period, commit)
	}
	return nil
}

func (c *conductor) emit(kind event.Kind, at event.Time, night, of int, body any) {
	c.out = append(c.out, event.Event{Kind: kind, At: at, Period: night, Of: int32(of), Body: body})
}

func (c *conductor) start(task, night int, instructions *payload.Instructions) {
	job := &event.Job{Attempt: event.Attempt{Job: 1, Try: 1}, Orders: event.Pack(instructions)}
	c.emit(event.Task, c.cause.At, night, task, job)
}

func (c *conductor) setTimers() {
	for night, month := range c.monthOf {
		c.setTimer(eveningTimer, night, c.Evenings[night])
		c.setTimer(morningTimer, night, c.Mornings[night])
		if night == c.lastNight() || c.monthOf[night+1] != month {
			c.setTimer(closeTimer, night, c.Mornings[night].Add(c.CloseAfter))
		}
	}
}

func (c *conductor) setTimer(timer string, night int, at event.Time) {
	c.emit(event.Planned, at, night, 0, &event.Decision{Reason: timer})
}

// checkLag raises an alarm if a probe finds a feed too far behind.
func (c *conductor) checkLag() {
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

func (c *conductor) onTimer(night int, timer string) error {
	month := c.monthOf[night]
	switch timer {
	case eveningTimer:
		if night == 0 || c.monthOf[night-1] != month {
			if err := c.openMonth(night); err != nil {
				return err
			}
		}
		c.startOldBatch(night)
	case morningTimer:
		c.start(payload.Business, night, &payload.Instructions{Switched: slices.Clone(c.switched)})
	case closeTimer:
		return c.closeMonth(month)
	}
	return nil
}

// startOldBatch runs each wave until it has switched and can no longer roll back.
func (c *conductor) startOldBatch(night int) {
	waves := c.wavesWhere(func(wave int) bool {
		return c.switched[wave] < 0 || c.state.CanRollBack(c.state.Groups[wave])
	})
	if waves == nil {
		return
	}

	instructions := &payload.Instructions{Waves: waves, Mended: c.mended(payload.OldBatch)}
	c.nights[night].oldBatch.instructions = instructions
	c.start(payload.OldBatch, night, instructions)
}

// instructNewBatch returns what the new batch is to run, and remembers it for the comparison.
func (c *conductor) instructNewBatch(night int) *payload.Instructions {
	waves := c.wavesWhere(func(wave int) bool { return c.hasStarted(wave, c.monthOf[night]) })
	instructions := &payload.Instructions{Waves: waves, Mended: c.mended(payload.NewBatch)}
	c.nights[night].newBatch.instructions = instructions
	return instructions
}

// mended lists the defects of a batch that are gone by this time.
func (c *conductor) mended(batch int) []int {
	var defects []int
	for i, d := range c.defects {
		at, found := c.mendedAt[i]
		if found && d.batch == batch && at <= c.cause.At {
			defects = append(defects, i)
		}
	}
	return defects
}

// onCommit starts whatever was waiting for a task.
func (c *conductor) onCommit(task, night int, commit *payload.Commit) error {
	switch task {
	case payload.OldBatch:
		c.nights[night].oldBatch.finished = true
		c.startReconciling(night)
	case payload.NewBatch:
		c.onNewBatch(night, commit)
	case payload.Reconcile:
		c.findDefects(night, commit.Tables)
		return c.recordEvidence(night, commit)
	case payload.Staging, payload.Core:
		if !commit.Held {
			nextLayer := task + 1
			c.start(nextLayer, night, &payload.Instructions{Pass: commit.Pass})
		}
	case payload.Mart:
		if commit.Pass == 1 {
			c.start(payload.Staging, night, &payload.Instructions{Pass: 2})
		}
	case payload.Business:
		c.recordReads(commit)
	}
	return nil
}

// onNewBatch follows a night's first run of the new batch, and any later one for which fewer sources were behind.
func (c *conductor) onNewBatch(night int, commit *payload.Commit) {
	n := &c.nights[night]
	if !n.newBatch.finished {
		c.startLayers(night)
	} else if len(commit.Behind) >= len(n.behind) {
		return
	}

	n.newBatch.finished = true
	n.behind = commit.Behind
	c.startReconciling(night)
}

// findDefects begins to mend the defects of the tables that a comparison found to differ.
func (c *conductor) findDefects(night int, differing []int) {
	for i, d := range c.defects {
		_, found := c.mendedAt[i]
		if !found && d.firstNight <= night && slices.Contains(differing, d.table) {
			c.mendedAt[i] = c.cause.At.Add(d.timeToMend)
		}
	}
}

// startLayers starts the layered domain. It is built twice on the 15th of each month and on the last night, so that
// the audit can see whether a second pass changes anything.
func (c *conductor) startLayers(night int) {
	instructions := &payload.Instructions{}
	if night == c.lastNight() || c.dateOf(night).Day() == 15 {
		instructions.Pass = 1
	}
	c.start(payload.Staging, night, instructions)
}

// startReconciling compares each wave that both batches have run, once both have finished.
func (c *conductor) startReconciling(night int) {
	n := &c.nights[night]
	if !n.oldBatch.finished || !n.newBatch.finished {
		return
	}

	onOld := n.oldBatch.instructions
	onNew := n.newBatch.instructions
	mended := slices.Concat(onOld.Mended, onNew.Mended)
	for _, wave := range onOld.Waves {
		if slices.Contains(onNew.Waves, wave) {
			instructions := &payload.Instructions{Waves: []int{wave}, Mended: mended, Behind: n.behind}
			c.start(payload.Reconcile, night, instructions)
		}
	}
}
