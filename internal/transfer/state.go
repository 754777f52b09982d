package transfer

import (
	"crypto/sha256"
	"fmt"

	"github.com/hatbus/hatbus/internal/plan"
)

// StateVersion is that of State's JSON. docs/sync.md describes it.
const StateVersion = 1

// State is what a target remembers of a table. It commits with the rows.
type State struct {
	// Source names the database and the table. Shape is a digest of its columns, and of which table of that name it is.
	Source string      `json:"source"`
	Shape  string      `json:"shape"`
	Method plan.Method `json:"method"`
	Key    []string    `json:"key,omitempty"`
	Cursor []string    `json:"cursor,omitempty"`

	// Position is a place in the log, a number, or microseconds since 1970.
	Position int64 `json:"position"`
	// Pending is a position that an open transaction could still commit below.
	Pending *Pending `json:"pending,omitempty"`

	// Slot is also the name of its publication. Former is the one that it has replaced, which may be left to remove.
	Slot   string `json:"slot,omitempty"`
	Former string `json:"former_slot,omitempty"`
	// Group names the target's tables that follow the slot.
	Group []string `json:"group,omitempty"`
}

// Pending is a position that becomes safe once all its writers have ended, and their rows have been read.
type Pending struct {
	Position int64    `json:"position"`
	Writers  []string `json:"writers"`
}

// Digest is short, and differs if any of the parts does.
func Digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
