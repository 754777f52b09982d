package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// SeedsSubject names the seeds, and the periods if all the scenarios have the same.
func SeedsSubject(all []*seeds.Summary) string {
	subject := fmt.Sprintf("%s from %d", words.Count(all[0].Seeds, "seed"), all[0].FirstSeed)
	if len(GroupsOf(WorstResults(all), Span)) == 1 {
		subject += ", each over " + Span(all[0].Worst)
	}
	return subject
}

// SweptPipelines returns the scenarios that are no migrations.
func SweptPipelines(all []*seeds.Summary) []*seeds.Summary {
	return slices.DeleteFunc(slices.Clone(all), func(s *seeds.Summary) bool { return IsMigration(s.Worst) })
}

func WorstResults(all []*seeds.Summary) []Result {
	worst := make([]Result, len(all))
	for i, s := range all {
		worst[i] = s.Worst
	}
	return worst
}

// Percent never rounds a share to all or to none.
func Percent(share float64) string {
	rounded := math.Round(share*1000) / 10
	switch {
	case rounded == 100 && share < 1:
		return ">99.9%"
	case rounded == 0 && share > 0:
		return "<0.1%"
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// SpreadColumns gives each scenario four lines, and leaves out the counts that are zero throughout.
func SpreadColumns(all []*seeds.Summary) []Column {
	columns := []Column{{Heading: "scenario"}, {}}
	for _, s := range all {
		columns[0].Cells = append(columns[0].Cells, Cell{Label(s.Worst), Strong}, Cell{}, Cell{}, Cell{})
		columns[1].Cells = append(columns[1].Cells, Cell{"mean", Faint}, Cell{"p50", Faint}, Cell{"p95", Faint}, Cell{"max", Faint})
	}
	for _, spread := range all[0].Spreads {
		name := spread.Name
		if name == "periods" || name != "missing" && !slices.ContainsFunc(all, func(s *seeds.Summary) bool {
			stats := s.Spread(name).Stats()
			return stats.Max > 0 && (name != "finish_delay_seconds" || stats != s.Spread("delay_seconds").Stats())
		}) {
			continue
		}
		c := Column{Heading: cmp.Or(SpanHeadings[name], name), Figures: true}
		for _, s := range all {
			stats := s.Spread(name).Stats()
			for _, value := range []float64{stats.Mean, float64(stats.P50), float64(stats.P95), float64(stats.Max)} {
				c.Cells = append(c.Cells, SpreadCell(name, value, s.Complete < s.Seeds))
			}
		}
		columns = append(columns, c)
	}
	return columns
}

// SpanHeadings names the counts of seconds, which are shown as spans.
var SpanHeadings = map[string]string{"delay_seconds": "total delay ", "finish_delay_seconds": "to finish "}

func SpreadCell(name string, value float64, misses bool) Cell {
	switch delay := (calendar.Span(value) * calendar.Second).Rough().String(); {
	case SpanHeadings[name] != "" && misses:
		return Cell{delay + "*", Bad}
	case SpanHeadings[name] != "":
		return Cell{Text: delay + " "}
	case value == 0:
		return Cell{Text: "0"}
	case value < 0.005:
		return Cell{"<0.01", Alarms[name]}
	}
	return Cell{strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64), Alarms[name]}
}
