package calendar

import (
	"encoding/json"
	"fmt"
	"math"
)

// shipped is a calendar on its way to another machine. Check tells whether that has the same rules for the zone.
type shipped struct {
	Every    Every
	Zone     string
	From, To Time
	OnWall   bool
	Offset   int64
	Check    uint64
}

func (c *Calendar) check() (sum uint64) {
	for period := range c.length {
		sum = 31*sum + uint64(c.Start(period)) + uint64(c.Due(period))
	}
	return sum
}

// GobEncode implements gob.GobEncoder.
func (c *Calendar) GobEncode() ([]byte, error) {
	return json.Marshal(shipped{c.every, c.zone.String(), c.Start(0), c.Start(c.length - 1), c.due.onWall, int64(c.due.offset), c.check()})
}

// GobDecode implements gob.GobDecoder.
func (c *Calendar) GobDecode(data []byte) error {
	var s shipped
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	zone, err := Zone(s.Zone)
	if err != nil {
		return err
	}
	made, err := New(s.Every, s.From, s.To, zone, Due{s.OnWall, Span(s.Offset)}, math.MaxInt32)
	if err != nil {
		return err
	}
	if *c = *made; c.check() != s.Check {
		return fmt.Errorf("this machine has other rules for the zone %s: install the same tzdata on both", s.Zone)
	}
	return nil
}
