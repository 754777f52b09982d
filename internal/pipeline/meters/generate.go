package meters

import (
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// Generate returns the true readings of each period.
func Generate(seed uint32, subscribers, periods int, memory *arena.Arena) []Rows {
	all := arena.Make[Reading](memory, subscribers*periods)
	for i := range subscribers {
		own := random.NewWord(seed + 37*uint32(i))
		m := Measure(0).In(Region(own.Below(knownRegions)))
		m |= Measure(own.Below(len(typeNames))) * Business
		m = m.Plus(int32(10000 + own.Below(60000)))
		for period := range periods {
			growth := random.NewWord(seed + 101*uint32(i) + 7*uint32(period))
			m = m.Plus(int32(4 + growth.Below(46)))
			all[period*subscribers+i] = Reading{Key: Subscriber(i), Value: m}
		}
	}
	byPeriod := arena.Make[Rows](memory, periods)
	for period := range byPeriod {
		byPeriod[period], all = all[:subscribers:subscribers], all[subscribers:]
	}
	return byPeriod
}
