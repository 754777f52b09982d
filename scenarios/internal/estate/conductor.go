package estate

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// The conductor's timers.
const (
	evening = "the old batch starts"
	morning = "the stores open"
	closing = "the month closes"
)

// conductor is the orchestrator's part. It starts all but the new batch, and keeps the cutover's state.
type conductor struct {
	*Estate
	cutting
	nights []night
	// mendedAt has, for each defect that has been found, when its model is right again.
	mendedAt map[int]event.Time

	cause *event.Event
	out   []event.Event
}

// night has what each batch was told to run, which of them have finished, and the sources that the new one lacked.
type night struct {
	orders   [payload.OldBatch + 1]*payload.Orders
	finished [payload.OldBatch + 1]bool
	behind   []int
}

// Orchestrator wraps the scenario's own, whose triggers start the new batch.
func (e *Estate) Orchestrator(graph event.Step) event.Step {
	c := &conductor{Estate: e, cutting: newCutting(e), nights: make([]night, len(e.months)), mendedAt: map[int]event.Time{}}
	return func(cause *event.Event, out []event.Event) (_ []event.Event, err error) {
		c.cause, c.out = cause, out
		if err := c.step(); err != nil || cause.Kind == event.Planned || cause.Kind == event.Committed && cause.Of != payload.NewBatch {
			return c.out, err
		}
		own := len(c.out)
		c.out, err = graph(cause, c.out)
		for _, next := range c.out[own:] {
			if next.Kind == event.Task {
				next.Body.(*event.Job).Orders = event.Pack(c.ordersOfNew(next.Period))
			}
		}
		return c.out, err
	}
}

func (c *conductor) emit(kind event.Kind, at event.Time, night, of int, body any) {
	c.out = append(c.out, event.Event{Kind: kind, At: at, Period: night, Of: int32(of), Body: body})
}

func (c *conductor) start(task, night int, orders *payload.Orders) {
	c.emit(event.Task, c.cause.At, night, task, &event.Job{Attempt: event.Attempt{Job: 1, Try: 1}, Orders: event.Pack(orders)})
}

func (c *conductor) step() error {
	switch night := c.cause.Period; c.cause.Kind {
	case event.Start:
		for night, month := range c.months {
			c.emit(event.Planned, c.Evenings[night], night, 0, &event.Decision{Reason: evening})
			c.emit(event.Planned, c.Mornings[night], night, 0, &event.Decision{Reason: morning})
			if night == len(c.months)-1 || c.months[night+1] != month {
				c.emit(event.Planned, c.Mornings[night].Add(c.CloseAfter), night, 0, &event.Decision{Reason: closing})
			}
		}
		return c.addGroups()
	case event.Heartbeat:
		if beat, ok := c.cause.Body.(*event.Beat); ok && beat.Probe && c.cause.At.Sub(beat.Watermark) > c.AlarmLag {
			c.emit(event.Alarm, c.cause.At, night, int(c.cause.Of), &event.Decision{Reason: fmt.Sprintf("the feed is %s behind", c.cause.At.Sub(beat.Watermark).Rough())})
		}
	case event.Planned:
		return c.ring(night, c.cause.Body.(*event.Decision).Reason)
	case event.Committed:
		commit, err := event.Open[payload.Commit](c.cause.Body.(*event.Commit).Rows)
		if err != nil {
			return err
		}
		return c.follow(int(c.cause.Of), night, commit)
	}
	return nil
}

func (c *conductor) ring(night int, timer string) error {
	switch month := c.months[night]; timer {
	case morning:
		c.start(payload.Business, night, &payload.Orders{Switched: slices.Clone(c.switched)})
	case closing:
		return c.closeMonth(month)
	default:
		if night == 0 || c.months[night-1] != month {
			if err := c.openMonth(night); err != nil {
				return err
			}
		}
		// A wave leaves the old batch once it can no longer roll back.
		if waves := c.wavesThat(func(wave int) bool { return c.switched[wave] < 0 || c.state.CanRollBack(c.state.Groups[wave]) }); waves != nil {
			c.nights[night].orders[payload.OldBatch] = &payload.Orders{Waves: waves, Mended: c.mended(payload.OldBatch)}
			c.start(payload.OldBatch, night, c.nights[night].orders[payload.OldBatch])
		}
	}
	return nil
}

func (c *conductor) ordersOfNew(night int) *payload.Orders {
	hasStarted := func(wave int) bool { return c.Waves[wave] <= c.months[night]+1 }
	orders := &payload.Orders{Waves: c.wavesThat(hasStarted), Mended: c.mended(payload.NewBatch)}
	c.nights[night].orders[payload.NewBatch] = orders
	return orders
}

// mended lists the defects that a batch has had, and has no more.
func (c *conductor) mended(batch int) (defects []int) {
	for i, d := range c.defects {
		if at, found := c.mendedAt[i]; found && d.batch == batch && at <= c.cause.At {
			defects = append(defects, i)
		}
	}
	return defects
}

// follow starts what a write lets go on.
func (c *conductor) follow(task, night int, commit *payload.Commit) error {
	switch n := &c.nights[night]; {
	case task == payload.Reconcile:
		for i, d := range c.defects {
			if _, found := c.mendedAt[i]; !found && d.from <= night && slices.Contains(commit.Tables, d.table) {
				c.mendedAt[i] = c.cause.At.Add(d.mend)
			}
		}
		return c.record(night, commit)
	case task == payload.Business:
		c.noteUse(commit)
	case task == payload.Mart && commit.Pass == 1:
		c.start(payload.Staging, night, &payload.Orders{Pass: 2})
	case task == payload.Staging && !commit.Held, task == payload.Core && !commit.Held:
		c.start(task+1, night, &payload.Orders{Pass: commit.Pass})
	case task == payload.OldBatch:
		n.finished[task] = true
		c.startReconciling(night)
	case task == payload.NewBatch && (!n.finished[task] || len(commit.Behind) < len(n.behind)):
		if !n.finished[task] {
			c.startLayers(night)
		}
		n.finished[task], n.behind = true, commit.Behind
		c.startReconciling(night)
	}
	return nil
}

// startLayers builds them twice in the middle of each month, and on the last night.
func (c *conductor) startLayers(night int) {
	orders := &payload.Orders{}
	if night == len(c.months)-1 || calendar.Wall(c.plan.Calendar.Start(night).Time(), c.plan.Calendar.Zone()).Day() == 15 {
		orders.Pass = 1
	}
	c.start(payload.Staging, night, orders)
}

// startReconciling takes each wave that both batches have run.
func (c *conductor) startReconciling(night int) {
	n := &c.nights[night]
	if !n.finished[payload.NewBatch] || !n.finished[payload.OldBatch] {
		return
	}

	oldOrders := n.orders[payload.OldBatch]
	newOrders := n.orders[payload.NewBatch]
	mended := slices.Concat(oldOrders.Mended, newOrders.Mended)
	for _, wave := range oldOrders.Waves {
		if slices.Contains(newOrders.Waves, wave) {
			c.start(payload.Reconcile, night, &payload.Orders{Waves: []int{wave}, Mended: mended, Behind: n.behind})
		}
	}
}
