package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios/internal/meters"
)

// maxMeterRows keeps a read of all the rows, which is one event, well under the bus's limit.
const maxMeterRows = 100_000

var (
	// meterStages is in the order in which the rows pass through them.
	meterStages = []plan.Does{plan.Clean, plan.Consumption, plan.Summary}

	accidentKinds = []plan.AccidentKind{
		plan.Leave, plan.Late, plan.LateCommit, plan.Correction, plan.Deletion, plan.Blank, plan.Garbled, plan.Stray,
	}
)

func (d *draft) resolveMeters(path string, m *plan.Meters) error {
	periods := d.result.plan.Calendar
	if len(d.Sources) > 1 {
		return d.Errorf(path, "the water meters must be a scenario's only source: remove the others")
	}
	if m.Subscribers*periods.Len() > maxMeterRows {
		return d.Errorf(path, "subscribers × periods is over the limit of %s rows: for more, draw a source of volumes",
			words.Number(maxMeterRows))
	}

	m.Labels = make([]string, periods.Len())
	for period := range m.Labels {
		m.Labels[period] = periods.Label(period)
	}

	for i := range m.Accidents {
		if err := d.resolveAccident(at(path, "accidents", i), &m.Accidents[i]); err != nil {
			return err
		}
	}
	slices.SortStableFunc(m.Accidents, func(a, b plan.Accident) int { return cmp.Compare(a.Index, b.Index) })
	return nil
}

func (d *draft) resolveAccident(path string, accident *plan.Accident) error {
	firstText, lastText, isRange := strings.Cut(accident.Subscribers, "-")
	if !isRange {
		lastText = firstText
	}

	first, firstErr := meters.ParseSubscriber(firstText)
	last, lastErr := meters.ParseSubscriber(lastText)
	if firstErr != nil || lastErr != nil || last < first {
		return d.Errorf(path+".subscribers", "%.60q is not a range of subscribers: write one such as A001-A040",
			accident.Subscribers)
	}
	accident.First = int32(first)
	accident.Last = int32(last)

	period, err := d.period(accident.Period)
	if err != nil {
		return d.Errorf(path+".period", "%w", err)
	}
	accident.Index = period

	if accident.Kind == "" {
		return d.Errorf(path, "an accident needs a kind: %s", words.List(config.Enum(accidentKinds).Enum, "or"))
	}
	return oneOf(d, path+".kind", &accident.Kind, accidentKinds...)
}

// resolveStages checks that the water meters' rows have one way through the graph.
func (d *draft) resolveStages() error {
	taskOf, err := d.findStages()
	if err != nil || !d.result.plan.HasRows() {
		return err
	}

	previous := taskOf[""]
	for _, stage := range meterStages {
		task, ok := taskOf[stage]
		if !ok {
			return d.Errorf("tasks",
				`the water meters need a task with "does: %s"; "hatbus scenarios olay" shows the graph`, stage)
		}
		if err := d.putInputsFirst(task, previous); err != nil {
			return err
		}
		previous = task
	}
	return nil
}

// findStages returns the task of each stage. The task that reads the meters has the empty stage.
func (d *draft) findStages() (map[plan.Does]int, error) {
	tasks := d.result.plan.Tasks
	hasRows := d.result.plan.HasRows()

	taskOf := map[plan.Does]int{}
	for i := range tasks {
		task := &tasks[i]
		path := at("tasks", i, "does")
		readsMeters := hasRows && len(task.Sources) > 0

		switch {
		case task.Does == "" && !readsMeters:
			continue
		case !hasRows:
			return nil, d.Errorf(path, "does needs rows, and only the water-meter source has any: remove it")
		case task.Does != "" && readsMeters:
			return nil, d.Errorf(path, "a task that reads the source cannot also compute a stage: remove does")
		case task.Does != "":
			if err := oneOf(d, path, &task.Does, meterStages...); err != nil {
				return nil, err
			}
		}

		if other, taken := taskOf[task.Does]; taken {
			return nil, d.Errorf(path, "%q does the same with the water-meter rows as %q: keep one of them",
				task.Name, tasks[other].Name)
		}
		taskOf[task.Does] = i
	}
	return taskOf, nil
}

// putInputsFirst checks that a stage's task waits for the stage before it, and moves those edges to the front of its
// Needs, where the worker looks for its input.
func (d *draft) putInputsFirst(index, previous int) error {
	task := &d.result.plan.Tasks[index]
	previousName := d.result.plan.Tasks[previous].Name

	inputs := []plan.Edge{{Task: previous}}
	written := previousName
	if task.Does == plan.Consumption {
		// Consumption is the difference from the reading of the period before.
		inputs = append(inputs, plan.Edge{Task: previous, Lag: 1})
		written += ", " + previousName + "@-1"
	}

	others := slices.DeleteFunc(slices.Clone(task.Needs), func(e plan.Edge) bool { return slices.Contains(inputs, e) })
	if len(others)+len(inputs) != len(task.Needs) {
		return d.Errorf(at("tasks", index, "after"), "%q does %s, so it must come after [%s]",
			task.Name, task.Does, written)
	}
	task.Needs = slices.Concat(inputs, others)
	return nil
}
