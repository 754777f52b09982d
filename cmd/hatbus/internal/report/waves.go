package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/survey"
	"github.com/hatbus/hatbus/internal/words"
)

type surveyed = *survey.Package

func withStatus(r *survey.Result, keep func(survey.Status) bool) []surveyed {
	found := slices.DeleteFunc(slices.Clone(r.Packages), func(p surveyed) bool { return !keep(p.Status) })
	slices.SortStableFunc(found, func(a, b surveyed) int { return a.Wave - b.Wave })
	return found
}

func moving(r *survey.Result) []surveyed {
	return withStatus(r, func(s survey.Status) bool { return s == survey.Live })
}

func staying(r *survey.Result) []surveyed {
	return withStatus(r, func(s survey.Status) bool { return s != survey.Live })
}

func countStatus(r *survey.Result, status survey.Status) int {
	return len(withStatus(r, func(s survey.Status) bool { return s == status }))
}

func opaque(r *survey.Result) []surveyed {
	return slices.DeleteFunc(moving(r), func(p surveyed) bool { return len(p.Unknown) == 0 })
}

func wavesVerdict(r *survey.Result) string {
	live := len(moving(r))
	sentence := fmt.Sprintf("%s of %s %s in %s", words.Number(live), words.Count(len(r.Packages), "package"), words.Pick(live, "moves", "move"), words.Count(len(r.Waves), "wave"))
	var rest []string
	for _, status := range survey.Statuses[1:] {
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

func movingColumns(all []surveyed, most int) []column {
	count := func(heading string, of func(surveyed) []string, t tone) column {
		return columnOf(heading, true, all, func(p surveyed) cell {
			if len(of(p)) == 0 {
				return cell{}
			}
			return cell{words.Number(len(of(p))), t}
		})
	}
	return []column{
		columnOf("package", false, all, func(p surveyed) cell { return cell{p.Path, strong} }),
		columnOf("wave", true, all, func(p surveyed) cell { return cell{text: words.Number(p.Wave)} }),
		count("calls", func(p surveyed) []string { return p.Calls }, plain),
		count("unknown", func(p surveyed) []string { return p.Unknown }, wary),
		columnOf("writes", false, all, func(p surveyed) cell { return cell{text: few(p.Writes, most)} }),
		columnOf("reads", false, all, func(p surveyed) cell { return cell{text: few(p.Reads, most)} }),
	}
}

var statusReasons = map[survey.Status]string{
	survey.Empty: "it has no enabled task", survey.Duplicate: "it is a copy of ",
	survey.Unreached: "no entry leads to it", survey.Unread: "nothing that it writes leads to a consumer",
}

func stayingColumns(all []surveyed) []column {
	return []column{
		columnOf("package", false, all, func(p surveyed) cell { return cell{p.Path, strong} }),
		columnOf("status", false, all, func(p surveyed) cell { return cell{text: string(p.Status)} }),
		columnOf("why", false, all, func(p surveyed) cell { return cell{text: statusReasons[p.Status] + p.DuplicateOf} }),
	}
}

const unknownNote = "The waves cannot account for what these do. Check it by hand before you move them."

// Waves shows a survey.
func Waves(to io.Writer, r *survey.Result) error {
	p := newPage(to)
	p.line(strong, "%s", wavesVerdict(r))
	if all := moving(r); len(all) > 0 {
		p.blank()
		p.table(movingColumns(all, 1))
	}
	if all := staying(r); len(all) > 0 {
		p.blank()
		p.table(stayingColumns(all))
	}
	for i, found := range opaque(r) {
		if i == 0 {
			p.blank()
			p.line(wary, "Unknown. %s", unknownNote)
		}
		p.line(plain, "  %s: %s", found.Path, few(found.Unknown, 2))
	}
	p.blank()
	p.line(faint, "--format json has every list whole.")
	return p.flush()
}
