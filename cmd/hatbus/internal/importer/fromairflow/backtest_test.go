package fromairflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// runOn selects the id of the run of sales that started on a day of March 2026, after its tick at 02:30.
func runOn(day int) string {
	return fmt.Sprintf(`(SELECT run_id FROM dag_run WHERE dag_id = 'sales' AND run_type = 'scheduled'
		AND start_date LIKE '2026-03-%02d%%')`, day)
}

func TestBacktestReproducesTheRecordedRuns(t *testing.T) {
	t.Parallel()
	for _, major := range []int{2, 3} {
		for dag, runs := range map[string]int{"sales": 11, "ledger": 6, "refunds": 3} {
			got := mustImport(t, major, "", dag).Backtest
			if got.Runs != runs || got.Reproduced != runs || len(got.Differences) > 0 {
				t.Errorf("%s of Airflow %d has %d runs, and the back-test gives %+v", dag, major, runs, got)
			}
			if off := got.FinishError(); off.Runs != runs || off.Worst > calendar.Minute {
				t.Errorf("the finish times of %s of Airflow %d are off by %+v", dag, major, off)
			}
		}
	}
}

func TestBacktestFailsOnAlteredRecords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, dag, statements string
		// missed is how many recorded runs are not reproduced, and reason is part of the first difference.
		missed int
		reason string
	}{{
		name: "a run is marked as failed", dag: "sales",
		statements: "UPDATE dag_run SET state = 'failed' WHERE run_id = " + runOn(26),
		missed:     1, reason: "Its state is failed, and that of the simulated run is success.",
	}, {
		name: "a run is marked as a success", dag: "sales",
		statements: "UPDATE dag_run SET state = 'success' WHERE run_id = " + runOn(30),
		missed:     1, reason: "Its state is success, and that of the simulated run is failed.",
	}, {
		name: "a task ran after a failed one", dag: "sales",
		statements: "UPDATE task_instance SET state = 'failed' WHERE task_id = 'wait' AND run_id = " + runOn(26),
		missed:     1, reason: "succeeded though one before it had failed",
	}, {
		name: "a run is deleted", dag: "sales",
		statements: "DELETE FROM dag_run WHERE run_id = " + runOn(26),
		reason:     "The scenario makes 1 run that Airflow has no record of.",
	}, {
		name: "a run is deleted, with no catch-up", dag: "ledger",
		statements: "DELETE FROM dag_run WHERE dag_id = 'ledger' AND start_date LIKE '2026-03-31%'",
		reason:     "The scenario makes 1 run that Airflow has no record of.",
	}, {
		name: "the schedule has another hour", dag: "ledger",
		statements: "UPDATE serialized_dag SET data = replace(data, '0 6 * * 1-5', '0 7 * * 1-5')",
		missed:     6, reason: `which the schedule "0 7 * * 1-5" does not have`,
	}, {
		name: "the schedule has more days", dag: "ledger",
		statements: "UPDATE serialized_dag SET data = replace(data, '0 6 * * 1-5', '0 6 * * *')",
		reason:     "The scenario makes 2 runs that Airflow has no record of.",
	}, {
		name: "a run took the event of another", dag: "refunds",
		statements: "UPDATE dagrun_asset_event SET dag_run_id = (SELECT max(dag_run_id) FROM dagrun_asset_event) " +
			"WHERE event_id = 2",
		missed: 2, reason: "the database has none of its events",
	}, {
		name: "an event started no run", dag: "refunds",
		statements: "DELETE FROM dag_run WHERE dag_id = 'refunds' AND start_date LIKE '2026-03-31%'",
		reason:     "The scenario makes 1 run that Airflow has no record of.",
	}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			for _, major := range []int{2, 3} {
				statements := c.statements
				if major == 2 {
					statements = strings.ReplaceAll(statements, "asset", "dataset")
				}

				got := mustImport(t, major, statements, c.dag).Backtest
				hasReason := len(got.Differences) > 0 && strings.Contains(got.Differences[0].Reason, c.reason)
				if got.Runs-got.Reproduced != c.missed || !hasReason {
					t.Errorf("Airflow %d: got %+v, want %d missed and %q", major, got, c.missed, c.reason)
				}
			}
		})
	}
}

func TestFinishErrorShowsTimeThatTheTasksDoNotExplain(t *testing.T) {
	t.Parallel()
	later := "UPDATE dag_run SET end_date = datetime(end_date, '+1 hour') WHERE run_id = " + runOn(26)
	got := mustImport(t, 3, later, "sales").Backtest
	if worst := got.FinishError().Worst; got.Reproduced != got.Runs || worst < calendar.Hour {
		t.Errorf("%d of %d runs are reproduced, and off by at most %s", got.Reproduced, got.Runs, worst)
	}
}

func TestBacktestSaysWhatItTakesAsGivenAndLeavesOut(t *testing.T) {
	t.Parallel()
	running := "UPDATE dag_run SET state = 'running', end_date = NULL WHERE start_date LIKE '2026-04-01%'"
	got := mustImport(t, 3, running, "sales")

	want := []string{
		"The back-test leaves out 1 run that has not ended.",
		"The back-test takes as given the start of 2 runs that no trigger makes, the clear of 1 run and 1 pause in " +
			"which a run was due and nothing ran.",
	}
	if !slices.Equal(got.Notes, want) || got.Backtest.Reproduced != 10 {
		t.Errorf("got %q and %+v, want %q and 10 runs", got.Notes, got.Backtest, want)
	}
}
