package scenarios

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/config"
)

// The schema is made from the fields of file, and making it fails for a key with no description.
func TestEveryKeyIsDescribed(t *testing.T) {
	if _, err := makeSchema(); err != nil {
		t.Fatal(err)
	}
}

func TestSchemaStatesTheDefaultsThatApply(t *testing.T) {
	var schema config.Schema
	if err := json.Unmarshal([]byte(Schema()), &schema); err != nil {
		t.Fatal(err)
	}

	// A history in place of the water meters leaves the scenario nothing but its trigger.
	arrivals := strings.NewReader("period,arrived_at\n2026-03-01,2026-03-02T01:00:00Z\n")
	scenario, err := Load("olay", Options{Arrivals: stdinPath, Stdin: arrivals})
	if err != nil {
		t.Fatal(err)
	}

	p := scenario.plan
	for path, applied := range map[string]string{
		"overlap":           string(p.Overlap),
		"write":             string(p.Write),
		"ingest.method":     string(p.Ingest.Method),
		"ingest.cursor":     string(p.Ingest.Cursor),
		"calendar.timezone": p.Calendar.Zone().String(),
	} {
		stated := schema
		for key := range strings.SplitSeq(path, ".") {
			stated = stated.Properties[key]
		}
		if stated.Default != applied {
			t.Errorf("%s: the schema says %v, and the loader takes %s", path, stated.Default, applied)
		}
	}
}
