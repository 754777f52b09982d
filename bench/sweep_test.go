//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

// BenchmarkSweep compares the whole process of "compare --scenario olay --seeds 10000" with
// the same model in SimPy, by simulations a CPU second. PYTHON names an interpreter that has SimPy.
func BenchmarkSweep(b *testing.B) {
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	if err := exec.CommandContext(b.Context(), python, "-c", "import simpy").Run(); err != nil {
		b.Skipf("%s has no SimPy: install it, or set PYTHON", python)
	}
	binary := build(b)

	const seeds = 10_000
	var ours, theirs float64
	for b.Loop() {
		batch := measure(b, binary, "compare", "--scenario", "olay", "--seeds", fmt.Sprint(seeds))
		ours += seeds / batch.cpu.Seconds()

		output := must(exec.CommandContext(b.Context(), python, "simpy_model.py").Output())
		var rate float64
		must(fmt.Sscan(string(output), &rate))
		theirs += rate
	}

	b.ReportMetric(ours/float64(b.N), "hatbus/cpu-s")
	b.ReportMetric(theirs/float64(b.N), "simpy/cpu-s")
	b.ReportMetric(ours/theirs, "ratio")
}

// BenchmarkSeed is one simulation of that batch, for profiling.
func BenchmarkSeed(b *testing.B) {
	scenario := must(scenarios.Load("olay", scenarios.Options{}))
	b.ReportAllocs()

	discard := func(*scenarios.Outcome) error { return nil }
	check(b, scenario.Sweep(b.Context(), nil, scenarios.Sweep{Seeds: b.N, Workers: 1}, discard))
}

// BenchmarkTune tunes on a history of 7,378 arrivals.
func BenchmarkTune(b *testing.B) {
	binary := build(b)
	history := dailyHistory(b, 7378)
	for b.Loop() {
		measure(b, binary, "tune", "--arrivals", history, "--due", "18:00").report(b, "")
	}
}
