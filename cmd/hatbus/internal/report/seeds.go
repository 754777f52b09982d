package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// SeedsJSON writes each scenario's spread.
func SeedsJSON(to io.Writer, all []*seeds.Summary) error {
	type entry struct {
		Scenario      string                 `json:"scenario"`
		Hindsight     bool                   `json:"hindsight"`
		Best          bool                   `json:"best"`
		Seed          int64                  `json:"seed"`
		Seeds         int                    `json:"seeds"`
		CompleteShare float64                `json:"complete_share"`
		WorstSeed     int64                  `json:"worst_seed"`
		WorstDigest   string                 `json:"worst_digest"`
		Replay        string                 `json:"replay"`
		Tally         map[string]seeds.Stats `json:"tally"`
		Requirements  map[string]float64     `json:"requirements,omitempty"`
	}

	best := bestScenarios(all)
	entries := make([]entry, len(all))
	for i, s := range all {
		entries[i] = entry{
			Scenario: s.Worst.Scenario, Hindsight: s.Worst.Hindsight, Best: slices.Contains(best, s),
			Seed: s.FirstSeed, Seeds: s.Seeds, CompleteShare: s.CompleteShare(),
			WorstSeed: s.WorstSeed, WorstDigest: s.Worst.Digest, Replay: s.Replay,
			Tally: map[string]seeds.Stats{}, Requirements: s.HeldShares(),
		}
		for _, spread := range s.Spreads {
			entries[i].Tally[spread.Name] = spread.Stats()
		}
	}
	return JSON(to, map[string]any{"results": entries, "tie": len(best) > 1})
}

// Seeds shows each scenario's spread.
func Seeds(to io.Writer, all []*seeds.Summary) error {
	p := newPage(to)
	p.line(strong, "%s", seedsSubject(all))
	p.blank()
	p.line(plain, "%s", seedsVerdict(all))
	p.blank()
	migrations := sweptMigrations(all)
	if len(migrations) > 0 {
		p.table(heldColumns(migrations))
		p.blank()
	}
	if pipelines := sweptPipelines(all); len(pipelines) > 0 {
		p.table(completeColumns(pipelines))
		p.blank()
		p.table(spreadColumns(pipelines))
		p.footnotes(worstResults(pipelines))
		p.blank()
	}
	p.line(strong, "To replay the worst seed of each over the bus:")
	for _, s := range all {
		p.WriteString("  " + p.paint(plain, s.Replay) + "\n")
	}
	return p.flush()
}

// seedsSubject names the seeds, and the periods if all the scenarios have the same.
func seedsSubject(all []*seeds.Summary) string {
	subject := fmt.Sprintf("%s from %d", words.Count(all[0].Seeds, "seed"), all[0].FirstSeed)
	if len(groupsOf(worstResults(all), span)) == 1 {
		subject += ", each over " + span(all[0].Worst)
	}
	return subject
}

// sweptPipelines returns the scenarios that are no migrations.
func sweptPipelines(all []*seeds.Summary) []*seeds.Summary {
	return slices.DeleteFunc(slices.Clone(all), func(s *seeds.Summary) bool { return isMigration(s.Worst) })
}

func worstResults(all []*seeds.Summary) []result {
	worst := make([]result, len(all))
	for i, s := range all {
		worst[i] = s.Worst
	}
	return worst
}

// percent never rounds a share to all or to none.
func percent(share float64) string {
	rounded := math.Round(share*1000) / 10
	switch {
	case rounded == 100 && share < 1:
		return ">99.9%"
	case rounded == 0 && share > 0:
		return "<0.1%"
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

func completeColumns(all []*seeds.Summary) []column {
	return []column{
		columnOf("scenario", false, all, func(s *seeds.Summary) cell { return cell{label(s.Worst), strong} }),
		columnOf("seeds with nothing missing", true, all, func(s *seeds.Summary) cell {
			if s.Complete == s.Seeds {
				return cell{"100%", good}
			}
			return cell{percent(s.CompleteShare()), bad}
		}),
		columnOf("95% sure of", true, all, func(s *seeds.Summary) cell {
			low, high := s.CompleteBounds()
			return cell{text: percent(low) + " to " + percent(high)}
		}),
		columnOf("worst seed", true, all, func(s *seeds.Summary) cell { return cell{text: strconv.FormatInt(s.WorstSeed, 10)} }),
	}
}

// spreadColumns gives each scenario four lines, and leaves out the counts that are zero throughout.
func spreadColumns(all []*seeds.Summary) []column {
	columns := []column{{heading: "scenario"}, {}}
	for _, s := range all {
		columns[0].cells = append(columns[0].cells, cell{label(s.Worst), strong}, cell{}, cell{}, cell{})
		columns[1].cells = append(columns[1].cells, cell{"mean", faint}, cell{"p50", faint}, cell{"p95", faint}, cell{"max", faint})
	}
	for _, spread := range all[0].Spreads {
		name := spread.Name
		if name == "periods" || name != "missing" && !slices.ContainsFunc(all, func(s *seeds.Summary) bool {
			stats := s.Spread(name).Stats()
			return stats.Max > 0 && (name != "finish_delay_seconds" || stats != s.Spread("delay_seconds").Stats())
		}) {
			continue
		}
		c := column{heading: cmp.Or(spanHeadings[name], name), figures: true}
		for _, s := range all {
			stats := s.Spread(name).Stats()
			for _, value := range []float64{stats.Mean, float64(stats.P50), float64(stats.P95), float64(stats.Max)} {
				c.cells = append(c.cells, spreadCell(name, value, s.Complete < s.Seeds))
			}
		}
		columns = append(columns, c)
	}
	return columns
}

// spanHeadings names the counts of seconds, which are shown as spans.
var spanHeadings = map[string]string{"delay_seconds": "total delay ", "finish_delay_seconds": "to finish "}

func spreadCell(name string, value float64, misses bool) cell {
	switch delay := (calendar.Span(value) * calendar.Second).Rough().String(); {
	case spanHeadings[name] != "" && misses:
		return cell{delay + "*", bad}
	case spanHeadings[name] != "":
		return cell{text: delay + " "}
	case value == 0:
		return cell{text: "0"}
	case value < 0.005:
		return cell{"<0.01", alarms[name]}
	}
	return cell{strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64), alarms[name]}
}
