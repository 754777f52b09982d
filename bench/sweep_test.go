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

// BenchmarkSweep holds the whole process of "compare --scenario olay --seeds 10000" against
// the same model in SimPy, by simulations a CPU second. PYTHON names an interpreter that has SimPy.
func BenchmarkSweep(b *testing.B) {
	binary, python := build(b), cmp.Or(os.Getenv("PYTHON"), "python3")
	if exec.CommandContext(b.Context(), python, "-c", "import simpy").Run() != nil {
		b.Skipf("%s has no SimPy: install it, or set PYTHON", python)
	}
	const seeds = 10_000
	var ours, theirs float64
	for b.Loop() {
		ours += seeds / measure(b, binary, "compare", "--scenario", "olay", "--seeds", fmt.Sprint(seeds)).cpu.Seconds()
		var rate float64
		must(fmt.Sscan(string(must(exec.CommandContext(b.Context(), python, "simpy_model.py").Output())), &rate))
		theirs += rate
	}
	b.ReportMetric(ours/float64(b.N), "hatbus/cpu-s")
	b.ReportMetric(theirs/float64(b.N), "simpy/cpu-s")
	b.ReportMetric(ours/theirs, "ratio")
}

// BenchmarkSeed is one simulation of that sweep, for profiling.
func BenchmarkSeed(b *testing.B) {
	scenario := must(scenarios.Load("olay", scenarios.Options{}))
	b.ReportAllocs()
	check(b, scenario.Sweep(b.Context(), nil, scenarios.Sweep{Seeds: b.N, Workers: 1}, func(*scenarios.Outcome) error { return nil }))
}

// BenchmarkTune tunes on a history of 7,378 arrivals.
func BenchmarkTune(b *testing.B) {
	binary, history := build(b), dailyHistory(b, 7378)
	for b.Loop() {
		measure(b, binary, "tune", "--arrivals", history, "--due", "18:00").report(b, "")
	}
}
