package airflow

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Kind is how a timetable goes by the clock.
type Kind int

// The values of Kind.
const (
	// NoClock is schedule=None, or a schedule on assets alone.
	NoClock Kind = iota
	// CronTrigger and DeltaTrigger date a run at its tick, less Timetable.Interval.
	CronTrigger
	DeltaTrigger
	// CronInterval and DeltaInterval date a run at the tick before, and cover the time between the two.
	CronInterval
	DeltaInterval
	Once
	Continuous
	// Other is any timetable that is not understood, such as one from a plugin.
	Other
)

// Timetable says when the scheduler makes a run.
type Timetable struct {
	Kind Kind
	// Class is the full name of the timetable's class. For a schedule on both assets and time, it is that of the time.
	Class string
	// Crons has one expression, or several for a MultipleCronTriggerTimetable.
	Crons []string
	// Delta is the time from one tick to the next.
	Delta Delta
	// Interval is how far the data interval of a CronTrigger or a DeltaTrigger reaches back from the tick.
	Interval Delta
	Zone     Zone
	// Assets is nil unless assets start runs.
	Assets *Condition
}

// Condition is one asset, or all or any of several conditions.
type Condition struct {
	All, Any []Condition
	// An asset has a Name, a URI or both.
	Name, URI string
	IsAlias   bool
}

// Assets lists the single assets of a condition, from left to right.
func (c Condition) Assets() []Condition {
	if c.Name != "" || c.URI != "" {
		return []Condition{c}
	}
	var assets []Condition
	for _, parts := range [][]Condition{c.All, c.Any} {
		for _, part := range parts {
			assets = append(assets, part.Assets()...)
		}
	}
	return assets
}

// Delta is a timedelta or a relativedelta.
type Delta struct {
	Months int
	Span   time.Duration
	// Anchored says that a relativedelta also sets a field, as in "on the first Friday".
	Anchored bool
}

func (d Delta) String() string {
	var parts []string
	if d.Months != 0 {
		parts = append(parts, words.Count(d.Months, "month"))
	}
	if d.Span != 0 || d.Months == 0 {
		parts = append(parts, calendar.SpanOf(d.Span).String())
	}
	return strings.Join(parts, " and ")
}

// Zone is the name of a time zone, such as Europe/Berlin, or a fixed offset such as +05:30.
type Zone string

// zonesAt names a zone with no summer time for each offset in use that is not of whole hours.
var zonesAt = map[Zone]string{
	"-09:30": "Pacific/Marquesas", "+03:30": "Asia/Tehran", "+04:30": "Asia/Kabul", "+05:30": "Asia/Kolkata",
	"+05:45": "Asia/Kathmandu", "+06:30": "Asia/Yangon", "+08:45": "Australia/Eucla", "+09:30": "Australia/Darwin",
}

// Location finds the zone. A fixed offset is found under an IANA name, if it has one.
func (z Zone) Location() (*time.Location, error) {
	fixed, err := time.Parse("-07:00", string(z))
	if err != nil {
		return calendar.Zone(string(z))
	}

	_, offset := fixed.Zone()
	switch {
	case offset == 0:
		return time.UTC, nil
	case offset%3600 == 0:
		return calendar.Zone(fmt.Sprintf("Etc/GMT%+d", -offset/3600))
	case zonesAt[z] != "":
		return calendar.Zone(zonesAt[z])
	}
	return time.FixedZone(string(z), offset), nil
}

func zoneOf(value any) Zone {
	if offset, ok := unwrap(value).(float64); ok && offset != 0 {
		return Zone(time.Unix(0, 0).In(time.FixedZone("", int(offset))).Format("-07:00"))
	}
	name, _ := unwrap(value).(string)
	return Zone(cmp.Or(name, "UTC"))
}

var kinds = map[string]Kind{
	"airflow.timetables.simple.NullTimetable":                 NoClock,
	"airflow.timetables.simple.AssetTriggeredTimetable":       NoClock,
	"airflow.timetables.simple.DatasetTriggeredTimetable":     NoClock,
	"airflow.timetables.simple.OnceTimetable":                 Once,
	"airflow.timetables.simple.ContinuousTimetable":           Continuous,
	"airflow.timetables.trigger.CronTriggerTimetable":         CronTrigger,
	"airflow.timetables.trigger.MultipleCronTriggerTimetable": CronTrigger,
	"airflow.timetables.trigger.DeltaTriggerTimetable":        DeltaTrigger,
	"airflow.timetables.interval.CronDataIntervalTimetable":   CronInterval,
	"airflow.timetables.interval.DeltaDataIntervalTimetable":  DeltaInterval,
}

// timetableOf reads the timetable of a serialized DAG. Airflow 2 may have a schedule_interval in its place, and until
// 2.9 it keeps the assets beside it.
func timetableOf(dag object, zone Zone) Timetable {
	timetable := intervalTimetable(dag["schedule_interval"], zone)
	if encoded, ok := dag["timetable"].(map[string]any); ok {
		timetable = classTimetable(encoded, zone)
	}
	if timetable.Assets == nil {
		timetable.Assets = assetsOf(dag["dataset_triggers"])
	}
	return timetable
}

func classTimetable(encoded object, zone Zone) Timetable {
	class := encoded.text("__type")
	fields := encoded.object("__var")
	assets := cmp.Or(assetsOf(fields["asset_condition"]), assetsOf(fields["dataset_condition"]))
	if class == "airflow.timetables.assets.AssetOrTimeSchedule" ||
		class == "airflow.timetables.datasets.DatasetOrTimeSchedule" {
		inner, _ := fields["timetable"].(map[string]any)
		timetable := classTimetable(inner, zone)
		timetable.Assets = assets
		return timetable
	}

	kind, known := kinds[class]
	if !known {
		return Timetable{Kind: Other, Class: class, Zone: zone, Assets: assets}
	}
	timetable := Timetable{
		Kind:     kind,
		Class:    class,
		Crons:    fields.texts("expressions"),
		Delta:    deltaOf(fields["delta"]),
		Interval: deltaOf(fields["interval"]),
		Zone:     zone,
		Assets:   assets,
	}
	if expression := fields.text("expression"); expression != "" {
		timetable.Crons = []string{expression}
	}
	if fields["timezone"] != nil {
		timetable.Zone = zoneOf(fields["timezone"])
	}
	return timetable
}

func intervalTimetable(interval any, zone Zone) Timetable {
	timetable := Timetable{Zone: zone}
	expression, isText := interval.(string)
	switch {
	case interval == nil || expression == "Dataset":
		timetable.Kind = NoClock
	case expression == "@once":
		timetable.Kind = Once
	case expression == "@continuous":
		timetable.Kind = Continuous
	case isText:
		timetable.Kind = CronInterval
		timetable.Crons = []string{expression}
	default:
		timetable.Kind = DeltaInterval
		timetable.Delta = deltaOf(interval)
	}
	return timetable
}

// deltaOf reads a number of seconds, or the fields of a relativedelta.
func deltaOf(value any) Delta {
	if n, ok := unwrap(value).(float64); ok {
		return Delta{Span: seconds(n)}
	}

	units := map[string]float64{"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1, "microseconds": 1e-6}
	fields := asObject(value)
	delta := Delta{Months: int(12*fields.number("years") + fields.number("months"))}
	for key := range fields {
		unit, isSpan := units[key]
		delta.Span += seconds(unit * fields.number(key))
		if !isSpan && key != "years" && key != "months" {
			delta.Anchored = true
		}
	}
	return delta
}

// assetsOf returns nil for a condition that names no asset.
func assetsOf(value any) *Condition {
	condition := conditionOf(value)
	if len(condition.Assets()) == 0 {
		return nil
	}
	return &condition
}

func conditionOf(value any) Condition {
	wrapper, _ := value.(map[string]any)
	kind := object(wrapper).text("__type")
	fields := asObject(value)
	items, isList := unwrap(value).([]any)
	if !isList {
		items = fields.list("objects")
	}

	var parts []Condition
	for _, item := range items {
		parts = append(parts, conditionOf(item))
	}
	switch {
	case len(parts) == 1:
		return parts[0]
	case strings.HasSuffix(kind, "_any"):
		return Condition{Any: parts}
	case len(parts) > 0:
		return Condition{All: parts}
	}
	return Condition{Name: fields.text("name"), URI: fields.text("uri"), IsAlias: strings.HasSuffix(kind, "_alias")}
}
