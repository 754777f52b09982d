package meters

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// tasks is the workers' part: it computes the stage that a task's key "does" names.
type tasks struct {
	plan   *plan.Plan
	memory *Memory
}

func (t *tasks) Computes(task int) bool { return t.plan.Tasks[task].Does != "" }

// Compute takes the stage before it as its first input. Consumption's second is the same of the period before.
func (t *tasks) Compute(task int, inputs []event.Output, read event.Reader) (event.Rows, error) {
	rows, err := readRows(inputs[0], read)
	if err != nil {
		return event.Rows{}, err
	}

	output := t.memory.outputs.New()
	switch t.plan.Tasks[task].Does {
	case plan.Clean:
		*output = Clean(rows)
	case plan.Consumption:
		earlier, err := readRows(inputs[1], read)
		if err != nil {
			return event.Rows{}, err
		}
		*output = Consume(rows, earlier, t.memory.readings)
	case plan.Summary:
		*output = Summarize(rows)
	}
	return event.Pack(output), nil
}

// readRows returns the rows of an input. A period before the calendar has none.
func readRows(input event.Output, read event.Reader) (Rows, error) {
	if input.Period < 0 {
		return nil, nil
	}

	answer, err := read(event.Query{Ask: event.Stored, Output: input})
	if err != nil {
		return nil, err
	}
	output, err := event.Open[Output](answer.Rows)
	if err != nil {
		return nil, err
	}
	return output.Rows, nil
}
