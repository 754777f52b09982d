package airflowtest

// This file talks to Airflow's REST API.

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"
)

func (a *airflow) logIn(t *testing.T) {
	t.Helper()
	var answer struct {
		Token string `json:"access_token"`
	}
	must(t, json.Unmarshal(a.call(t, http.MethodGet, "/auth/token", nil), &answer))
	a.token = answer.Token
}

type object = map[string]any

// call returns the body of the answer. That may come before the change is committed.
func (a *airflow) call(t *testing.T, method, path string, body object) []byte {
	t.Helper()
	encoded, err := json.Marshal(body)
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), method, a.restURL+path, bytes.NewReader(encoded))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+a.token)

	// The server closes an idle connection after a few seconds, perhaps just as it is used again.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()

	answer, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer
}

func (a *airflow) setPaused(t *testing.T, dag string, isPaused bool) {
	t.Helper()
	a.changing.Lock()
	defer a.changing.Unlock()

	a.call(t, http.MethodPatch, "/api/v2/dags/"+dag, object{"is_paused": isPaused})
	a.AwaitRow(t, "SELECT 1 FROM dag WHERE dag_id = ? AND is_paused = ?", dag, isPaused)
}

func (a *airflow) addPool(t *testing.T, name string) {
	t.Helper()
	a.changing.Lock()
	defer a.changing.Unlock()

	a.call(t, http.MethodPost, "/api/v2/pools", object{"name": name, "slots": 0})
	a.AwaitRow(t, "SELECT 1 FROM slot_pool WHERE pool = ?", name)
}

func (a *airflow) resizePool(t *testing.T, name string, slots int) {
	t.Helper()
	a.changing.Lock()
	defer a.changing.Unlock()

	a.call(t, http.MethodPatch, "/api/v2/pools/"+name, object{"pool": name, "slots": slots, "include_deferred": false})
	a.AwaitRow(t, "SELECT 1 FROM slot_pool WHERE pool = ? AND slots = ?", name, slots)
}

func (a *airflow) sendEvent(t *testing.T, asset, period string) {
	t.Helper()
	a.changing.Lock()
	defer a.changing.Unlock()

	var id int
	must(t, a.Database.QueryRowContext(t.Context(), "SELECT id FROM asset WHERE name = ?", asset).Scan(&id))
	a.call(t, http.MethodPost, "/api/v2/assets/events", object{"asset_id": id, "extra": object{"period": period}})
	a.AwaitRow(t, "SELECT 1 FROM asset_event WHERE asset_id = ? AND extra ->> 'period' = ?", id, period)
}

func (a *airflow) clearRun(t *testing.T, dag string, run *dagRun) {
	t.Helper()
	a.changing.Lock()
	defer a.changing.Unlock()

	a.call(t, http.MethodPost, "/api/v2/dags/"+dag+"/dagRuns/"+run.id+"/clear", object{"dry_run": false})
	a.AwaitRow(
		t,
		"SELECT 1 FROM dag_run WHERE dag_id = ? AND run_id = ? AND clear_number > ?",
		dag,
		run.id,
		run.cleared,
	)
}
