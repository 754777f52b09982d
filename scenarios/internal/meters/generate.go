package meters

import (
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

// Generate returns the true readings of each period. memory may be nil.
// The constants and the order of the draws define the data, and so are part of what a seed means.
func Generate(seed uint32, subscribers, periods int, memory *slab.Slab[Reading]) []Rows {
	all := memory.Make(subscribers * periods)

	for subscriber := range subscribers {
		own := random.NewWord(seed + 37*uint32(subscriber))
		measure := Measure(0).In(Region(own.Below(knownRegions)))
		measure |= Measure(own.Below(len(typeNames))) * Business
		measure = measure.Plus(int32(10000 + own.Below(60000)))

		for period := range periods {
			growth := random.NewWord(seed + 101*uint32(subscriber) + 7*uint32(period))
			measure = measure.Plus(int32(4 + growth.Below(46)))
			all[period*subscribers+subscriber] = Reading{Key: Subscriber(subscriber), Value: measure}
		}
	}

	byPeriod := make([]Rows, periods)
	for period := range byPeriod {
		end := (period + 1) * subscribers
		byPeriod[period] = all[end-subscribers : end : end]
	}
	return byPeriod
}
