package plan

import (
	"math"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Migration is a warehouse that moves to a new platform while both run.
// docs/reference/migration.md explains each figure.
type Migration struct {
	Survey string `yaml:"survey,omitempty" doc:"The JSON of hatbus waves, relative to this file. It gives the tables, packages, models and waves."`

	Tables   int     `yaml:"tables" range:"2..50000" doc:"The tables that move."`
	Packages int     `yaml:"packages" range:"2..50000" doc:"The old batch's packages."`
	Dead     float64 `yaml:"dead" range:"0..1" doc:"The share of the packages that become no model."`
	Models   int     `yaml:"models" range:"2..5000" doc:"The new models: at most the tables, and the live packages."`
	// Domains end with the one that closes the books.
	Domains []Domain `yaml:"domains" doc:"The parts of the business. The last closes the books."`
	// Waves has the month in which each starts, from 1.
	Waves        []int         `yaml:"waves,flow" range:"1.." doc:"The month in which each wave starts, from 1."`
	Months       int           `yaml:"months" range:"1..120" doc:"The months within which all tables must have switched."`
	ProofPeriods int           `yaml:"proof_periods" range:"0..120" doc:"The clean months that a switch takes."`
	CloseAfter   calendar.Span `yaml:"close_after" doc:"From a month's last morning to its close."`
	PublishBoth  bool          `yaml:"publish_both" doc:"Publish the shadow's close too."`
	Deadline     string        `yaml:"deadline" form:"due" doc:"When a night's results are needed, written as calendar.due is."`
	AlarmLag     calendar.Span `yaml:"alarm_lag" doc:"How far behind a feed may be at its probe."`

	Old         OldBatch    `yaml:"old" doc:"The old batch."`
	New         NewBatch    `yaml:"new" doc:"The new batch, which has the scenario's slots."`
	Differences Differences `yaml:"differences" doc:"What is wrong with the new models."`
	Consumers   Consumers   `yaml:"consumers" doc:"Who reads the tables."`
	Cost        Cost        `yaml:"cost" doc:"Prices, in one currency, and queries."`
	Layers      Layers      `yaml:"layers" doc:"The small domain whose rows pass through all four layers."`

	// Slots is the scenario's. Evening is Old.Start resolved, and Morning is Deadline resolved.
	Slots            int          `yaml:"-"`
	Evening, Morning calendar.Due `yaml:"-"`
	// Surveyed holds the models of Survey, each after its inputs. It is nil if they are drawn.
	Surveyed []SurveyedModel `yaml:"-"`
}

// SurveyedModel replaces one live package.
type SurveyedModel struct {
	Package string
	// Wave counts from 0.
	Wave   int
	Tables int
	Inputs []int
}

// Flows counts the packages that are not dead.
func (m *Migration) Flows() int { return int(math.Round(float64(m.Packages) * (1 - m.Dead))) }

// Domain is a part of the business, with its share of the models, the work and the queries, and its budget for a month.
type Domain struct {
	Name   string  `yaml:"name" doc:"The domain's own name."`
	Share  float64 `yaml:"share" range:"0.001..1000" doc:"Its weight in the models, the work and the queries."`
	Budget float64 `yaml:"budget" range:"1e-6..1e9" doc:"What it may spend in a month."`
}

// OldBatch is the legacy platform's night.
type OldBatch struct {
	Start    string `yaml:"start" form:"due" doc:"When it starts: 22:00, or +1d 01:00 after midnight."`
	Duration Spread `yaml:"duration" doc:"How long it takes with all its packages, on its slots."`
	Slots    int    `yaml:"slots" range:"1..1000" doc:"How many packages run at once. It decides how the batch shortens as waves leave."`
	// Defects counts those of its packages.
	Defects int `yaml:"defects,omitempty" range:"0..1000" doc:"Each makes one table wrong until it is found and mended."`
}

// NewBatch is the new platform's.
type NewBatch struct {
	SlotHours     float64       `yaml:"slot_hours" range:"1e-6..1e9" doc:"Its work in a night, once all has moved."`
	CriticalPath  int           `yaml:"critical_path" range:"1..5000" doc:"The models in its longest chain."`
	Model         Spread        `yaml:"model" doc:"How long a model takes, given the slots that it needs."`
	MonthEndSlots int           `yaml:"month_end_slots" range:"0..1e7" doc:"More slots on a month's last night."`
	MonthEndWork  float64       `yaml:"month_end_work" range:"1e-6..1e9" doc:"The closing domain's work on that night, as a multiple of its usual."`
	Limit         calendar.Span `yaml:"limit" doc:"The time that the batch must stay under."`
}

// Differences says what is wrong with the new models.
type Differences struct {
	PerWave    int           `yaml:"per_wave" range:"0..1000" doc:"The defects in each wave's new models."`
	Within     calendar.Span `yaml:"within" doc:"How soon after its wave's start a defect shows."`
	Mend       Spread        `yaml:"mend" doc:"How long a defect lasts once it is found."`
	Late       float64       `yaml:"late" range:"0..0.01" doc:"The share of rows that change after the cutoff."`
	SampleRows int           `yaml:"sample_rows" range:"2..100" doc:"The rows of each table that are reconciled each night."`
}

// Consumers read the tables.
type Consumers struct {
	Reports      int    `yaml:"reports" range:"0..100000" doc:"The reports that read a table."`
	Systems      int    `yaml:"systems" range:"0..1000" doc:"The systems that read a table."`
	CopyBack     int    `yaml:"copy_back" range:"0..1000" doc:"The systems that can read only the old database."`
	Repoint      Spread `yaml:"repoint" doc:"From the switch until a consumer uses the new name."`
	RetireByDate bool   `yaml:"retire_by_date" doc:"Retire old tables and their legacy views, whoever reads them."`
}

// Cost has the prices, in one currency, and the queries of a day once all has moved.
type Cost struct {
	SlotHour  float64 `yaml:"slot_hour" range:"0..1e9" doc:"The price of a slot for an hour."`
	Terabyte  float64 `yaml:"terabyte" range:"0..1e9" doc:"The price of scanning a terabyte."`
	CopyBack  float64 `yaml:"copy_back" range:"0..1e9" doc:"The price for a table and a night."`
	Analysts  Queries `yaml:"analysts,flow" doc:"People's queries."`
	Pipelines Queries `yaml:"pipelines,flow" doc:"Programs' queries."`
	Runaway   float64 `yaml:"runaway" range:"0..1" doc:"The share of queries that scan everything."`
	RunawayTB float64 `yaml:"runaway_tb" range:"0..1e9" doc:"The terabytes that such a query scans."`
}

// Queries is one kind of them. A cap of 0 is none.
type Queries struct {
	Daily    int     `yaml:"daily" range:"0..20000" doc:"The queries in a day, once all has moved."`
	MedianTB float64 `yaml:"median_tb" range:"1e-6..1e9" doc:"The terabytes that the median query scans."`
	P95TB    float64 `yaml:"p95_tb" range:"1e-6..1e9" doc:"The terabytes that 95% of them stay under."`
	CapTB    float64 `yaml:"cap_tb" range:"0..1e9" doc:"A larger one is refused; 0 is no cap."`
}

// Layers is the small domain whose rows pass through landing, staging, core and mart.
type Layers struct {
	People     int           `yaml:"people" range:"2..2000" doc:"Its customers."`
	Orders     int           `yaml:"orders" range:"1..200" doc:"Its orders in a night."`
	Erasures   int           `yaml:"erasures" range:"1..100" doc:"The customers who ask to be erased."`
	BadNights  int           `yaml:"bad_nights" range:"1.." doc:"The nights with a row that an assertion should catch."`
	Landing    calendar.Span `yaml:"landing" doc:"How long landing keeps a row."`
	Staging    calendar.Span `yaml:"staging" doc:"How long staging keeps a row."`
	Expire     bool          `yaml:"expire" doc:"Delete rows that are past their retention."`
	Pseudonyms bool          `yaml:"pseudonyms" doc:"Replace ids in staging."`
	LogReads   bool          `yaml:"log_reads" doc:"Log each read of personal data."`
	Assertions bool          `yaml:"assertions" doc:"Test each model before it is published."`
	SelectAll  bool          `yaml:"select_all" doc:"Let the mart take every column."`
	// Append is set by the scenario's write.
	Append bool `yaml:"-"`
}
