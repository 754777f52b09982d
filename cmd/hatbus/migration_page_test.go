package main

// The page of a migration gives its reader the worst night and month by name, and the figures of every night. Its red
// marks are the mornings that its verdict counts, and it says which figures were assumed.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The feed is often stale, also before the new platform owns anything.
const staleEstate = `
calendar: {from: 2026-01-01, to: 2026-05-20, due: "+1d 02:00"}
sources: [{name: erp, feed: {lag: 5m, outage: 0.1, outage_length: 5h}}]
triggers: [{kind: readiness, until: watermark, timeout: 90m, on_timeout: run}]
migration:
  tables: 8
  models: 8
  waves: [1, 1]
  new: {slot_hours: 100, critical_path: 3}
  differences: {per_wave: 0}
  layers: {orders: 2}
`

func TestAMigrationsPageNamesItsNights(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "page.html")
	output := start(t, "hatbus", "run", "--scenario", writeFile(t, "ours.yaml", staleEstate), "--in-memory",
		"--format", "json", "--report", path).exits(0)
	page := string(need(os.ReadFile(path)))

	var result struct {
		Migration struct {
			Stale  int `json:"stale_mornings_new"`
			Missed int `json:"missed_mornings_legacy"`
		}
		Course struct {
			Nights []struct {
				Day      string
				Deadline time.Time
				Finished time.Time `json:"legacy_finished_at"`
				Stale    int       `json:"stale_tables"`
			}
		}
	}
	_, object, _ := strings.Cut(output, "{") // a note comes before it
	if err := json.NewDecoder(strings.NewReader("{" + object)).Decode(&result); err != nil {
		t.Fatal(err)
	}

	// The old platform owns the first three months.
	var (
		worstDay   string
		worstDelay time.Duration
		staleRuns  int
	)
	for _, night := range result.Course.Nights {
		wantWords(t, page, "<title>"+night.Day+". Old: ", "<title>"+night.Day+": a lag of ")
		if night.Stale > 0 {
			staleRuns++
		}
		if delay := night.Finished.Sub(night.Deadline); night.Day < "2026-04" && delay > worstDelay {
			worstDay = night.Day
			worstDelay = delay
		}
	}

	stale := result.Migration.Stale
	if stale == 0 || stale == staleRuns {
		t.Fatalf("%d of %d stale runs reached the stores, and the test needs some of both kinds", stale, staleRuns)
	}
	wantWords(t, page,
		worstDay+": out at ",
		"worst month, old",
		fmt.Sprintf("a morning that the old platform missed (%d)", result.Migration.Missed),
		fmt.Sprintf("the stores got stale tables (%d)", stale),
		fmt.Sprintf("stale only in the shadow run (%d)", staleRuns-stale),
		"assumed figures, among them the old batch", "{median: 9h, p95: 10h30m}")

	// The legend has one cross of its own.
	if crosses := strings.Count(page, `<use href="#cross"`) - 1; crosses != stale {
		t.Errorf("%d crosses stand beside %d stale mornings", crosses, stale)
	}
}
