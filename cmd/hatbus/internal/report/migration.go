package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/migration"
	"github.com/hatbus/hatbus/internal/reconcile"
	"github.com/hatbus/hatbus/internal/words"
)

const modelNote = "Slots and costs are this model's figures, and no measurement of any warehouse."

func isMigration(r result) bool { return r.Migration != nil }

// migrationVerdict opens with the mornings, so that a promise about the new platform does not hide the old one's misses.
func migrationVerdict(r result) (string, tone) {
	m := r.Migration
	mornings := fmt.Sprintf("The stores missed %s on the old platform and %s on the new.", words.Count(m.MissedOld, "morning"), words.Number(m.MissedNew))
	if m.StaleNew > 0 {
		mornings += fmt.Sprintf(" On %s, the new one was in time but had stale tables.", words.Count(m.StaleNew, "morning"))
	}
	moved := fmt.Sprintf("%s of %s switched", words.Number(m.Switched), words.Count(m.Tables, "table"))
	if failed := m.Failed(); failed != nil {
		return fmt.Sprintf("%s %s, and %s %s.", mornings, moved, words.List(failed, "and"), words.Pick(len(failed), "fails", "fail")), bad
	}
	return fmt.Sprintf("%s %s, and all %d requirements hold.", mornings, moved, len(m.Requirements)), good
}

func passCell(q migration.Requirement) cell {
	if q.Passed {
		return cell{"holds", good}
	}
	return cell{"FAILS", bad}
}

var monthMarks = map[string]string{migration.InLegacy: "·", migration.Clean: "○", migration.Differed: "×", migration.InNew: "●"}

// waveColumns has the month marks only for a terminal.
func waveColumns(c *migration.Course, marks bool) []column {
	count := func(heading string, of func(migration.Wave) int64) column {
		return columnOf(heading, true, c.Waves, func(w migration.Wave) cell { return cell{text: words.Number(of(w))} })
	}
	number := 0
	columns := []column{
		columnOf("wave", false, c.Waves, func(migration.Wave) cell { number++; return cell{words.Number(number), strong} }),
		count("tables", func(w migration.Wave) int64 { return int64(w.Tables) }),
	}
	if marks {
		columns = append(columns, columnOf("months", false, c.Waves, func(w migration.Wave) (marks cell) {
			for _, state := range w.Months {
				marks.text += monthMarks[state]
			}
			return marks
		}))
	}
	for _, cause := range reconcile.AllCauses {
		columns = append(columns, count(string(cause), func(w migration.Wave) int64 { return *w.Causes.Of(cause) }))
	}
	return append(columns, count("renamed", func(w migration.Wave) int64 { return int64(w.Renamed) }), count("dropped", func(w migration.Wave) int64 { return int64(w.Dropped) }))
}

// migration shows the body of one rehearsal.
func (p *page) migration(r result) {
	for _, q := range r.Migration.Requirements {
		verdict := passCell(q)
		p.line(verdict.tone, "%s %s: %s", q.ID, verdict.text, q.Promise)
		p.line(faint, "   %s", q.Evidence)
	}
	p.blank()
	p.table(waveColumns(r.Course, true))
	p.line(faint, "· old platform only   ○ clean dual-run   × a difference   ● switched. Causes count sampled rows.")
	p.line(faint, "%s", modelNote)
}

func requirementColumns(results []result) []column {
	count := func(heading string, of func(*migration.Verdict) int) column {
		return columnOf(heading, true, results, func(r result) cell { return cell{text: words.Number(of(r.Migration))} })
	}
	columns := []column{
		names(results), count("missed, old", func(v *migration.Verdict) int { return v.MissedOld }),
		count("missed, new", func(v *migration.Verdict) int { return v.MissedNew }), count("stale, new", func(v *migration.Verdict) int { return v.StaleNew }),
		count("switched", func(v *migration.Verdict) int { return v.Switched }),
	}
	for i, q := range results[0].Migration.Requirements {
		columns = append(columns, columnOf(q.ID, false, results, func(r result) cell { return passCell(r.Migration.Requirements[i]) }))
	}
	return columns
}

// migrations sets rehearsals side by side, with the evidence of what fails.
func (p *page) migrations(results []result) {
	p.table(requirementColumns(results))
	p.blank()
	for _, r := range results {
		sentence, t := migrationVerdict(r)
		p.line(strong, "%s", label(r))
		p.line(t, "  %s", sentence)
		for _, q := range r.Migration.Requirements {
			if !q.Passed {
				p.line(plain, "  %s: %s", q.ID, q.Evidence)
			}
		}
	}
}

func sweptMigrations(all []*seeds.Summary) []*seeds.Summary {
	return slices.DeleteFunc(slices.Clone(all), func(s *seeds.Summary) bool { return s.Held == nil })
}

// heldColumns gives the share of seeds under which each requirement holds.
func heldColumns(all []*seeds.Summary) []column {
	missed := func(heading string, of func(*seeds.Summary) seeds.Spread) column {
		return columnOf(heading, true, all, func(s *seeds.Summary) cell {
			return cell{text: fmt.Sprintf("%.1f, at most %d", of(s).Stats().Mean, of(s).Stats().Max)}
		})
	}
	columns := []column{
		columnOf("scenario", false, all, func(s *seeds.Summary) cell { return cell{label(s.Worst), strong} }),
		missed("missed, old", func(s *seeds.Summary) seeds.Spread { return s.MissedOld }), missed("missed, new", func(s *seeds.Summary) seeds.Spread { return s.MissedNew }),
	}
	for _, q := range all[0].Worst.Migration.Requirements {
		columns = append(columns, columnOf(q.ID, true, all, func(s *seeds.Summary) cell {
			if s.Held[q.ID] == s.Seeds {
				return cell{"100%", good}
			}
			return cell{percent(s.HeldShares()[q.ID]), bad}
		}))
	}
	return columns
}

func heldVerdict(all []*seeds.Summary) string {
	var sentences []string
	for _, s := range all {
		sentences = append(sentences, fmt.Sprintf("With %s the stores miss %.1f mornings on the old platform and %.1f on the new, on average.",
			s.Worst.Scenario, s.MissedOld.Stats().Mean, s.MissedNew.Stats().Mean))
		var failing []string
		for _, q := range s.Worst.Migration.Requirements {
			if s.Held[q.ID] < s.Seeds {
				failing = append(failing, q.ID+" under "+words.Number(s.Seeds-s.Held[q.ID]))
			}
		}
		if failing == nil {
			sentences = append(sentences, fmt.Sprintf("It keeps every promise under each of %s.", words.Count(s.Seeds, "seed")))
		} else {
			sentences = append(sentences, fmt.Sprintf("It fails %s of %s.", words.List(failing, "and"), words.Count(s.Seeds, "seed")))
		}
	}
	return strings.Join(sentences, " ")
}
