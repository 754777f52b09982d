package airflowtest

// This file starts Airflow.

import (
	"bytes"
	"crypto/rand"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

// patience bounds each single wait. Only a fault uses it up.
const patience = 4 * time.Minute

// servers counts those that the test starts.
const servers = 3

// airflow is a scheduler and two API servers on one SQLite database. All the DAGs are paused at first.
//
// Airflow 3.3 logs each change over REST from the server's event loop. A request that holds SQLite's lock just then
// cannot commit, and both hang. So the tasks have a server of their own, and the test makes one change at a time.
type airflow struct {
	install  *testtool.Scheduler
	database *testtool.Database

	restURL      string
	executionURL string
	token        string
	// changing is held from a request to the REST API until its change is committed.
	changing sync.Mutex

	// gates is the folder in which the tasks look for their gates.
	gates string
	// stopped gets the name of a server that has ended.
	stopped chan string
}

func startAirflow(t *testing.T) *airflow {
	t.Helper()
	install := testtool.Airflow(t)
	restPort, executionPort := freePorts(t)
	a := &airflow{
		install:      install,
		restURL:      "http://127.0.0.1:" + restPort,
		executionURL: "http://127.0.0.1:" + executionPort + "/execution/",
		gates:        t.TempDir(),
		stopped:      make(chan string, servers),
	}
	path := filepath.Join(install.Home, "airflow.db")
	a.configure(t, path)

	a.run(t, "db", "migrate")
	a.database = testtool.Open(t, "sqlite:"+path)
	a.database.Do("PRAGMA journal_mode = WAL")

	a.serve(t, "api-server", "--apps", "core", "--host", "127.0.0.1", "--port", restPort, "--workers", "1")
	a.serve(t, "api-server", "--apps", "execution", "--host", "127.0.0.1", "--port", executionPort, "--workers", "1")
	a.run(t, "dags", "reserialize")
	a.database.Want("SELECT stacktrace FROM import_error", "")
	a.serve(t, "scheduler", "--skip-serve-logs")

	a.await(t, "the execution API", func() bool { return answers(t, a.executionURL+"health") })
	a.await(t, "the REST API", func() bool { return answers(t, a.restURL+"/api/v2/version") })
	a.logIn(t)
	a.awaitRow(t, "SELECT 1 FROM job WHERE job_type = 'SchedulerJob'")
	return a
}

func (a *airflow) configure(t *testing.T, database string) {
	t.Helper()
	dags, err := filepath.Abs(filepath.Join("testdata", "dags"))
	must(t, err)

	a.install.Env = append(a.install.Env,
		"GATES="+a.gates,
		"PYTHONDONTWRITEBYTECODE=1",
		"AIRFLOW__CORE__DAGS_FOLDER="+dags,
		"AIRFLOW__CORE__HOSTNAME_CALLABLE=socket.gethostname",
		"AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS=True",
		"AIRFLOW__CORE__EXECUTION_API_SERVER_URL="+a.executionURL,
		"AIRFLOW__API__BASE_URL="+a.restURL,
		"AIRFLOW__API_AUTH__JWT_SECRET="+rand.Text()+rand.Text()+rand.Text(),
		"AIRFLOW__LOGGING__LOGGING_LEVEL=WARNING",

		// A task that waits at its gate holds a worker.
		"AIRFLOW__CORE__PARALLELISM=32",

		// Each loop of the scheduler looks at everything, and ends with a heartbeat.
		"AIRFLOW__SCHEDULER__MAX_TIS_PER_QUERY=0",
		"AIRFLOW__SCHEDULER__MAX_DAGRUNS_TO_CREATE_PER_LOOP=100",
		"AIRFLOW__SCHEDULER__MAX_DAGRUNS_PER_LOOP_TO_SCHEDULE=100",
		"AIRFLOW__SCHEDULER__SCHEDULER_HEARTBEAT_SEC=0",
		"AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME=0.2",

		// Nothing gives up on a busy machine.
		"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=sqlite:///"+database+"?timeout=120",
		"AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT=240",
		"AIRFLOW__SCHEDULER__SCHEDULER_HEALTH_CHECK_THRESHOLD=600",
		"AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT=120",
	)
}

func freePorts(t *testing.T) (string, string) {
	t.Helper()
	first, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer first.Close()

	second, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer second.Close()

	return strconv.Itoa(first.Addr().(*net.TCPAddr).Port), strconv.Itoa(second.Addr().(*net.TCPAddr).Port)
}

func (a *airflow) run(t *testing.T, arguments ...string) {
	t.Helper()
	output, err := a.install.Command("airflow", arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("airflow %q: %v\n%s", arguments, err, output)
	}
}

// serve keeps a server running until the test ends, and then ends it with all its workers.
func (a *airflow) serve(t *testing.T, name string, flags ...string) {
	t.Helper()
	arguments := append([]string{filepath.Join("testdata", "group.py"), "airflow", name}, flags...)
	var output bytes.Buffer
	server := a.install.Python(arguments...)
	server.Stdout = &output
	server.Stderr = &output

	input, err := server.StdinPipe()
	must(t, err)
	server.Cancel = input.Close
	must(t, server.Start())

	ended := make(chan struct{})
	go func() {
		// Wait returns once no process holds the output open. The error is always that of being killed.
		_ = server.Wait()
		a.stopped <- name
		close(ended)
	}()

	t.Cleanup(func() {
		<-ended
		if t.Failed() {
			const shown = 3000
			t.Logf("the end of the output of airflow %s:\n%s", name, output.Bytes()[max(0, output.Len()-shown):])
		}
	})
}

// await polls until a condition holds.
func (a *airflow) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(patience)
	poll := time.NewTicker(100 * time.Millisecond)
	defer poll.Stop()

	for !holds() {
		select {
		case <-poll.C:
		case <-deadline:
			t.Fatalf("waited %s for %s", patience, what)
		case name := <-a.stopped:
			// The other cases must hear of it too.
			a.stopped <- name
			t.Fatalf("airflow %s ended during the wait for %s", name, what)
		}
	}
}

func answers(t *testing.T, url string) bool {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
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
