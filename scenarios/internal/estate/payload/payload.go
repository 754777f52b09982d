// Package payload has the types that the events of a migration carry as their rows. Both the estate and its audit use
// them, so the package declares no functions: a mistake in a shared function could hide itself.
//
// Nights and months count from 0. A wave's tables have consecutive numbers.
package payload

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

// The kinds of task. Up to Business, each is also the number of the first task of its kind.
const (
	NewBatch = iota
	OldBatch
	Reconcile
	Staging
	Core
	Mart
	Business
	ReadFeeds
	// NewModel is the kind of the tasks that only take time and slots.
	NewModel
)

// Tasks has their names. The Turkish ones mean new, old, reconciliation, day and read.
var Tasks = []string{"yeni", "eski", "mutabakat", "staging", "core", "mart", "gun", "oku", "model"}

// Figure is what a close reports of some rows: their amount, and a checksum of all their columns.
type Figure struct {
	Cents int64  `json:"cents"`
	Check uint32 `json:"check"`
}

// Part is the figure of a night's rows in those tables of a wave that come from one source.
type Part struct {
	Night  int `json:"night"`
	Wave   int `json:"wave"`
	Source int `json:"source"`
	Figure
}

// Source is a night's change: its control totals, the layered domain's rows, and who has asked to be erased.
type Source struct {
	Parts []Part   `json:"parts"`
	Rows  []Raw    `json:"rows"`
	Erase []string `json:"erase,omitempty"`
}

// Instructions tell a task all that it needs to know besides the estate.
type Instructions struct {
	Waves []int `json:"waves,omitempty"`
	// Mended lists the defects that the batches no longer have.
	Mended []int `json:"mended,omitempty"`
	// Behind lists the sources whose tables are stale, and so cannot be compared.
	Behind []int `json:"behind,omitempty"`
	// Switched has the first night that each wave was the new platform's, or -1.
	Switched []int `json:"switched,omitempty"`
	// Pass is 1 and 2 on a night whose layers are built twice.
	Pass int `json:"pass,omitempty"`
	// Saw is what the new batch's run has read of the sources.
	Saw []event.Seen `json:"saw,omitempty"`
}

// Batch is what a platform has computed in a night.
type Batch struct {
	Waves []int `json:"waves"`
	// Parts may be of earlier nights, which it has caught up on.
	Parts []Part `json:"parts"`
	// SlotSeconds is by domain.
	SlotSeconds []int64 `json:"slot_seconds,omitempty"`
	// Behind lists the sources that had not passed the cutoff, and Stale counts their tables.
	Behind []int `json:"behind,omitempty"`
	Stale  int   `json:"stale,omitempty"`
	// StaleWaves lists the waves that have some of those tables.
	StaleWaves []int `json:"stale_waves,omitempty"`
}

// Evidence is one wave's comparison for a night.
type Evidence struct {
	Wave int `json:"wave"`
	Sides
	// Tables has the sides of each table, on a month's last night and on any that differs.
	Tables []Sides          `json:"tables,omitempty"`
	Causes reconcile.Causes `json:"causes"`
	// Behind lists the sources whose tables were left out.
	Behind []int `json:"behind,omitempty"`
}

// Sides is the same rows on both platforms.
type Sides struct {
	Old Side `json:"old"`
	New Side `json:"new"`
}

// Side is some rows on one platform, without those that are late.
type Side struct {
	Rows int64  `json:"rows"`
	Sum  string `json:"sum"`
	Hash string `json:"hash"`
}

// Day is what the business did with the warehouse.
type Day struct {
	Queries []Query `json:"queries,omitempty"`
	// Old lists the tables that were read in the old database, under their own names. CopiedBack lists those that the
	// new platform copied back to there.
	Old        []int `json:"old,omitempty"`
	CopiedBack []int `json:"copied_back,omitempty"`
	// Views and NewNames list, once each, the tables that were read through their legacy view and under their new name.
	Views    []int `json:"views,omitempty"`
	NewNames []int `json:"new_names,omitempty"`
	// OnViews and OnNewNames count the consumers that did so.
	OnViews    int `json:"on_views"`
	OnNewNames int `json:"on_new_names"`
}

// Query is one that was asked of the new platform.
type Query struct {
	Domain    int   `json:"domain"`
	Megabytes int64 `json:"megabytes"`
	Refused   bool  `json:"refused,omitempty"`
}

// Commit is what the orchestrator needs to know of a task's result. Each task sets only some fields.
type Commit struct {
	// Wave is the one that was compared.
	Wave int `json:"wave,omitempty"`
	// Tables lists those that differed in a comparison or, for a business day, the old tables that were read.
	Tables []int `json:"tables,omitempty"`
	// Downstream lists the old tables that the new platform copied back.
	Downstream []int `json:"downstream,omitempty"`
	// Behind lists the sources that had not passed the cutoff.
	Behind []int `json:"behind,omitempty"`
	// Held says that a layer failed an assertion and was not published. Pass is that of its Instructions.
	Held bool `json:"held,omitempty"`
	Pass int  `json:"pass,omitempty"`
	// Views lists the tables that were read through their legacy view.
	Views []int `json:"views,omitempty"`
}

// Step is a change of the cutover's state.
type Step struct {
	// Action is one of the constants below.
	Action string `json:"action"`
	Month  int    `json:"month"`
	Wave   int    `json:"wave"`
	Tables []int  `json:"tables,omitempty"`
	// New says, at an opening, which waves the new platform owns.
	New []bool `json:"new,omitempty"`
}

// The actions.
const (
	Add    = "add"
	Open   = "open"
	Close  = "close"
	Switch = "switch"
	Rename = "rename"
	Drop   = "drop"
	// DropView removes the legacy views of some tables.
	DropView = "drop view"
)

// Morning says which waves a platform has published for the stores after a night.
type Morning struct {
	New   bool  `json:"new"`
	Waves []int `json:"waves"`
}

// Closing is a month's published result.
type Closing struct {
	Month   int     `json:"month"`
	Entries []Entry `json:"entries"`
	// Chargeback is by domain, in cents.
	Chargeback []int64 `json:"chargeback"`
	// Evidence has each wave's first comparison that differed, or else its last. It is nil for a wave that only one
	// platform ran.
	Evidence []*Evidence `json:"evidence"`
}

// Entry is one platform's figure for one wave.
type Entry struct {
	Wave int  `json:"wave"`
	New  bool `json:"new"`
	Figure
}
