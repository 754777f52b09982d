// Package rehearsal is the result of a rehearsed migration.
package rehearsal

import (
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

// Verdict says whether the plan kept its promises.
type Verdict struct {
	Tables   int `json:"tables"`
	Switched int `json:"switched"`
	// Months is how many were rehearsed.
	Months int `json:"months"`
	// These count the mornings on which a platform had not published what it owns by the deadline.
	MissedOld int `json:"missed_mornings_legacy"`
	MissedNew int `json:"missed_mornings_new"`
	// StaleNew counts those on which the new platform was in time, but with stale tables.
	StaleNew     int           `json:"stale_mornings_new"`
	Requirements []Requirement `json:"requirements"`
}

// Requirement is one promise.
type Requirement struct {
	ID       string `json:"id"`
	Promise  string `json:"promise"`
	Passed   bool   `json:"passed"`
	Evidence string `json:"evidence"`
}

// Failed lists the requirements that do not hold. There are none without a verdict.
func (v *Verdict) Failed() (ids []string) {
	for i := 0; v != nil && i < len(v.Requirements); i++ {
		if !v.Requirements[i].Passed {
			ids = append(ids, v.Requirements[i].ID)
		}
	}
	return ids
}

// Course is how it went.
type Course struct {
	Nights  []Night  `json:"nights"`
	Months  []string `json:"months"`
	Waves   []Wave   `json:"waves"`
	Domains []Domain `json:"domains"`
}

// Causes sums those of all waves.
func (c *Course) Causes() (all reconcile.Causes) {
	for _, w := range c.Waves {
		all.Add(w.Causes)
	}
	return all
}

// Night follows one day of business. A platform's finish is null if it did not run.
type Night struct {
	Day       string        `json:"day"`
	Deadline  calendar.Time `json:"deadline"`
	OldFinish calendar.Time `json:"legacy_finished_at"`
	NewFinish calendar.Time `json:"new_finished_at"`
	// OldMorning and NewMorning say what the stores got from each platform: shadow, on_time, stale or missed.
	OldMorning string `json:"legacy_morning"`
	NewMorning string `json:"new_morning"`
	// NewSeconds is how long the new batch took, at its longest if it ran more than once.
	NewSeconds int64 `json:"new_batch_seconds"`
	// LagSeconds is from the cutoff until the slowest source had passed it.
	LagSeconds  int64 `json:"lag_seconds"`
	Alarms      int   `json:"alarms"`
	StaleTables int   `json:"stale_tables"`
	// These count the consumers that use a legacy view and a new name, and the old tables that are fed by the copy back.
	OnViews    int `json:"on_views"`
	OnNewNames int `json:"on_new_names"`
	CopiedBack int `json:"copied_back"`
}

// The values of Night.OldMorning and Night.NewMorning. A Shadow platform owned nothing, so the stores did not wait
// for it. Stale is on time, but with stale tables among those that it owned.
const (
	Shadow = "shadow"
	OnTime = "on_time"
	Stale  = "stale"
	Missed = "missed"
)

// Wave is tables that switch together.
type Wave struct {
	Tables int `json:"tables"`
	// Months has one of legacy, clean, differed and new for each.
	Months []string `json:"months"`
	// Causes counts the rows that reconciling found.
	Causes  reconcile.Causes `json:"causes"`
	Renamed int              `json:"renamed"`
	Dropped int              `json:"dropped"`
}

// The values of Wave.Months.
const (
	InLegacy = "legacy"
	Clean    = "clean"
	Differed = "differed"
	InNew    = "new"
)

// Domain is what a part of the business was charged in each month.
type Domain struct {
	Name    string    `json:"name"`
	Budget  float64   `json:"budget"`
	Charged []float64 `json:"charged"`
}
