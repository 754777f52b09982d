package meters

import "github.com/hatbus/hatbus/internal/random"

// Generate returns the true readings of each period.
func Generate(seed uint32, subscribers, periods int) []Rows {
	all := make(Rows, subscribers*periods)
	for i := range subscribers {
		own := random.NewWord(seed + 37*uint32(i))
		var m Measure
		m.Region = Region(own.Below(knownRegions))
		m.Type = uint8(own.Below(len(typeNames)))
		m.Index = int32(10000 + own.Below(60000))
		for period := range periods {
			growth := random.NewWord(seed + 101*uint32(i) + 7*uint32(period))
			m.Index += int32(4 + growth.Below(46))
			all[period*subscribers+i] = Reading{Key: Subscriber(i), Value: m}
		}
	}
	byPeriod := make([]Rows, periods)
	for period := range byPeriod {
		byPeriod[period], all = all[:subscribers:subscribers], all[subscribers:]
	}
	return byPeriod
}
