package cutover

import (
	"fmt"
	"strings"
	"time"
)

// Action is a kind of entry.
type Action string

// The actions. All but Record are commands of the same name.
const (
	Add      Action = "add"
	Open     Action = "open"
	Close    Action = "close"
	Record   Action = "evidence"
	Void     Action = "void"
	Sign     Action = "sign"
	Switch   Action = "switch"
	Rollback Action = "rollback"
	Retire   Action = "retire"
	Remove   Action = "remove"
	Amend    Action = "amend"
)

// Entry is one change of state. Each action sets only the fields that it needs.
type Entry struct {
	At     time.Time `json:"at"`
	Actor  string    `json:"actor"`
	Reason string    `json:"reason"`
	Action Action    `json:"action"`

	Group  string `json:"group,omitempty"`
	Table  string `json:"table,omitempty"`
	Period Period `json:"period,omitempty"`

	Tables         []string `json:"tables,omitempty"`
	NeedsSignature bool     `json:"needs_signature,omitempty"`
	// Legacy and New are the schemas of a group's tables.
	Legacy string `json:"legacy,omitempty"`
	New    string `json:"new,omitempty"`
	// Now makes a rollback hand back the periods that have not closed.
	Now      bool      `json:"now,omitempty"`
	Evidence *Evidence `json:"evidence,omitempty"`
	Use      *Use      `json:"use,omitempty"`
	// To is the name that an amendment gives to Table.
	To string `json:"to,omitempty"`

	// Overrides has the guards' doubts, which the entry's reason overrode. SQL is what a retirement printed.
	// State.Take sets both.
	Overrides []string `json:"overrides,omitempty"`
	SQL       string   `json:"sql,omitempty"`
}

func (e *Entry) hasReason() bool { return strings.TrimSpace(e.Reason) != "" }

// Use says who still needs an old table.
type Use struct {
	// LastRead is zero if it has never been read.
	LastRead   time.Time `json:"last_read,omitzero"`
	Downstream []string  `json:"downstream,omitempty"`
	// Namesake is set if all that is known is of a table of the same name in another schema.
	Namesake string `json:"namesake,omitempty"`
}

// Period is an accounting month, counted from the year 0. The zero value is none.
type Period int

// PeriodOf returns the month of a time.
func PeriodOf(t time.Time) Period { return Period(12*t.Year() + int(t.Month()) - 1) }

func (p Period) String() string { return fmt.Sprintf("%04d-%02d", p/12, p%12+1) }

// start returns the month's first midnight, in UTC.
func (p Period) start() time.Time {
	return time.Date(int(p/12), time.Month(p%12+1), 1, 0, 0, 0, 0, time.UTC)
}

// hasBegun reports whether the month has begun anywhere on earth, since a ledger does not know its business's zone.
func (p Period) hasBegun(now time.Time) bool {
	const earliestZone = 14 * time.Hour
	return !now.Add(earliestZone).Before(p.start())
}

// MarshalText implements encoding.TextMarshaler.
func (p Period) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Period) UnmarshalText(text []byte) error {
	month, err := time.Parse("2006-01", string(text))
	if err != nil || month.Year() == 0 {
		return fmt.Errorf("%.40q is no accounting period: write a month, such as 2026-07", text)
	}
	*p = PeriodOf(month)
	return nil
}

// Refusal is the error for a valid entry that the rules or the guards do not allow.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{error: fmt.Errorf(format, args...)} }
