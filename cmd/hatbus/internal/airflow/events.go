package airflow

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// Event is an update of an asset.
type Event struct {
	ID int
	// Asset is the asset's name, which in Airflow 2 is its URI.
	Asset string
	At    time.Time
	Extra map[string]any
	// Partition is the event's partition key, from Airflow 3.2 on.
	Partition string
	// Producer has the dates of the run that produced the event, if a run did.
	Producer Dates
}

// Events returns all events of one asset of a condition, in their order, whether or not a run took them.
func (db *Database) Events(ctx context.Context, asset Condition) ([]Event, error) {
	condition := "WHERE asset.uri = $1"
	argument := asset.URI
	switch {
	case asset.IsAlias:
		condition = `WHERE asset_event.id IN (SELECT event_id FROM asset_alias_asset_event
			JOIN asset_alias ON asset_alias.id = alias_id WHERE asset_alias.name = $1)`
		argument = asset.Name
	case asset.Name != "" && db.has(db.asset, "name"):
		condition = "WHERE asset.name = $1"
		argument = asset.Name
	}

	var events []Event
	err := db.events(ctx, "NULL", condition, argument, func(_ int, event Event) { events = append(events, event) })
	return events, err
}

// eventsByRun returns the events that the runs of a DAG took, by the id of each run's row.
func (db *Database) eventsByRun(ctx context.Context, dag string) (map[int][]Event, error) {
	byRun := map[int][]Event{}
	if !db.hasTable("dagrun_" + db.asset + "_event") {
		return byRun, nil
	}

	// Only a DAG that has such runs needs the right to read the tables of assets.
	taken := false
	const probe = "SELECT 1 FROM dag_run WHERE dag_id = $1 AND run_type LIKE '%set_triggered' LIMIT 1"
	if err := db.query(ctx, probe, []string{dag}, func(*row) { taken = true }); err != nil || !taken {
		return byRun, err
	}

	const condition = `JOIN dagrun_asset_event AS link ON link.event_id = asset_event.id
		JOIN dag_run AS consumer ON consumer.id = link.dag_run_id WHERE consumer.dag_id = $1`
	err := db.events(ctx, "consumer.id", condition, dag, func(run int, event Event) {
		byRun[run] = append(byRun[run], event)
	})
	return byRun, err
}

// events calls use with a number and an event for each row. The SQL that it is given is in Airflow 3's words.
func (db *Database) events(ctx context.Context, number, condition, argument string, use func(int, Event)) error {
	from := ` FROM asset_event JOIN asset ON asset.id = asset_event.asset_id
		LEFT JOIN dag_run ON dag_run.dag_id = asset_event.source_dag_id AND dag_run.run_id = asset_event.source_run_id
		` + condition + " ORDER BY asset_event.timestamp, asset_event.id"
	query := "SELECT " + number + ", " + db.columns(db.asset, "name", "uri") + ", " +
		db.columns(db.asset+"_event", "id", "timestamp", "partition_key", "extra") + ", " +
		db.columns("dag_run", db.logicalDate, "data_interval_start", "data_interval_end") +
		strings.ReplaceAll(from, "asset", db.asset)

	known := names{}
	return db.query(ctx, query, []string{argument}, func(r *row) {
		key := r.number()
		event := Event{Asset: known.of(r.bytes())}
		if uri := known.of(r.bytes()); event.Asset == "" {
			event.Asset = uri
		}
		event.ID = r.number()
		event.At = r.time()
		event.Partition = r.text()
		_ = json.Unmarshal(r.bytes(), &event.Extra) // an extra that is no object names no period
		event.Producer = r.dates()
		use(key, event)
	})
}
