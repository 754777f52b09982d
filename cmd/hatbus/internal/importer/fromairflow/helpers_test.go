package fromairflow_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer/fromairflow"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

// onSQLite returns the recording of a major version of Airflow that needs no server.
func onSQLite(t *testing.T, major int) testtool.AirflowRecording {
	t.Helper()
	for _, recording := range testtool.AirflowRecordings(t) {
		if recording.Major == major && !recording.OnPostgres {
			return recording
		}
	}
	t.Fatalf("there is no recording of Airflow %d on SQLite", major)
	return testtool.AirflowRecording{}
}

// tryImport imports a DAG of a recording that some statements have altered.
func tryImport(t *testing.T, major int, statements, dag, arrivals string) (*importer.Result, error) {
	t.Helper()
	database := onSQLite(t, major).Restore(t)
	if statements != "" {
		database.Do(statements)
	}

	db, err := airflow.Open(t.Context(), database.Where)
	if err != nil {
		return nil, err
	}
	record, err := fromairflow.Read(t.Context(), db, dag)
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	result, _, err := fromairflow.Import(t.Context(), record, fromairflow.Arrivals{Path: arrivals})
	return result, err
}

func mustImport(t *testing.T, major int, statements, dag string) *importer.Result {
	t.Helper()
	result, err := tryImport(t, major, statements, dag, "")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// rehearse runs the imported file, which must make some runs.
func rehearse(t *testing.T, result *importer.Result) *scenarios.Result {
	t.Helper()
	scenario, err := result.Draft.Load(scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rehearsed, err := scenario.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(rehearsed.Runs) == 0 {
		t.Fatalf("the file makes no run:\n%s", result.Draft.Text("dag.yaml"))
	}
	return rehearsed
}

// define returns the statement that sets a field of each DAG's definition, such as "timetable", to some JSON.
func define(path, value string) string {
	return fmt.Sprintf("UPDATE serialized_dag SET data = json_set(data, '$.dag.%s', json('%s'));", path, value)
}

func timetable(class, fields string) string {
	return define("timetable", fmt.Sprintf(`{"__type": %q, "__var": {%s}}`, class, fields))
}

// wantInFile checks the scenario file for some texts. Its comments count as one line.
func wantInFile(t *testing.T, result *importer.Result, wanted ...string) {
	t.Helper()
	file := result.Draft.Text("dag.yaml")
	for _, text := range wanted {
		if !strings.Contains(strings.ReplaceAll(file, "\n#   ", " "), text) {
			t.Errorf("the file lacks %q:\n%s", text, file)
		}
	}
}
