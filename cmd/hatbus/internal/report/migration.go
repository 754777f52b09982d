package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

const modelNote = "Slots and costs are this model's figures, and no measurement of any warehouse."

func isMigration(r result) bool { return r.Migration != nil }

// migrationVerdict opens with the mornings, so that a promise about the new platform does not hide the old one's misses.
func migrationVerdict(r result) (string, tone) {
	m := r.Migration
	sentences := fmt.Sprintf("The stores missed %s on the old platform and %s on the new.",
		words.Count(m.MissedOld, "morning"), words.Number(m.MissedNew))
	if m.StaleNew > 0 {
		sentences += fmt.Sprintf(" On %s, the new one was in time but had stale tables.", words.Count(m.StaleNew, "morning"))
	}

	outcome := fmt.Sprintf("all %d requirements hold", len(m.Requirements))
	t := good
	if failed := m.Failed(); failed != nil {
		outcome = words.List(failed, "and") + words.Pick(len(failed), " fails", " fail")
		t = bad
	}
	sentences += fmt.Sprintf(" %s of %s switched, and %s.", words.Number(m.Switched), words.Count(m.Tables, "table"), outcome)
	return sentences + assumptionCaveat(r), t
}

// mixesFigures reports whether a rehearsal has both figures of the user's and assumed ones.
func mixesFigures(r result) bool {
	return len(r.Setup.Figures.Given) > 0 && len(r.Setup.Figures.Assumed) > 0
}

// assumptionCaveat is a sentence to follow a verdict, with a space before it, or nothing. The old platform's misses
// lead the verdict and hardly depend on the estate's size, so it says when they follow from an assumed figure.
func assumptionCaveat(r result) string {
	if !mixesFigures(r) {
		return ""
	}

	assumed := r.Setup.Figures.Assumed
	caveat := " This rests on " + words.Count(len(assumed), "assumed figure")
	isOldDuration := func(f scenarios.Figure) bool { return strings.HasPrefix(f.Key, "migration.old.duration") }
	if slices.ContainsFunc(assumed, isOldDuration) {
		caveat += ", among them the old batch's duration, which decides the mornings that it misses"
	}
	return caveat + "."
}

const fictionalNote = "Every figure is assumed: they are those of the built-in estate, a fictional retailer's."

// assumptions lists the figures that the user did not give.
func (p *page) assumptions(r result) {
	figures := r.Setup.Figures
	if len(figures.Given) == 0 {
		p.line(faint, "%s", fictionalNote)
		return
	}
	if len(figures.Assumed) == 0 {
		return
	}

	// A line ends between two figures, and not inside one.
	p.line(wary, "Assumed for %s, since they were not given:", label(r))
	line := ""
	for _, figure := range figures.Assumed {
		item := "  " + strings.TrimPrefix(figure.Key, "migration.") + "=" + figure.Value
		if line != "" && len(line+item) > width {
			p.line(plain, "%s", line)
			line = ""
		}
		line += item
	}
	p.line(plain, "%s", line)
}

func passCell(q rehearsal.Requirement) cell {
	if q.Passed {
		return cell{"holds", good}
	}
	return cell{"FAILS", bad}
}

var monthMarks = map[string]string{rehearsal.InLegacy: "·", rehearsal.Clean: "○", rehearsal.Differed: "×", rehearsal.InNew: "●"}

// waveColumns has the month marks only for a terminal.
func waveColumns(c *rehearsal.Course, marks bool) []column {
	count := func(heading string, of func(rehearsal.Wave) int64) column {
		return columnOf(heading, true, c.Waves, func(w rehearsal.Wave) cell { return cell{text: words.Number(of(w))} })
	}
	number := 0
	columns := []column{
		columnOf("wave", false, c.Waves, func(rehearsal.Wave) cell { number++; return cell{words.Number(number), strong} }),
		count("tables", func(w rehearsal.Wave) int64 { return int64(w.Tables) }),
	}
	if marks {
		columns = append(columns, columnOf("months", false, c.Waves, func(w rehearsal.Wave) (marks cell) {
			for _, state := range w.Months {
				marks.text += monthMarks[state]
			}
			return marks
		}))
	}
	for _, cause := range reconcile.AllCauses {
		columns = append(columns, count(string(cause), func(w rehearsal.Wave) int64 { return *w.Causes.Of(cause) }))
	}
	return append(columns, count("renamed", func(w rehearsal.Wave) int64 { return int64(w.Renamed) }), count("dropped", func(w rehearsal.Wave) int64 { return int64(w.Dropped) }))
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
	p.blank()
	p.assumptions(r)
}

func requirementColumns(results []result) []column {
	count := func(heading string, of func(*rehearsal.Verdict) int) column {
		return columnOf(heading, true, results, func(r result) cell { return cell{text: words.Number(of(r.Migration))} })
	}
	columns := []column{
		names(results), count("missed, old", func(v *rehearsal.Verdict) int { return v.MissedOld }),
		count("missed, new", func(v *rehearsal.Verdict) int { return v.MissedNew }), count("stale, new", func(v *rehearsal.Verdict) int { return v.StaleNew }),
		count("switched", func(v *rehearsal.Verdict) int { return v.Switched }),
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

	// Scenarios that assume the same, as under several triggers, share one list.
	var listed [][]scenarios.Figure
	for _, r := range results {
		isListed := func(figures []scenarios.Figure) bool { return slices.Equal(figures, r.Setup.Figures.Assumed) }
		if mixesFigures(r) && !slices.ContainsFunc(listed, isListed) {
			listed = append(listed, r.Setup.Figures.Assumed)
			p.blank()
			p.assumptions(r)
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
		sentences[len(sentences)-1] += assumptionCaveat(s.Worst)
	}
	return strings.Join(sentences, " ")
}
