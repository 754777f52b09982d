package plan

import (
	"math"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Migration is a warehouse that moves to a new platform while both run. docs/migration.md explains each figure.
type Migration struct {
	Tables   int     `yaml:"tables"`
	Packages int     `yaml:"packages"`
	Dead     float64 `yaml:"dead"`
	Models   int     `yaml:"models"`
	// Domains end with the one that closes the books.
	Domains []Domain `yaml:"domains"`
	// Waves has the month in which each starts, from 1.
	Waves        []int         `yaml:"waves,flow"`
	Months       int           `yaml:"months"`
	ProofPeriods int           `yaml:"proof_periods"`
	CloseAfter   calendar.Span `yaml:"close_after"`
	PublishBoth  bool          `yaml:"publish_both"`
	Deadline     string        `yaml:"deadline"`
	AlarmLag     calendar.Span `yaml:"alarm_lag"`

	Old         OldBatch    `yaml:"old"`
	New         NewBatch    `yaml:"new"`
	Differences Differences `yaml:"differences"`
	Consumers   Consumers   `yaml:"consumers"`
	Cost        Cost        `yaml:"cost"`
	Layers      Layers      `yaml:"layers"`

	// Slots is the scenario's. Evenings and Mornings are Old.Start and Deadline for each night.
	Slots              int             `yaml:"-"`
	Evenings, Mornings []calendar.Time `yaml:"-"`
}

// Flows counts the packages that are not dead.
func (m *Migration) Flows() int { return int(math.Round(float64(m.Packages) * (1 - m.Dead))) }

// Domain is a part of the business, with its share of the models, the work and the queries, and its budget for a month.
type Domain struct {
	Name   string  `yaml:"name"`
	Share  float64 `yaml:"share"`
	Budget float64 `yaml:"budget"`
}

// OldBatch is the legacy platform's night.
type OldBatch struct {
	Start    string `yaml:"start"`
	Duration Spread `yaml:"duration"`
	Slots    int    `yaml:"slots"`
	// Defects counts those of its packages.
	Defects int `yaml:"defects,omitempty"`
}

// NewBatch is the new platform's.
type NewBatch struct {
	SlotHours     float64       `yaml:"slot_hours"`
	CriticalPath  int           `yaml:"critical_path"`
	Model         Spread        `yaml:"model"`
	MonthEndSlots int           `yaml:"month_end_slots"`
	MonthEndWork  float64       `yaml:"month_end_work"`
	Limit         calendar.Span `yaml:"limit"`
}

// Differences says what is wrong with the new models.
type Differences struct {
	PerWave    int           `yaml:"per_wave"`
	Within     calendar.Span `yaml:"within"`
	Mend       Spread        `yaml:"mend"`
	Late       float64       `yaml:"late"`
	SampleRows int           `yaml:"sample_rows"`
}

// Consumers read the tables.
type Consumers struct {
	Reports      int    `yaml:"reports"`
	Systems      int    `yaml:"systems"`
	CopyBack     int    `yaml:"copy_back"`
	Repoint      Spread `yaml:"repoint"`
	RetireByDate bool   `yaml:"retire_by_date"`
}

// Cost has the prices, in one currency, and the queries of a day once all has moved.
type Cost struct {
	SlotHour  float64 `yaml:"slot_hour"`
	Terabyte  float64 `yaml:"terabyte"`
	CopyBack  float64 `yaml:"copy_back"`
	Analysts  Queries `yaml:"analysts,flow"`
	Pipelines Queries `yaml:"pipelines,flow"`
	Runaway   float64 `yaml:"runaway"`
	RunawayTB float64 `yaml:"runaway_tb"`
}

// Queries is one kind of them. A cap of 0 is none.
type Queries struct {
	Daily    int     `yaml:"daily"`
	MedianTB float64 `yaml:"median_tb"`
	P95TB    float64 `yaml:"p95_tb"`
	CapTB    float64 `yaml:"cap_tb"`
}

// Layers is the small domain whose rows pass through landing, staging, core and mart.
type Layers struct {
	People     int           `yaml:"people"`
	Orders     int           `yaml:"orders"`
	Erasures   int           `yaml:"erasures"`
	BadNights  int           `yaml:"bad_nights"`
	Landing    calendar.Span `yaml:"landing"`
	Staging    calendar.Span `yaml:"staging"`
	Expire     bool          `yaml:"expire"`
	Pseudonyms bool          `yaml:"pseudonyms"`
	LogReads   bool          `yaml:"log_reads"`
	Assertions bool          `yaml:"assertions"`
	SelectAll  bool          `yaml:"select_all"`
	// Append is set by the scenario's write.
	Append bool `yaml:"-"`
}
