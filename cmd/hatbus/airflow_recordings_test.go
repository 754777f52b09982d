package main

// These tests need no Airflow. They read what a real one has left behind.

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

func TestAuditFindsTheIncompleteOutputsOfRecordedAirflow(t *testing.T) {
	t.Parallel()
	onEachRecording(t, func(t *testing.T, recording testtool.AirflowRecording, database *testtool.Database) {
		t.Helper()
		for _, audit := range recording.Audits(t, database.Where) {
			var got struct{ Rerun []string }
			readResult(t, &got, audit.Arguments)
			if !slices.Equal(got.Rerun, audit.Rerun) {
				t.Errorf("the audit of %s lists %q, want %q", audit.Name, got.Rerun, audit.Rerun)
			}
		}
	})
}

func TestImportReproducesEachRunOfRecordedAirflow(t *testing.T) {
	t.Parallel()
	onEachRecording(t, func(t *testing.T, recording testtool.AirflowRecording, database *testtool.Database) {
		t.Helper()
		for _, imported := range recording.Imports(t, database.Where) {
			imported.Check(t, database, func(into any, args ...string) { readResult(t, into, args) })
		}
	})
}

func onEachRecording(t *testing.T, test func(*testing.T, testtool.AirflowRecording, *testtool.Database)) {
	t.Helper()
	testtool.Slow(t, "it runs hatbus several times on each recording")
	for _, recording := range testtool.AirflowRecordings(t) {
		t.Run(recording.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, recording, recording.Restore(t))
		})
	}
}

// readResult runs hatbus, and reads the JSON that stands between its notes.
func readResult(t *testing.T, into any, args []string) {
	t.Helper()
	output := result(startHatbus(t, args).exits(0))
	if err := json.NewDecoder(strings.NewReader(output)).Decode(into); err != nil {
		t.Fatal(err)
	}
}
