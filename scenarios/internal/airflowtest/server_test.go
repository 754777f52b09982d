package airflowtest

// This file starts Airflow.

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

// airflow is a scheduler and two API servers on one SQLite database. All the DAGs are paused at first.
//
// Airflow 3.3 logs each change over REST from the server's event loop. A request that holds SQLite's lock just then
// cannot commit, and both hang. So the tasks have a server of their own, and the test makes one change at a time.
type airflow struct {
	*testtool.AirflowSite

	restURL string
	token   string
	// changing is held from a request to the REST API until its change is committed.
	changing sync.Mutex

	// gates is the folder in which the tasks look for their gates.
	gates string
}

func startAirflow(t *testing.T) *airflow {
	t.Helper()
	site := testtool.NewAirflowSite(t, testtool.Airflow(t), testtool.SQLite(t), filepath.Join("testdata", "dags"))
	a := &airflow{AirflowSite: site, gates: t.TempDir()}
	a.Env = append(a.Env,
		"GATES="+a.gates,
		"AIRFLOW__LOGGING__LOGGING_LEVEL=WARNING",
		// A task that waits at its gate holds a worker.
		"AIRFLOW__CORE__PARALLELISM=32",
	)

	a.Start(t)
	a.restURL = a.ServeAPI(t, "core", "/api/v2/version")
	a.logIn(t)
	return a
}

// openGate ends an attempt. The file appears with its content, or not at all.
func (a *airflow) openGate(t *testing.T, gate string, succeeds bool) {
	t.Helper()
	outcome := "failure"
	if succeeds {
		outcome = "success"
	}

	path := filepath.Join(a.gates, gate)
	must(t, os.WriteFile(path+".new", []byte(outcome), 0o600))
	must(t, os.Rename(path+".new", path))
}

func (a *airflow) isOpen(gate string) bool {
	_, err := os.Stat(filepath.Join(a.gates, gate))
	return err == nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
