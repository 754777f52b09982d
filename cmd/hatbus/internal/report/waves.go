package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/text/words"
)

type surveyed = *waves.Package

// packagesWhere returns packages in the order of their waves.
func packagesWhere(r *waves.Result, keep func(surveyed) bool) []surveyed {
	found := slices.DeleteFunc(slices.Clone(r.Packages), func(p surveyed) bool { return !keep(p) })
	slices.SortStableFunc(found, func(a, b surveyed) int { return a.Wave - b.Wave })
	return found
}

func moving(r *waves.Result) []surveyed {
	return packagesWhere(r, func(p surveyed) bool { return p.Status == waves.Live })
}

func staying(r *waves.Result) []surveyed {
	return packagesWhere(r, func(p surveyed) bool { return p.Status != waves.Live })
}

func inDoubt(r *waves.Result) []surveyed {
	return packagesWhere(r, func(p surveyed) bool { return p.InDoubt })
}

func opaque(r *waves.Result) []surveyed {
	return packagesWhere(r, func(p surveyed) bool { return p.Status == waves.Live && len(p.Unknown) > 0 })
}

func countStatus(r *waves.Result, status waves.Status) int {
	return len(packagesWhere(r, func(p surveyed) bool { return p.Status == status }))
}

func wavesVerdict(r *waves.Result) string {
	live := len(moving(r))
	sentence := fmt.Sprintf("%s of %s %s in %s", words.Number(live), words.Count(len(r.Packages), "package"),
		words.Pick(live, "moves", "move"), words.Count(len(r.Waves), "wave"))
	if doubted := len(inDoubt(r)); doubted > 0 {
		sentence += ", " + words.Number(doubted) + " of them in doubt"
	}

	var rest []string
	for _, status := range waves.Statuses[1:] {
		if count := countStatus(r, status); count > 0 {
			rest = append(rest, words.Number(count)+words.Pick(count, " is ", " are ")+string(status))
		}
	}
	if rest != nil {
		sentence += "; " + words.List(rest, "and")
	}
	return sentence + "."
}

// few lists the first of some names.
func few(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + words.Number(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}

func packageColumn(all []surveyed) column {
	return columnOf("package", false, all, func(p surveyed) cell { return cell{text: p.Path, tone: strong} })
}

func whyColumn(all []surveyed) column {
	return columnOf("why", false, all, func(p surveyed) cell { return cell{text: p.Why} })
}

func movingColumns(all []surveyed) []column {
	return []column{
		packageColumn(all),
		columnOf("wave", true, all, func(p surveyed) cell { return cell{text: words.Number(p.Wave)} }),
		columnOf("unknown", true, all, func(p surveyed) cell {
			if len(p.Unknown) == 0 {
				return cell{}
			}
			return cell{text: words.Number(len(p.Unknown)), tone: wary}
		}),
		columnOf("writes", false, all, func(p surveyed) cell { return cell{text: few(p.Writes, 1)} }),
		columnOf("reads", false, all, func(p surveyed) cell { return cell{text: few(p.Reads, 1)} }),
	}
}

func stayingColumns(all []surveyed) []column {
	return []column{
		packageColumn(all),
		columnOf("status", false, all, func(p surveyed) cell { return cell{text: string(p.Status)} }),
		whyColumn(all),
	}
}

const (
	unknownNote = "The waves cannot account for what these do. Check it by hand before you move them, " +
		"or describe it with --lineage."
	doubtNote     = "These stay live only because something that hatbus cannot see may need them."
	unwrittenNote = "No live package is known to write these, so each may be a view. " +
		"Name the plain tables with --source, and say what the views read with --lineage."
	hidingNote = "These packages hide what they read. Say what their procedures and scripts read with --lineage."
)

// cycleSentence names a cycle, and the flag that may open it.
func cycleSentence(number int, cycle waves.Cycle) string {
	sentence := fmt.Sprintf("Cycle %d: %s need one another, so they move together in wave %d.",
		number, words.Count(len(cycle.Packages), "package"), cycle.Wave)
	if len(cycle.Tables) == 0 {
		return sentence + " They call one another."
	}

	first := cycle.Tables[0]
	return fmt.Sprintf("%s If %s is only a log or a control table, leave it out with --ignore-table %s",
		sentence, first, words.Shell(first))
}

// mostNames is how many names of a list a terminal shows.
const mostNames = 10

// Waves shows a survey.
func Waves(to io.Writer, r *waves.Result) error {
	p := newPage(to)
	p.line(strong, "%s", wavesVerdict(r))
	if all := moving(r); len(all) > 0 {
		p.blank()
		p.table(movingColumns(all))
	}
	if all := staying(r); len(all) > 0 {
		p.blank()
		p.table(stayingColumns(all))
	}

	p.packageLines(plain, "Calls.", moving(r), func(found surveyed) string { return few(found.Calls, mostNames) })
	for i, cycle := range r.Cycles {
		p.blank()
		p.line(wary, "%s", cycleSentence(i+1, cycle))
		p.names("packages:", cycle.Packages)
		p.names("tables:", cycle.Tables)
	}

	p.packageLines(wary, "In doubt. "+doubtNote, inDoubt(r), func(found surveyed) string { return found.Why })
	p.noteWithNames(hidingNote, r.Hiding)
	p.noteWithNames(unwrittenNote, r.Unwritten)
	p.packageLines(wary, "Unknown. "+unknownNote, opaque(r), func(found surveyed) string { return few(found.Unknown, 2) })

	if len(r.NotChecked) > 0 {
		p.blank()
		p.line(wary, "Not checked.")
	}
	for _, gap := range r.NotChecked {
		p.line(plain, "  %s", gap.What)
		if len(gap.Names) > 0 {
			p.line(faint, "    %s", few(gap.Names, mostNames))
		}
	}

	p.blank()
	p.line(faint, "--report and --format json have every list whole.")
	return p.flush()
}

// packageLines writes a heading, and a line for each package of which there is something to say.
func (p *page) packageLines(t tone, heading string, all []surveyed, say func(surveyed) string) {
	all = slices.DeleteFunc(slices.Clone(all), func(found surveyed) bool { return say(found) == "" })
	if len(all) == 0 {
		return
	}

	p.blank()
	p.line(t, "%s", heading)
	for _, found := range all {
		p.line(plain, "  %s: %s", found.Path, say(found))
	}
}

func (p *page) names(label string, names []string) {
	if len(names) > 0 {
		p.line(plain, "  %s %s", label, few(names, mostNames))
	}
}

func (p *page) noteWithNames(note string, names []string) {
	if len(names) > 0 {
		p.line(plain, "%s", note)
		p.line(plain, "  %s", few(names, mostNames))
	}
}
