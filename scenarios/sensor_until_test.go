package scenarios_test

import (
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

func TestSensorNeedNotGiveEveryCount(t *testing.T) {
	withSensor := func(sensor string) string {
		return saveScenario(t, smallest+"tasks: [{name: wait, waits_for: "+sensor+"}, {name: load, after: [wait]}]\n")
	}

	for _, sensor := range []string{"{poll: 1m}", "{until: marker}", "{until: {chunks: 1}}"} {
		result := simulate(t, withSensor(sensor), 1)
		expect(t, "whole periods with "+sensor, result.Tally.Whole(), 3)
	}

	for _, sensor := range []string{"{until: {chunks: 0}}", "{until: {rows: -1}}"} {
		_, err := scenarios.Load(withSensor(sensor), scenarios.Options{})
		expectError(t, err, "until needs a count above zero")
	}
}
