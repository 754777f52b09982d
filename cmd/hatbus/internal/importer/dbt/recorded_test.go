package dbt_test

// These tests judge the import by what the real dbt wrote: in the example, and in a build of their own.

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

// runResults is what these tests read of a run_results.json.
type runResults struct {
	Metadata struct {
		StartedAt time.Time `json:"invocation_started_at"`
	} `json:"metadata"`
	Elapsed float64 `json:"elapsed_time"`
	Results []struct {
		ID      string `json:"unique_id"`
		Batches struct {
			Successful [][2]time.Time `json:"successful"`
		} `json:"batch_results"`
	} `json:"results"`
}

// wantDbtsGraph compares the tasks' order with the graph that dbt itself made for the build.
func wantDbtsGraph(t *testing.T, result *importer.Result, target string) {
	t.Helper()
	var summary struct {
		Graph map[string]struct {
			Name       string `json:"name"`
			Successors []int  `json:"succ"`
		} `json:"with_test_edges"`
	}
	readJSON(t, filepath.Join(target, "graph_summary.json"), &summary)

	theirs := map[string][]string{}
	for _, node := range summary.Graph {
		for _, successor := range node.Successors {
			child := summary.Graph[strconv.Itoa(successor)].Name
			theirs[child] = append(theirs[child], node.Name)
		}
	}

	// dbt orders hooks and unit tests outside of that graph.
	ours := parentsIn(t, result)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(ours)), func(name string) bool {
		return strings.HasPrefix(name, "operation.") || strings.HasPrefix(name, "unit_test.") || name == "dbt.setup"
	})
	if len(names) != 12 {
		t.Errorf("the models, seeds, snapshots and tests are %v", names)
	}
	if diff := cmp.Diff(ancestry(theirs, names), ancestry(ours, names)); diff != "" {
		t.Errorf("what each node comes after (-dbt +hatbus):\n%s", diff)
	}
}

// wantDbtsBatches checks that a simulated build loads the periods that a real one loaded on the same day.
func wantDbtsBatches(t *testing.T, result *importer.Result, target string) {
	t.Helper()
	var recorded runResults
	readJSON(t, filepath.Join(target, "run_results.json"), &recorded)

	var want []string
	for _, r := range recorded.Results {
		for _, batch := range r.Batches.Successful {
			want = append(want, batch[0].Format(time.DateOnly))
		}
	}
	slices.Sort(want)

	today := recorded.Metadata.StartedAt
	with := scenarios.Options{To: today.AddDate(0, 0, 5).Format(time.DateOnly)}
	for _, run := range rehearse(t, result, with).Runs {
		if run.StartedAt.Time().UTC().Format(time.DateOnly) == today.Format(time.DateOnly) {
			if !slices.Equal(run.Covers(), want) {
				t.Errorf("the build loads %v, and dbt loaded %v", run.Covers(), want)
			}
			return
		}
	}
	t.Errorf("there is no build on %v", today)
}

func TestTheRecordedInvocations(t *testing.T) {
	target := filepath.Join(example, "target")
	result := importOf(t, target, filepath.Join(example, "earlier"), target)

	wantBacktest(t, result, 6, 6)
	wantDbtsGraph(t, result, target)
	wantDbtsBatches(t, result, target)
	wantText(t, strings.Join(result.Notes, "\n"), "6-compile.json (dbt compile)", "the same invocation")
	wantText(t, result.Draft.Text("shop.yaml"), "slots: 3", "fail: 0.4 # failed in 2 of 5 runs",
		"freshness warns after 6h; freshness fails after 1d; 0 of 1 look found it stale, at an age of up to 2h")
}

func TestPredictsABuildThatWasNotImported(t *testing.T) {
	var heldOut runResults
	readJSON(t, filepath.Join(example, "earlier", "2-build.json"), &heldOut)

	for _, run := range rehearse(t, importOf(t, example), scenarios.Options{}).Runs {
		predicted := run.FinishedAt.Sub(run.StartedAt).Duration().Seconds()
		if math.Abs(predicted/heldOut.Elapsed-1) > 0.15 {
			t.Fatalf("a build takes %.1f s, and the real one took %.1f s", predicted, heldOut.Elapsed)
		}
	}
}

// The builds are at noon, so with a look-back of 2 the last one for a day comes 36 hours after that day's end.
func TestALookbackIsEnoughUntilItsLastBuild(t *testing.T) {
	result := importOf(t, example)
	cases := []struct {
		lateness time.Duration
		lookback int
		missing  int64
	}{
		{lateness: 35 * time.Hour, lookback: 2, missing: 0},
		{lateness: 37 * time.Hour, lookback: 2, missing: 1},
		{lateness: 37 * time.Hour, lookback: 3, missing: 0},
		{lateness: 13 * time.Hour, lookback: 1, missing: 1},
	}

	for _, c := range cases {
		late := time.Date(2024, time.May, 3, 0, 0, 0, 0, time.UTC).Add(c.lateness)
		history := "period,arrived_at\n2024-05-01,2024-05-02T01:00:00Z\n2024-05-02,2024-05-03T01:00:00Z\n" +
			"2024-05-02," + late.Format(time.RFC3339) + "\n"

		tally := rehearse(t, result, scenarios.Options{
			Arrivals: write(t, filepath.Join(t.TempDir(), "arrivals.csv"), []byte(history)),
			Set:      []string{"triggers.0.cron=0 12 * * *", fmt.Sprint("triggers.0.lookback=", c.lookback)},
		}).Tally
		if tally.Periods != 2 || tally.Missing != c.missing {
			t.Errorf("%+v: %d of %d periods are missing", c, tally.Missing, tally.Periods)
		}
	}
}

func TestImportsWhatTheRealDbtBuilds(t *testing.T) {
	tool := testtool.Dbt(t)
	t.Parallel()

	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Join(example, "project"))); err != nil {
		t.Fatal(err)
	}
	target := filepath.Join(folder, "target")

	build := func(variables string, status int) {
		cmd := tool.Command("dbt", "build", "--vars", variables)
		cmd.Dir = folder
		if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
			t.Fatalf("dbt build: %v\n%s", err, output)
		}
	}

	// In the first build a test fails. The second is the first in which the microbatch model looks back.
	build("{pace: 0, sign: -1}", 1)
	first := write(t, filepath.Join(folder, "first.json"), must(os.ReadFile(filepath.Join(target, "run_results.json"))))
	build("{pace: 0}", 0)

	result := importOf(t, target, first)
	wantBacktest(t, result, 2, 2)
	wantDbtsGraph(t, result, target)
	wantDbtsBatches(t, result, target)
	wantText(t, result.Draft.Text("shop.yaml"), "slots: 3", "fail: 0.5 # failed in 1 of 2 runs")
}
