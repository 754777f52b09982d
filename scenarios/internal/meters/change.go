package meters

import (
	"encoding/json"
	"errors"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
)

// Op is what a change does to its row.
type Op string

// The operations of a change feed.
const (
	Insert Op = "insert"
	Update Op = "update"
	Delete Op = "delete"
)

// Batch is rows of one period that a reading task took.
type Batch struct {
	Period int  `json:"period"`
	Delete bool `json:"delete,omitempty"`
	Rows   Rows `json:"rows"`
}

// Keyed returns b as a keyed write takes it.
func (b Batch) Keyed() keyed.Batch[Subscriber, Measure] {
	return keyed.Batch[Subscriber, Measure]{Delete: b.Delete, Rows: b.Rows}
}

// Take is all that a reading task took, by period and then in commit order.
type Take struct {
	Batches []Batch `json:"batches"`
	// Whole is given if the keys are to be compared. It has all that the source holds, for each period that was seen.
	Whole []Batch `json:"whole,omitempty"`
}

// Transaction is one commit at the source. It has at least one row.
type Transaction struct {
	Op     Op
	Period string
	Rows   Rows
	// Stamp and Sequence are those of the first row. Each later row is one
	// millisecond and one number further on.
	Stamp    calendar.Time
	Sequence int64
	// Position is the commit's place in the source's log, from 1.
	Position int64
}

// Batch returns the transaction's rows, filed under a period.
func (t *Transaction) Batch(period int) Batch {
	return Batch{Period: period, Delete: t.Op == Delete, Rows: t.Rows}
}

// change is a row of a transaction as the change feed shows it.
type change struct {
	Op       Op            `json:"op"`
	Key      changeKey     `json:"key"`
	Row      string        `json:"row"`
	Stamp    calendar.Time `json:"stamp"`
	Sequence int64         `json:"sequence"`
	Position int64         `json:"position"`
}

type changeKey struct {
	Subscriber string `json:"subscriber"`
	Period     string `json:"period"`
}

// MarshalJSON writes one change for each row.
func (t *Transaction) MarshalJSON() ([]byte, error) {
	changes := make([]change, len(t.Rows))
	for i, row := range t.Rows {
		changes[i] = change{
			Op:       t.Op,
			Key:      changeKey{Subscriber: row.Key.String(), Period: t.Period},
			Row:      string(appendMeasure(nil, row.Value)),
			Stamp:    t.Stamp + calendar.Time(i),
			Sequence: t.Sequence + int64(i),
			Position: t.Position,
		}
	}
	return json.Marshal(changes)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Transaction) UnmarshalJSON(data []byte) error {
	var changes []change
	if err := json.Unmarshal(data, &changes); err != nil {
		return err
	}
	if len(changes) == 0 {
		return errors.New("a transaction has no changes")
	}

	first := changes[0]
	*t = Transaction{
		Op:       first.Op,
		Period:   first.Key.Period,
		Rows:     make(Rows, len(changes)),
		Stamp:    first.Stamp,
		Sequence: first.Sequence,
		Position: first.Position,
	}

	for i, c := range changes {
		row, err := parseReading(c.Key.Subscriber, c.Row)
		if err != nil {
			return err
		}
		t.Rows[i] = row
	}
	return nil
}
