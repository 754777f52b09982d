package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/text/words"
)

// The notes that head the lists of a survey.
const (
	UnknownNote = "The waves cannot account for what these do. Check it by hand before you move them, " +
		"or describe it with --lineage."
	DoubtNote     = "These stay live only because something that hatbus cannot see may need them."
	UnwrittenNote = "No live package is known to write these, so each may be a view. " +
		"Name the plain tables with --source, and say what the views read with --lineage."
	HidingNote = "These packages hide what they read. Say what their procedures and scripts read with --lineage."
)

// packagesWhere returns the packages that pass a test, in the order of their waves.
func packagesWhere(r *waves.Result, keep func(*waves.Package) bool) []*waves.Package {
	packages := Filter(r.Packages, keep)
	slices.SortStableFunc(packages, func(a, b *waves.Package) int { return cmp.Compare(a.Wave, b.Wave) })
	return packages
}

// MovingPackages returns the live packages, in the order of their waves.
func MovingPackages(r *waves.Result) []*waves.Package {
	return packagesWhere(r, func(p *waves.Package) bool { return p.Status == waves.Live })
}

// StayingPackages returns the packages that need not move.
func StayingPackages(r *waves.Result) []*waves.Package {
	return packagesWhere(r, func(p *waves.Package) bool { return p.Status != waves.Live })
}

// DoubtedPackages returns the packages that are live only because something unseen may need them.
func DoubtedPackages(r *waves.Result) []*waves.Package {
	return packagesWhere(r, func(p *waves.Package) bool { return p.InDoubt })
}

// OpaquePackages returns the live packages that do something unknown.
func OpaquePackages(r *waves.Result) []*waves.Package {
	return Filter(MovingPackages(r), IsOpaque)
}

// IsOpaque reports whether a package does something that the survey could not read.
func IsOpaque(p *waves.Package) bool {
	return len(p.Unknown) > 0
}

// CountPackages counts the packages of one status.
func CountPackages(r *waves.Result, status waves.Status) int {
	return len(Filter(r.Packages, func(p *waves.Package) bool { return p.Status == status }))
}

// WavesVerdict says how many packages move, and why the others do not.
func WavesVerdict(r *waves.Result) string {
	live := CountPackages(r, waves.Live)
	sentence := fmt.Sprintf("%s of %s %s in %s", words.Number(live), words.Count(len(r.Packages), "package"),
		words.Pick(live, "moves", "move"), words.Count(len(r.Waves), "wave"))
	if doubted := len(DoubtedPackages(r)); doubted > 0 {
		sentence += ", " + words.Number(doubted) + " of them in doubt"
	}

	var others []string
	for _, status := range waves.Statuses {
		count := CountPackages(r, status)
		if status != waves.Live && count > 0 {
			others = append(others, words.Number(count)+words.Pick(count, " is ", " are ")+string(status))
		}
	}
	if len(others) > 0 {
		sentence += "; " + words.List(others, "and")
	}
	return sentence + "."
}

// CycleSentence names a cycle, and the flag that may break it.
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
