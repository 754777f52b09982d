package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

func Span(r Result) string {
	text := fmt.Sprintf("%s, %s to %s", words.Count(len(r.Periods), r.Setup.Every), r.Periods[0].Label, r.Periods[len(r.Periods)-1].Label)
	if r.Setup.Timezone != "UTC" {
		text += " in " + r.Setup.Timezone
	}
	return text
}

func Setup(r Result) string {
	text := words.Pick(len(r.Setup.Triggers), "trigger ", "triggers ") + words.List(r.Setup.Triggers, "and")
	if IsMigration(r) {
		return text
	}
	if r.Rows != nil || r.Setup.Method != "period" {
		text += fmt.Sprintf(", method %s, write %s", r.Setup.Method, r.Setup.Write)
	}
	return text + fmt.Sprintf(", a graph of %s and %s", words.Count(r.Graph.Nodes, "node"), words.Count(r.Graph.Edges, "edge"))
}

func SourceColumns(all []sink.SourceTally) []Column {
	count := func(name string, value func(sink.SourceTally) int64) Column {
		return ColumnOf(name, true, all, func(s sink.SourceTally) Cell { return Figure(name, value(s)) })
	}
	return []Column{
		ColumnOf("source", false, all, func(s sink.SourceTally) Cell { return Cell{Text: s.Name} }),
		count("missing", func(s sink.SourceTally) int64 { return s.Missing }),
		count("stale", func(s sink.SourceTally) int64 { return s.Stale }),
		count("absent", func(s sink.SourceTally) int64 { return s.Absent }),
		count("delay_seconds", func(s sink.SourceTally) int64 { return s.DelaySeconds }),
	}
}

// maxWaiting is how many periods that wait for ever are named in a table.
const maxWaiting = 12

// WaitingPeriods returns the first periods that wait for ever, with a title for them and a line on the rest, if there are more.
func WaitingPeriods(r Result) (title string, first []sink.Period, rest string) {
	all := slices.DeleteFunc(slices.Clone(r.Periods), func(period sink.Period) bool { return period.WaitsFor == "" })
	if len(all) > maxWaiting {
		rest = fmt.Sprintf("and %s more; --format json lists them all", words.Number(len(all)-maxWaiting))
	}
	title = words.Count(len(all), "period") + words.Pick(len(all), " waits", " wait") + " for ever in " + r.Scenario
	return title, all[:min(len(all), maxWaiting)], rest
}

func PresentationColumns(r Result) []Column {
	regions := slices.SortedFunc(maps.Keys(r.Deviation), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Presentation[b]-r.Deviation[b], r.Presentation[a]-r.Deviation[a]), cmp.Compare(a, b))
	})
	columns := []Column{{"m³ a " + r.Setup.Every, false, []Cell{{Text: "as reported"}, {Text: "off by"}}}}
	for _, region := range regions {
		off := Cell{Text: "0"}
		if r.Deviation[region] != 0 {
			off = Cell{fmt.Sprintf("%+.2f", r.Deviation[region]), Bad}
		}
		columns = append(columns, Column{region, true, []Cell{{Text: fmt.Sprintf("%.2f", r.Presentation[region])}, off}})
	}
	return columns
}

func StoryTitle(r Result) string { return "The story of " + r.Explained + " in " + r.Scenario }

// StoryTimes gives each line of the story its time. That is empty where it repeats, and for the last line, which sums up.
func StoryTimes(r Result) []string {
	zone, times, last := ZoneOf(r), make([]string, len(r.Story)), ""
	for i, line := range r.Story {
		if at := line.At.Time().In(zone).Format("2006-01-02 15:04:05 MST"); at != last && i < len(r.Story)-1 {
			times[i], last = at, at
		}
	}
	return times
}

func ZoneOf(r Result) *time.Location {
	// The scenario was loaded with this very name.
	zone, _ := time.LoadLocation(r.Setup.Timezone)
	return zone
}
