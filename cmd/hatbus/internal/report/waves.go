package report

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/text/words"
)

type Surveyed = *waves.Package

// packagesWhere returns packages in the order of their waves.
func packagesWhere(r *waves.Result, keep func(Surveyed) bool) []Surveyed {
	found := slices.DeleteFunc(slices.Clone(r.Packages), func(p Surveyed) bool { return !keep(p) })
	slices.SortStableFunc(found, func(a, b Surveyed) int { return a.Wave - b.Wave })
	return found
}

func Moving(r *waves.Result) []Surveyed {
	return packagesWhere(r, func(p Surveyed) bool { return p.Status == waves.Live })
}

func Staying(r *waves.Result) []Surveyed {
	return packagesWhere(r, func(p Surveyed) bool { return p.Status != waves.Live })
}

func InDoubt(r *waves.Result) []Surveyed {
	return packagesWhere(r, func(p Surveyed) bool { return p.InDoubt })
}

func Opaque(r *waves.Result) []Surveyed {
	return packagesWhere(r, func(p Surveyed) bool { return p.Status == waves.Live && len(p.Unknown) > 0 })
}

func CountStatus(r *waves.Result, status waves.Status) int {
	return len(packagesWhere(r, func(p Surveyed) bool { return p.Status == status }))
}

func WavesVerdict(r *waves.Result) string {
	live := len(Moving(r))
	sentence := fmt.Sprintf("%s of %s %s in %s", words.Number(live), words.Count(len(r.Packages), "package"),
		words.Pick(live, "moves", "move"), words.Count(len(r.Waves), "wave"))
	if doubted := len(InDoubt(r)); doubted > 0 {
		sentence += ", " + words.Number(doubted) + " of them in doubt"
	}

	var rest []string
	for _, status := range waves.Statuses[1:] {
		if count := CountStatus(r, status); count > 0 {
			rest = append(rest, words.Number(count)+words.Pick(count, " is ", " are ")+string(status))
		}
	}
	if rest != nil {
		sentence += "; " + words.List(rest, "and")
	}
	return sentence + "."
}

const (
	UnknownNote = "The waves cannot account for what these do. Check it by hand before you move them, " +
		"or describe it with --lineage."
	DoubtNote     = "These stay live only because something that hatbus cannot see may need them."
	UnwrittenNote = "No live package is known to write these, so each may be a view. " +
		"Name the plain tables with --source, and say what the views read with --lineage."
	HidingNote = "These packages hide what they read. Say what their procedures and scripts read with --lineage."
)

// CycleSentence names a cycle, and the flag that may open it.
func CycleSentence(number int, cycle waves.Cycle) string {
	sentence := fmt.Sprintf("Cycle %d: %s need one another, so they move together in wave %d.",
		number, words.Count(len(cycle.Packages), "package"), cycle.Wave)
	if len(cycle.Tables) == 0 {
		return sentence + " They call one another."
	}

	first := cycle.Tables[0]
	return fmt.Sprintf("%s If %s is only a log or a control table, leave it out with --ignore-table %s",
		sentence, first, words.Shell(first))
}
