package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// SplitSummaries separates the summaries of migrations from the others.
func SplitSummaries(summaries []*seeds.Summary) (pipelines, migrations []*seeds.Summary) {
	for _, s := range summaries {
		if IsMigration(s.Worst) {
			migrations = append(migrations, s)
		} else {
			pipelines = append(pipelines, s)
		}
	}
	return pipelines, migrations
}

// WorstResults returns the result of each scenario's worst seed.
func WorstResults(summaries []*seeds.Summary) []*scenarios.Result {
	worst := make([]*scenarios.Result, len(summaries))
	for i, s := range summaries {
		worst[i] = s.Worst
	}
	return worst
}

// SeedsSubject names the seeds, and the periods if all the scenarios have the same.
func SeedsSubject(summaries []*seeds.Summary) string {
	first := summaries[0]
	subject := fmt.Sprintf("%s from %d", words.Count(first.Seeds, "seed"), first.FirstSeed)
	if SameCalendar(WorstResults(summaries)) {
		subject += ", each over " + CalendarText(first.Worst)
	}
	return subject
}

// Percent writes a share with at most one decimal. It never rounds a share to all or to none.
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

// ShareCell shows a share of seeds that should be all of them.
func ShareCell(share float64) Cell {
	if share == 1 {
		return Good.Cell(Percent(share))
	}
	return Bad.Cell(Percent(share))
}

// AnyDeadline reports whether one of the scenarios has a deadline.
func AnyDeadline(summaries []*seeds.Summary) bool {
	return slices.ContainsFunc(summaries, func(s *seeds.Summary) bool { return s.HasDeadline })
}

// LateShareCell shows the share of a scenario's periods that were late, over all seeds.
func LateShareCell(s *seeds.Summary) Cell {
	switch share := s.LateShare(); {
	case !s.HasDeadline:
		return NoDeadlineCell
	case share > 0:
		return Bad.Cell(Percent(share))
	}
	return Good.Cell("0%")
}

// IntervalText gives the 95% confidence interval of the share of seeds with nothing missing.
func IntervalText(s *seeds.Summary) string {
	low, high := s.CompleteBounds()
	return Percent(low) + " to " + Percent(high)
}

// SpreadStatistics names the rows that SpreadTable has for each scenario.
var SpreadStatistics = []string{"mean", "p50", "p95", "max"}

// SpreadTable has a column for each count that is worth showing, and for each scenario the rows of SpreadStatistics.
func SpreadTable(summaries []*seeds.Summary) Table {
	var table Table
	for _, spread := range summaries[0].Spreads {
		if !isSpreadShown(spread.Name, summaries) {
			continue
		}

		column := FigureColumn(spread.Name)
		if IsDelay(spread.Name) {
			column = DelayColumn(delayHeadings[spread.Name])
		}
		for _, s := range summaries {
			stats := s.Spread(spread.Name).Stats()
			for _, value := range []float64{stats.Mean, float64(stats.P50), float64(stats.P95), float64(stats.Max)} {
				column.Add(SpreadCell(s, spread.Name, value))
			}
		}
		table = append(table, column)
	}
	return table
}

// isSpreadShown leaves out a count that is zero throughout, or that only repeats another.
func isSpreadShown(name string, summaries []*seeds.Summary) bool {
	switch name {
	case "periods":
		return false
	case "missing":
		return true
	case "late":
		return AnyDeadline(summaries)
	case "peak_runs":
		return slices.ContainsFunc(WorstResults(summaries), peakMatters)
	}

	for _, s := range summaries {
		stats := s.Spread(name).Stats()
		repeatsDelay := name == "finish_delay_seconds" && stats == s.Spread("delay_seconds").Stats()
		if stats.Max > 0 && !repeatsDelay {
			return true
		}
	}
	return false
}

var delayHeadings = map[string]string{
	"delay_seconds":        "total delay",
	"finish_delay_seconds": "to finish",
}

// IsDelay reports whether the count of that name is a number of seconds, which is shown as a span.
func IsDelay(name string) bool {
	return delayHeadings[name] != ""
}

// SpreadCell shows one statistic of a scenario's count.
func SpreadCell(s *seeds.Summary, name string, value float64) Cell {
	switch {
	case name == "late" && !s.HasDeadline:
		return NoDeadlineCell
	case IsDelay(name):
		return delayCell(RoughSeconds(int64(value)), !s.AlwaysComplete())
	case value == 0:
		return Plain.Cell("0")
	case value < 0.005:
		return AlarmTone(name).Cell("<0.01")
	}
	return AlarmTone(name).Cell(strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64))
}

// HeldTable gives each migration's missed mornings, and the share of seeds under which each requirement holds.
func HeldTable(migrations []*seeds.Summary) Table {
	requirements := migrations[0].Worst.Migration.Requirements
	table := NewTable(TextColumn("scenario"), FigureColumn("missed, old"), FigureColumn("missed, new"))
	for _, requirement := range requirements {
		table = append(table, FigureColumn(requirement.ID))
	}

	for _, s := range migrations {
		row := []Cell{Strong.Cell(Label(s.Worst)), missedCell(s.MissedOld), missedCell(s.MissedNew)}
		shares := s.HeldShares()
		for _, requirement := range requirements {
			row = append(row, ShareCell(shares[requirement.ID]))
		}
		table.AddRow(row...)
	}
	return table
}

func missedCell(mornings seeds.Spread) Cell {
	stats := mornings.Stats()
	return Plain.Cell(fmt.Sprintf("%.1f, at most %d", stats.Mean, stats.Max))
}
