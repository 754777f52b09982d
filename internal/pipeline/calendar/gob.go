package calendar

import (
	"encoding/json"
	"fmt"
	"math"
)

// encoded is a calendar on its way to a worker on another machine.
type encoded struct {
	Every    Every
	Days     Days `json:",omitzero"`
	Zone     string
	From, To Time
	OnWall   bool
	Offset   int64
	// Check tells whether the other machine has the same rules for the zone.
	Check   uint64
	Endless bool `json:",omitempty"`
}

// givenLength returns the number of periods that New was given, also once the end has been taken away.
func (c *Calendar) givenLength() int {
	return len(c.dues) - duesPastTheEnd
}

func (c *Calendar) checksum() (sum uint64) {
	for period := range c.givenLength() {
		sum = 31*sum + uint64(c.Start(period)) + uint64(c.Due(period))
	}
	return sum
}

// GobEncode implements gob.GobEncoder.
func (c *Calendar) GobEncode() ([]byte, error) {
	return json.Marshal(encoded{
		Every:   c.every,
		Days:    c.days,
		Zone:    c.zone.String(),
		From:    c.grid.start(0),
		To:      c.Start(c.givenLength() - 1),
		OnWall:  c.due.onWall,
		Offset:  int64(c.due.offset),
		Check:   c.checksum(),
		Endless: c.Unfolds(),
	})
}

// GobDecode implements gob.GobDecoder.
func (c *Calendar) GobDecode(data []byte) error {
	var sent encoded
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	zone, err := Zone(sent.Zone)
	if err != nil {
		return err
	}

	due := Due{onWall: sent.OnWall, offset: Span(sent.Offset)}
	made, err := NewOnDays(sent.Every, sent.Days, sent.From, sent.To, zone, due, math.MaxInt32)
	if err != nil {
		return err
	}
	if made.checksum() != sent.Check {
		return fmt.Errorf("this machine has other rules for the zone %s: install the same tzdata on both", sent.Zone)
	}

	if sent.Endless {
		made = made.Endless()
	}
	*c = *made
	return nil
}
