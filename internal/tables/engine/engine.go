package engine

import (
	"context"

	"github.com/hatbus/hatbus/internal/tables/location"
)

// Engine is one kind of place that holds tables. What it can do is said by the optional interfaces that it implements.
type Engine interface {
	// Claims reports whether a location, such as postgres://host/shop, belongs to this engine.
	Claims(where string) bool
	// Transient reports whether an error of this engine goes away by itself, as when a server restarts.
	Transient(err error) bool
}

// SourceOpener is an engine that tables can be synced from.
type SourceOpener interface {
	// OpenSource connects. It calls notify with a sentence before a wait that may be long.
	OpenSource(ctx context.Context, where string, notify func(string)) (Source, error)
}

// TargetOpener is an engine that tables can be synced to.
type TargetOpener interface {
	OpenTarget(ctx context.Context, where string) (Target, error)
}

// Source reads tables. One round calls Describe, Begin and Read, and then End or Abandon.
type Source interface {
	Identity() Identity
	// Describe reads the catalog, and checks that each table can be read by its method.
	Describe(ctx context.Context, tables []Settings) ([]Description, error)
	// Begin fixes what Read will give: one snapshot, or one stretch of the log. The plans are in the order of
	// Describe. If verify is set, Snapshot will be called after Read.
	Begin(ctx context.Context, plans []Plan, verify bool) error
	// Read writes the rows, and returns how far each table was read.
	Read(ctx context.Context, to *Writer) ([]Progress, error)
	// Snapshot says how to scan a table as it stood at the end of what was read.
	Snapshot(ctx context.Context, table int) (location.Options, error)
	// End is called once the target has committed.
	End(ctx context.Context) error
	// Abandon is called when the target has not committed and never will.
	Abandon(ctx context.Context) error
	Close()
}

// ChangeFeed is a Source that has the method Log. A slot is the source's record of how far its log has been read.
type ChangeFeed interface {
	// Retained returns how many bytes of log the source keeps for a slot.
	Retained(ctx context.Context, slot string) (int64, error)
	// Release removes a slot, and reports whether there was one.
	Release(ctx context.Context, slot string) (bool, error)
}

// Surveyor is a Source whose declared types do not bind its values.
type Surveyor interface {
	// Survey reads a described table once, and returns its columns with types that hold all their values.
	Survey(ctx context.Context, table int) ([]Column, error)
}

// Target writes tables. One round calls Inspect, Stage, Apply and Commit. Until Commit, a reader sees none of it.
// After an error, the caller must call Close, which rolls the round back.
type Target interface {
	Identity() Identity
	// Inspect reads the catalog, and says what the target holds for each table. It keeps other syncs away from
	// those tables until Close. Only Settings and Source are set in the plans.
	Inspect(ctx context.Context, plans []Plan) ([]Destination, error)
	// Stage takes in the rows, until the reader ends.
	Stage(ctx context.Context, plans []Plan, from *Reader) error
	// Apply makes the tables agree with what was staged.
	Apply(ctx context.Context) ([]Outcome, error)
	// Commit saves one state for each table, and makes the states and the rows visible together.
	Commit(ctx context.Context, states []State) error
	Close()
}

// Identity is the same for all addresses of one database.
type Identity struct {
	// Lasting outlives a restart. A server that was restored from another's backup shares it.
	Lasting string
	// Started tells such servers apart.
	Started string
	// SingleWriter is set for a database that one round cannot both read and write.
	SingleWriter bool
}
