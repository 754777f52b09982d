package scenarios_test

import (
	"testing"

	"pgregory.net/rapid"
)

func TestReferenceScenariosMatchTheModelAtAnySeed(t *testing.T) {
	t.Parallel()
	names := []string{
		"zaman", "zaman_pencere", "olay", "hazirlik", "bildirilen_parca", "sabit_esik", "tam", "artimli", "degisiklik",
	}

	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Int64().Draw(t, "seed")
		// Two scenarios a seed keep the test short under the race detector.
		chosen := rapid.Permutation(names).Draw(t, "scenarios")[:2]

		for _, name := range chosen {
			result := simulate(t, name, seed)
			tally, figures := modelRun(name, seed)

			expect(t, name+": figures", figuresOf(result), figures)
			got := modelCountsOf(result)
			for count, want := range tally {
				expect(t, name+": "+count, got[count], want)
			}
			expect(t, name+": failed tasks", result.Tally.Failed, 0)
		}
	})
}
