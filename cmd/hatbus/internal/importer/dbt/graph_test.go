package dbt_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// drawProject returns sources, models of which some are ephemeral, and tests of one to three of those.
func drawProject(draw *rand.Rand) (project, map[string]object) {
	p := project{"source.p.raw.a": nil, "source.p.raw.b": nil, "seed.p.c": nil}
	configs := map[string]object{}
	inputs := slices.Sorted(maps.Keys(p))

	some := func() []string {
		var picked []string
		for range 1 + draw.IntN(3) {
			picked = append(picked, inputs[draw.IntN(len(inputs))])
		}
		return picked
	}

	for i := range 12 {
		id := fmt.Sprint("model.p.m", i)
		p[id] = some()
		inputs = append(inputs, id)
		if draw.IntN(4) == 0 {
			configs[id] = object{"materialized": "ephemeral"}
		}
	}
	for i := range 12 {
		p[fmt.Sprint("test.p.t", i)] = some()
	}
	return p, configs
}

// The rule is applied here in the slow and obvious way, with every edge that it gives.
func TestATestHoldsBackWhatLiesBelowAllItsInputs(t *testing.T) {
	for seed := range uint64(30) {
		p, configs := drawProject(rand.New(rand.NewPCG(seed, 0)))
		all := slices.Sorted(maps.Keys(p))
		above := ancestry(p, all)

		want := maps.Clone(p)
		for _, model := range all {
			for _, test := range all {
				isElsewhere := func(input string) bool { return !slices.Contains(above[model], input) }
				if strings.HasPrefix(model, "model.") && strings.HasPrefix(test, "test.") &&
					!slices.ContainsFunc(p[test], isElsewhere) {
					want[model] = append(slices.Clone(want[model]), test)
				}
			}
		}

		got := parentsIn(t, importOf(t, p.save(t, configs)))
		tasks := slices.DeleteFunc(all, func(id string) bool {
			return strings.HasPrefix(id, "source.") || configs[id] != nil
		})
		if len(got) != len(tasks) {
			t.Fatalf("seed %d: there are %d tasks, want %d", seed, len(got), len(tasks))
		}
		if diff := cmp.Diff(ancestry(want, tasks), ancestry(got, tasks)); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}

var chain = project{
	"model.p.a":                  nil,
	"test.p.a":                   {"model.p.a"},
	"model.p.b":                  {"model.p.a"},
	"unit_test.p.b.one":          {"model.p.b"},
	"unit_test.p.b.two":          {"model.p.b"},
	"model.p.c":                  {"model.p.b"},
	"test.p.c":                   {"model.p.c"},
	"operation.p.on-run-start.0": nil,
	"operation.p.on-run-end.0":   nil,
}

func TestBacktest(t *testing.T) {
	build := object{"which": "build"}
	cases := map[string]struct {
		args    object
		results []string
		// reason is empty if the invocation is reproduced.
		reason string
	}{
		"a failed test skips what follows": {
			args:    build,
			results: []string{"model.p.a success", "test.p.a fail", "model.p.c skipped"},
		},
		"a warning does not": {
			args:    build,
			results: []string{"model.p.a success", "test.p.a warn", "model.p.b success"},
		},
		"nor does a failure under dbt test": {
			args:    object{"which": "test"},
			results: []string{"test.p.a fail", "test.p.c pass", "unit_test.p.b.one pass"},
		},
		"an error skips past a model that is not selected": {
			args:    object{"which": "run"},
			results: []string{"model.p.a error", "model.p.c skipped"},
		},
		"a failed unit test skips its model and the next unit test": {
			args:    build,
			results: []string{"unit_test.p.b.two fail", "unit_test.p.b.one skipped", "model.p.b skipped"},
		},
		"fail-fast skips anything": {
			args:    object{"which": "build", "fail_fast": true},
			results: []string{"model.p.c error", "test.p.a skipped"},
		},
		"hooks at the end run after a failure": {
			args:    build,
			results: []string{"model.p.a error", "model.p.b skipped", "operation.p.on-run-end.0 success"},
		},
		"a failed hook stops nothing": {
			args:    build,
			results: []string{"operation.p.on-run-start.0 error", "model.p.a success"},
		},
		"unless it is told to": {
			args:    object{"which": "build", "skip_nodes_if_on_run_start_fails": true},
			results: []string{"operation.p.on-run-start.0 error", "model.p.a skipped"},
		},
		"a skip with no cause": {
			args:    build,
			results: []string{"model.p.a success", "model.p.b skipped"},
			reason:  "dbt skipped model.p.b",
		},
		"an edge that is new": {
			args:    build,
			results: []string{"model.p.a error", "model.p.b success"},
			reason:  "dbt ran model.p.b",
		},
		"a failure of a model that is gone": {
			args:    build,
			results: []string{"model.p.gone error", "model.p.a success"},
			reason:  "model.p.gone failed",
		},
	}

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			result := importOf(t, chain.save(t, nil), saveResults(t, someMonday, c.args, c.results...))
			if c.reason != "" {
				wantBacktest(t, result, 1, 0)
				wantText(t, fmt.Sprint(result.Backtest.Differences), c.reason)
				return
			}

			wantBacktest(t, result, 1, 1)
			if off := result.Backtest.FinishError(); off.Runs != 1 || off.Worst != 0 {
				t.Errorf("the finish is off by %+v", off)
			}
		})
	}
}

func TestTheBacktestSeesAWrongLength(t *testing.T) {
	p := project{"model.p.a": nil, "model.p.b": nil}
	results := saveResults(t, someMonday, object{"threads": 2}, "model.p.a success", "model.p.b success")

	if off := importOf(t, p.save(t, nil), results).Backtest.FinishError(); off.WorstShare != 0.5 {
		t.Errorf("two minutes in turn are one on two threads, but the finish is off by %+v", off)
	}
}

func TestTestsHoldNothingBackWithoutABuild(t *testing.T) {
	results := saveResults(t, someMonday, object{"which": "run"}, "model.p.a success", "model.p.b success")
	result := importOf(t, chain.save(t, nil), results)

	if got := parentsIn(t, result)["model.p.b"]; !slices.Equal(got, []string{"model.p.a"}) {
		t.Errorf("b comes after %v", got)
	}
	wantText(t, strings.Join(result.Draft.Unknown, "\n"), "The duration of 5 nodes", "model.p.c")
}

// dbt takes what has been ready longest, so z goes before b, although b has more below it and sorts first.
func TestNodesStartInDbtsOrder(t *testing.T) {
	p := project{
		"model.p.a": nil, "model.p.x": nil, "model.p.y": nil, "model.p.z": nil, "model.p.zz": nil,
		"model.p.b": {"model.p.a"}, "model.p.c": {"model.p.b"},
	}
	var results []string
	for id := range p {
		results = append(results, id+" success")
	}

	result := importOf(t, p.save(t, nil), saveResults(t, someMonday, nil, results...))
	bars := slices.Clone(rehearse(t, result, scenarios.Options{}).Typical.Bars)
	slices.SortFunc(bars, func(a, b sink.Bar) int { return int(a.StartedAt - b.StartedAt) })

	var order []string
	for _, bar := range bars {
		order = append(order, strings.TrimPrefix(bar.Task, "model.p."))
	}
	if got := strings.Join(order, " "); got != "a x y z zz b c" {
		t.Errorf("the order is %s", got)
	}
}
