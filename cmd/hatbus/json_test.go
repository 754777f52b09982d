package main

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// pinnedJSON holds, for some commands, the value at some paths of their JSON.
var pinnedJSON = map[string]map[string]string{
	"run --scenario olay --in-memory": {
		"scenario":  `"olay"`,
		"seed":      `20260218`,
		"hindsight": `false`,
		"graph":     `{"nodes": 48, "edges": 47}`,

		"tally": `{"periods": 12, "runs": 16, "empty": 0, "partial": 4, "duplicate": 4, "redundant": 0,
			"missing": 0, "stale": 0, "absent": 0, "delay_periods": 7, "delay_seconds": 18316800,
			"finish_delay_seconds": 18316800, "failed": 0, "blocked": 0, "unfinished": 0, "looks": 0,
			"late": 0, "outdated": 0, "skipped_ticks": 0, "peak_runs": 2}`,

		"rows.moved":          `2800`,
		"rows.target":         `2400`,
		"rows.missing":        `0`,
		"rows.wrong":          `0`,
		"rows.extra":          `0`,
		"rows.consumption":    `2200`,
		"presentation.merkez": `1321.45`,
		"deviation.merkez":    `0`,

		"checks.2.name":   `"row_count"`,
		"checks.2.stage":  `1`,
		"checks.2.value":  `0`,
		"checks.2.limit":  `0.05`,
		"checks.2.passed": `true`,

		"runs.0.period":      `"2026-01"`,
		"runs.0.started_at":  `"2026-02-01T00:00:00Z"`,
		"runs.0.finished_at": `"2026-02-01T00:00:00Z"`,
		"runs.0.outcome":     `"partial"`,
		"runs.15.outcome":    `"whole"`,
	},
	"compare --in-memory": {
		"results.0.scenario":         `"zaman"`,
		"results.0.tally.missing":    `6`,
		"results.0.runs.1.outcome":   `"empty"`,
		"results.3.scenario":         `"hazirlik"`,
		"results.3.rows.consumption": `2200`,
		"results.4":                  `null`,
	},
	"run --scenario sabit_esik --from 2026-09 --in-memory": {
		"tally.missing": `4`,
		"runs":          `[]`,
	},
	"scenarios": {
		"scenarios.2.name":  `"olay"`,
		"scenarios.2.alias": `"event"`,
	},
}

// A regenerated transcript could lose a promised field unnoticed, so this test pins them.
func TestJSONKeepsItsContract(t *testing.T) {
	t.Parallel()
	for command, fields := range pinnedJSON {
		output := startHatbus(t, strings.Fields(command), "--format", "json").exits(0)
		document := parseJSON(t, output)

		for path, want := range fields {
			if diff := cmp.Diff(parseJSON(t, want), valueAt(document, path)); diff != "" {
				t.Errorf("hatbus %s: %s (-want +got):\n%s", command, path, diff)
			}
		}
	}
}

func parseJSON(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// valueAt follows a path of keys and indexes, and returns nil if it leads nowhere.
func valueAt(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index >= len(parent) {
				return nil
			}
			value = parent[index]
		default:
			return nil
		}
	}
	return value
}
