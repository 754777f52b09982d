package plan

// This file has the keys of the water meters in a scenario file. No role reads them: the data set in
// scenarios/internal/meters does.

// HasRows reports whether the water meters' rows pass through the tasks.
// Then the plan has one source and one reading task.
func (p *Plan) HasRows() bool { return p.Sources[0].Meters != nil }

// Does names the stages of the water-meter pipeline that a task computes.
type Does string

// The values of Does. A task without one only takes time.
const (
	Clean       Does = "clean"
	Consumption Does = "consumption"
	Summary     Does = "summary"
)

// Meters is the water-meter source, whose rows come from the seed.
type Meters struct {
	Subscribers int `yaml:"subscribers" required:"true" range:"1..999" doc:"How many meters."`
	// Late is the chance that a load starts one step late, and Split that it comes in two chunks.
	Late      float64    `yaml:"late,omitempty" range:"0..1" doc:"The chance that a load starts one period late."`
	Split     float64    `yaml:"split,omitempty" range:"0..1" doc:"The chance that a load comes in two chunks, a period apart."`
	Accidents []Accident `yaml:"accidents,omitempty" doc:"What goes wrong at the source."`

	// Labels names the periods in the change feed.
	Labels []string `yaml:"-"`
}

// AccidentKind says what goes wrong.
type AccidentKind string

// The values of AccidentKind. Each happens to some subscribers at a period.
const (
	// Leave: they have no rows from the period on.
	Leave AccidentKind = "leave"
	// Late: their rows of the period come one step after the others.
	Late AccidentKind = "late"
	// LateCommit: their rows of the period are stamped before the others, and commit after them.
	LateCommit AccidentKind = "late_commit"
	// Correction: their rows show the next region until the period is due, and are then updated.
	Correction AccidentKind = "correction"
	// Deletion: the rows that they have when the period is due are deleted.
	Deletion AccidentKind = "delete"
	// Blank, Garbled, Stray: their rows of the period have no unit, an index that is no number, an unknown region.
	Blank   AccidentKind = "blank"
	Garbled AccidentKind = "garbled"
	Stray   AccidentKind = "stray"
)

// Accident is something that goes wrong at the water-meter source.
type Accident struct {
	Kind        AccidentKind `yaml:"kind" required:"true" doc:"What happens to the subscribers."`
	Subscribers string       `yaml:"subscribers" required:"true" form:"subscribers" doc:"One, or a range such as A001-A040."`
	Period      string       `yaml:"period" required:"true" form:"label" doc:"The period in which it happens."`

	// First, Last and Index are Subscribers and Period resolved. Subscribers are numbered from 0.
	First int32 `yaml:"-"`
	Last  int32 `yaml:"-"`
	Index int   `yaml:"-"`
}
