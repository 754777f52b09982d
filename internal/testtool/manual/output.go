package manual

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// gap stands for output that a page leaves out.
const gap = "…"

// Shows reports whether the page shows this output for the step.
func (s *Step) Shows(output string) bool {
	var pattern strings.Builder
	for _, line := range s.Shown {
		if line == gap {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(linePattern(line) + `\n`)
		}
	}

	var text strings.Builder
	for _, line := range outputLines(output) {
		text.WriteString(line + "\n")
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(text.String())
}

// Update makes the step show this output. It keeps the gaps: each stretch of lines between them is replaced by the
// part of the output that begins and ends most like it.
func (s *Step) Update(output string) {
	if s.Shows(output) {
		return
	}

	rest := outputLines(output)
	stretches := splitAtGaps(s.Shown)
	var updated []string
	for i, stretch := range stretches {
		afterGap := i > 0
		beforeGap := i < len(stretches)-1
		if afterGap {
			updated = append(updated, gap)
		}
		if len(rest) == 0 || len(stretch) == 0 && len(stretches) > 1 {
			continue
		}

		if afterGap {
			rest = rest[closest(rest, stretch[0]):]
		}
		length := len(rest)
		if beforeGap {
			length = closest(rest, stretch[len(stretch)-1]) + 1
		}
		updated = append(updated, keepPatterns(rest[:length], stretch)...)
		rest = rest[length:]
	}
	s.Shown = slices.CompactFunc(updated, func(a, b string) bool { return a == gap && b == gap })
}

// splitAtGaps returns the stretches of lines before, between and after the gaps. Some of them may be empty.
func splitAtGaps(shown []string) [][]string {
	var stretches [][]string
	var stretch []string
	for _, line := range shown {
		if line == gap {
			stretches = append(stretches, stretch)
			stretch = nil
		} else {
			stretch = append(stretch, line)
		}
	}
	return append(stretches, stretch)
}

// closest returns the index of the first line that matches a shown one, or else of the line that is most like it.
func closest(lines []string, shown string) int {
	match := slices.IndexFunc(lines, func(line string) bool { return lineMatches(shown, line) })
	if match >= 0 {
		return match
	}

	distances := make([]int, len(lines))
	for i, line := range lines {
		distances[i] = levenshtein.ComputeDistance(shown, line)
	}
	return slices.Index(distances, slices.Min(distances))
}

// keepPatterns returns the lines, each spelled as the page has it if a shown line still matches it.
func keepPatterns(lines, shown []string) []string {
	kept := slices.Clone(lines)
	for i, line := range lines {
		match := slices.IndexFunc(shown, func(pattern string) bool { return lineMatches(pattern, line) })
		if match >= 0 {
			kept[i] = shown[match]
		}
	}
	return kept
}

func lineMatches(shown, line string) bool {
	return regexp.MustCompile("^" + linePattern(shown) + "$").MatchString(line)
}

func linePattern(shown string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(shown), gap, ".*")
}

// outputLines splits output into lines, without the spaces at their ends and the blank lines at its end.
func outputLines(output string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(output, " \n")) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}
