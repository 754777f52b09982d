package scenarios_test

// What a task takes from one source never depends on the other sources that it reads.

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/scenarios"
)

func TestALateSourceIsReadByEveryMethod(t *testing.T) {
	path := saveScenario(t, `
calendar: {from: 2026-03-01, to: 2026-03-10}
sources: [{name: a}, {name: b, draw: {lateness: 1h}}, {name: c, draw: {lateness: 3d}}]
triggers: [{kind: event}]
tasks: [{name: load, reads: [c, a, b], duration: 10m, crash: 0.3}]`)

	on := openBus(t)
	for _, method := range everyMethod {
		with := scenarios.Options{Set: []string{"ingest.method=" + method}}
		result := simulateWith(t, path, with)
		expect(t, "missing under "+method, result.Tally.Missing, 0)

		overBus, err := load(t, path, with).Run(t.Context(), on)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "the digest over the bus under "+method, overBus.Digest, result.Digest)
	}
}

func TestOneTaskTakesWhatATaskForEachSourceWould(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		p.slots = 0
		p.sources = append(p.sources, "{name: far, draw: {lateness: {median: 1d, p95: 4d}, absent: 0.2}}")

		method := drawOneOf(t, "method", everyMethod...)
		with := scenarios.Options{Set: []string{"ingest.method=" + method}}
		if discardsRows(method, p.write) {
			p.write = "merge"
		}
		duration := drawOneOf(t, "duration", "0", "1h", "30h")

		names := []string{"far"}
		for i := range len(p.sources) - 1 {
			names = append(names, fmt.Sprint("s", i))
		}
		names = rapid.Permutation(names).Draw(t, "order")

		p.tasks = []string{fmt.Sprintf("{name: all, reads: [%s], duration: %s}", strings.Join(names, ", "), duration)}
		together := simulateWith(t, p.save(t, folder), with)

		p.tasks = nil
		for _, name := range names {
			p.tasks = append(p.tasks, fmt.Sprintf("{name: %s, reads: [%[1]s], duration: %s}", name, duration))
		}
		apart := simulateWith(t, p.save(t, folder), with)

		expect(t, "the sources", together.Sources, apart.Sources)
		expect(t, "the runs", together.Runs, apart.Runs)
	})
}
