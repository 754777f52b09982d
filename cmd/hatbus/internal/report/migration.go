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

const ModelNote = "Slots and costs are this model's figures, and no measurement of any warehouse."

func IsMigration(r Result) bool { return r.Migration != nil }

// MigrationVerdict opens with the mornings, so that a promise about the new platform does not hide the old one's misses.
func MigrationVerdict(r Result) (string, Tone) {
	m := r.Migration
	sentences := fmt.Sprintf("The stores missed %s on the old platform and %s on the new.",
		words.Count(m.MissedOld, "morning"), words.Number(m.MissedNew))
	if m.StaleNew > 0 {
		sentences += fmt.Sprintf(" On %s, the new one was in time but had stale tables.", words.Count(m.StaleNew, "morning"))
	}

	outcome := fmt.Sprintf("all %d requirements hold", len(m.Requirements))
	t := Good
	if failed := m.Failed(); failed != nil {
		outcome = words.List(failed, "and") + words.Pick(len(failed), " fails", " fail")
		t = Bad
	}
	sentences += fmt.Sprintf(" %s of %s switched, and %s.", words.Number(m.Switched), words.Count(m.Tables, "table"), outcome)
	return sentences + assumptionCaveat(r), t
}

// MixesFigures reports whether a rehearsal has both figures of the user's and assumed ones.
func MixesFigures(r Result) bool {
	return len(r.Setup.Figures.Given) > 0 && len(r.Setup.Figures.Assumed) > 0
}

// assumptionCaveat is a sentence to follow a verdict, with a space before it, or nothing. The old platform's misses
// lead the verdict and hardly depend on the estate's size, so it says when they follow from an assumed figure.
func assumptionCaveat(r Result) string {
	if !MixesFigures(r) {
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

const FictionalNote = "Every figure is assumed: they are those of the built-in estate, a fictional retailer's."

func PassCell(q rehearsal.Requirement) Cell {
	if q.Passed {
		return Cell{"holds", Good}
	}
	return Cell{"FAILS", Bad}
}

var monthMarks = map[string]string{rehearsal.InLegacy: "·", rehearsal.Clean: "○", rehearsal.Differed: "×", rehearsal.InNew: "●"}

// WaveColumns has the month marks only for a terminal.
func WaveColumns(c *rehearsal.Course, marks bool) []Column {
	count := func(heading string, of func(rehearsal.Wave) int64) Column {
		return ColumnOf(heading, true, c.Waves, func(w rehearsal.Wave) Cell { return Cell{Text: words.Number(of(w))} })
	}
	number := 0
	columns := []Column{
		ColumnOf("wave", false, c.Waves, func(rehearsal.Wave) Cell { number++; return Cell{words.Number(number), Strong} }),
		count("tables", func(w rehearsal.Wave) int64 { return int64(w.Tables) }),
	}
	if marks {
		columns = append(columns, ColumnOf("months", false, c.Waves, func(w rehearsal.Wave) (marks Cell) {
			for _, state := range w.Months {
				marks.Text += monthMarks[state]
			}
			return marks
		}))
	}
	for _, cause := range reconcile.AllCauses {
		columns = append(columns, count(string(cause), func(w rehearsal.Wave) int64 { return *w.Causes.Of(cause) }))
	}
	return append(columns, count("renamed", func(w rehearsal.Wave) int64 { return int64(w.Renamed) }), count("dropped", func(w rehearsal.Wave) int64 { return int64(w.Dropped) }))
}

func RequirementColumns(results []Result) []Column {
	count := func(heading string, of func(*rehearsal.Verdict) int) Column {
		return ColumnOf(heading, true, results, func(r Result) Cell { return Cell{Text: words.Number(of(r.Migration))} })
	}
	columns := []Column{
		Names(results), count("missed, old", func(v *rehearsal.Verdict) int { return v.MissedOld }),
		count("missed, new", func(v *rehearsal.Verdict) int { return v.MissedNew }), count("stale, new", func(v *rehearsal.Verdict) int { return v.StaleNew }),
		count("switched", func(v *rehearsal.Verdict) int { return v.Switched }),
	}
	for i, q := range results[0].Migration.Requirements {
		columns = append(columns, ColumnOf(q.ID, false, results, func(r Result) Cell { return PassCell(r.Migration.Requirements[i]) }))
	}
	return columns
}

func SweptMigrations(all []*seeds.Summary) []*seeds.Summary {
	return slices.DeleteFunc(slices.Clone(all), func(s *seeds.Summary) bool { return s.Held == nil })
}

// HeldColumns gives the share of seeds under which each requirement holds.
func HeldColumns(all []*seeds.Summary) []Column {
	missed := func(heading string, of func(*seeds.Summary) seeds.Spread) Column {
		return ColumnOf(heading, true, all, func(s *seeds.Summary) Cell {
			return Cell{Text: fmt.Sprintf("%.1f, at most %d", of(s).Stats().Mean, of(s).Stats().Max)}
		})
	}
	columns := []Column{
		ColumnOf("scenario", false, all, func(s *seeds.Summary) Cell { return Cell{Label(s.Worst), Strong} }),
		missed("missed, old", func(s *seeds.Summary) seeds.Spread { return s.MissedOld }), missed("missed, new", func(s *seeds.Summary) seeds.Spread { return s.MissedNew }),
	}
	for _, q := range all[0].Worst.Migration.Requirements {
		columns = append(columns, ColumnOf(q.ID, true, all, func(s *seeds.Summary) Cell {
			if s.Held[q.ID] == s.Seeds {
				return Cell{"100%", Good}
			}
			return Cell{Percent(s.HeldShares()[q.ID]), Bad}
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
