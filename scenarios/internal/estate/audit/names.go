package audit

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// catalogue judges R5. It knows which of each table's three names exist: the old table, the legacy view over the
// owner's table, and the new table.
type catalogue struct {
	// tables is by number. built says which waves the new platform has tables of, and isNew which it owns.
	tables       []tableNames
	built, isNew []bool

	faults finding
	// These count the consumers' reads by the name that they used, and the names that have gone.
	oldReads, viewReads, newReads int
	oldGone, viewsGone            int
}

type tableNames struct {
	wave            int
	hasOld, hasView bool
}

func newCatalogue(of *plan.Migration) catalogue {
	return catalogue{
		tables: make([]tableNames, of.Tables),
		built:  make([]bool, len(of.Waves)),
		isNew:  make([]bool, len(of.Waves)),
	}
}

func (c *catalogue) change(step *payload.Step) {
	if step.Action == payload.Open {
		c.isNew = step.New
	}

	for _, table := range step.Tables {
		names := &c.tables[table]
		switch {
		case step.Action == payload.Add:
			*names = tableNames{wave: step.Wave, hasOld: true, hasView: true}
		case (step.Action == payload.Rename || step.Action == payload.Drop) && names.hasOld:
			names.hasOld = false
			c.oldGone++
		case step.Action == payload.DropView:
			names.hasView = false
			c.viewsGone++
		}
	}
}

// resolve looks up every name that was read on the day after a night.
func (c *catalogue) resolve(night string, day *payload.Day) {
	c.oldReads += len(day.Old)
	c.viewReads += day.OnViews
	c.newReads += day.OnNewNames

	check := func(tables []int, fails func(tableNames) bool, kind, noun, problem string) {
		failed := map[int]bool{}
		for _, table := range tables {
			if fails(c.tables[table]) {
				failed[table] = true
			}
		}
		if len(failed) > 0 {
			c.faults.worst(kind, float64(len(failed)), "consumers read %s %s, after the night of %s",
				words.Count(len(failed), noun), problem, night)
		}
	}
	lacksOld := func(t tableNames) bool { return !t.hasOld }
	lacksView := func(t tableNames) bool { return !t.hasView }
	lacksNew := func(t tableNames) bool { return !c.built[t.wave] }

	check(day.Old, lacksOld, "days with renamed tables", "old table", "that had been renamed")
	check(day.Views, lacksView, "days with dropped views", "legacy view", "that had been dropped")
	check(day.Views, c.isBrokenView, "days with broken views", "legacy view", "whose table was not there")
	check(day.NewNames, lacksNew, "days with missing tables", "new table", "that had not been built")
}

func (c *catalogue) isBrokenView(t tableNames) bool {
	if c.isNew[t.wave] {
		return t.hasView && !c.built[t.wave]
	}
	return t.hasView && !t.hasOld
}

func (c *catalogue) judge() rehearsal.Requirement {
	held := fmt.Sprintf("all of %s found their name (%s of old tables, %s of legacy views and %s of new tables), "+
		"while %s and %s retired",
		words.Count(c.oldReads+c.viewReads+c.newReads, "read"),
		words.Number(c.oldReads), words.Number(c.viewReads), words.Number(c.newReads),
		words.Count(c.oldGone, "old table"), words.Count(c.viewsGone, "view"))
	return c.faults.judge("R5", "no consumer reads a name that is gone", held)
}
