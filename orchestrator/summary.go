package orchestrator

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// summarize names the periods that still wait, and gives the sink the counts that it cannot see.
// It changes nothing, so it may be asked for at any moment.
func (o *orchestrator) summarize() {
	summary := o.state.Counts

	for period := o.state.Kept.First; period < o.state.Kept.End; period++ {
		o.state.countUnfinished(period, &summary)
		if o.plan.Brief {
			continue
		}

		if what := o.waitsFor(period); what != "" {
			o.emit(event.Waiting, period, 0, &event.Wait{For: what})
		}
	}

	o.emit(event.Closed, -1, 0, &summary)
}

// countUnfinished adds a period that ran but lacks an output, and each of its tasks that never had a job.
func (s *state) countUnfinished(period int, summary *event.Summary) {
	if !s.period(period).Ran {
		return
	}

	finished := true
	for _, n := range s.Nodes.Row(period) {
		finished = finished && n.Done
		if !n.Done && n.Jobs == 0 {
			summary.Blocked++
		}
	}

	if !finished {
		summary.Unfinished++
	}
}

// waitsFor says what a period is waiting for, or returns "".
func (o *orchestrator) waitsFor(period int) string {
	if o.state.period(period).Live {
		return o.blockedBy(period)
	}

	for i := range o.controls {
		c := &o.controls[i]
		if c.watcher == nil {
			continue
		}
		if reason, waits := c.watcher.WaitsFor(c, period); waits {
			return decision.DescribeReason(o.plan, &reason)
		}
	}
	return ""
}

// blockedBy names a task of a period that never ran, and the input that stood in its way.
// An input that failed is the best answer, and one of an earlier period the next best.
func (o *orchestrator) blockedBy(period int) string {
	s := &o.state
	what := ""

	for task, n := range s.Nodes.Row(period) {
		if n.Jobs > 0 || n.Done {
			continue
		}

		for _, need := range o.plan.Tasks[task].Needs {
			input := decision.Node{Task: need.Task, Period: period - need.Lag}
			if !s.Kept.Has(input.Period) {
				continue
			}

			needed := s.node(input.Task, input.Period)
			switch {
			case needed.Done:
			case needed.Busy > 0:
				return o.describeNeed(task, input, "has not finished")
			case needed.Jobs > 0:
				return o.describeNeed(task, input, "failed")
			case what == "" || need.Lag > 0:
				what = o.describeNeed(task, input, "never ran")
			}
		}
	}
	return what
}

func (o *orchestrator) describeNeed(task int, input decision.Node, fate string) string {
	return fmt.Sprintf("%s needs %s, which %s", o.plan.Tasks[task].Name, decision.DescribeNode(o.plan, input), fate)
}
