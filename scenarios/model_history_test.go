package scenarios_test

// The model's replay of a recorded history of daily periods.

import (
	"fmt"
	"slices"
	"time"
)

const modelMarker = "_SUCCESS"

// modelLine is one line of a history. An empty object is a chunk of its own.
type modelLine struct {
	period int
	at     time.Time
	object string
	bytes  int
	// declared is the period's total of chunks, or 0.
	declared int
}

// modelReplay returns the tally of a history under one of the four plain triggers. hindsight says whether the trigger
// had to know the future: which chunk is a period's last.
func modelReplay(
	name string, lines []modelLine, days int, due func(int) time.Time,
) (tally map[string]int64, hindsight bool) {
	// Of two versions at one instant, the smaller is the earlier.
	lines = slices.SortedFunc(slices.Values(lines), func(a, b modelLine) int {
		if a.at.Equal(b.at) {
			return a.bytes - b.bytes
		}
		return a.at.Compare(b.at)
	})
	declares := slices.ContainsFunc(lines, func(l modelLine) bool { return l.declared > 0 })
	marks := slices.ContainsFunc(lines, func(l modelLine) bool { return l.object == modelMarker })

	periods := make([]modelPeriod, days)
	for day := range periods {
		own := slices.DeleteFunc(slices.Clone(lines), func(l modelLine) bool { return l.period != day })
		p := &periods[day]
		p.versions = modelVersions(own)

		switch name {
		case "zaman":
			p.runs = []time.Time{due(day)}
		case "zaman_pencere":
			p.runs = []time.Time{due(day), due(day + 1)}
		case "olay":
			for _, line := range own {
				if line.object != modelMarker {
					p.runs = append(p.runs, line.at)
				}
			}
		case "hazirlik":
			p.runs = p.ready(own, declares, marks)
		}
		p.reads = p.runs
	}

	hindsight = name == "hazirlik" && !declares && !marks
	return modelTally(periods, due), hindsight
}

// modelVersions leaves out the markers and the placeholders among one period's lines.
func modelVersions(lines []modelLine) (versions []modelVersion) {
	for i, line := range lines {
		replaced := slices.ContainsFunc(lines[i+1:], func(l modelLine) bool { return l.object == line.object })
		switch {
		case line.object == "":
			versions = append(versions, modelVersion{at: line.at, chunk: fmt.Sprint("line ", i)})
		case line.object != modelMarker && (line.bytes > 0 || !replaced):
			versions = append(versions, modelVersion{at: line.at, chunk: line.object})
		}
	}
	return versions
}

// ready returns the instant at which the period is complete, or nothing if it never is. It is complete when it has
// the declared chunks. If the history declares none, its marker decides, and with no markers either, its last chunk.
func (p modelPeriod) ready(lines []modelLine, declares, marks bool) []time.Time {
	for _, line := range lines {
		wanted := line.declared
		if !declares && !marks {
			wanted = len(p.visible(modelEndOfTime))
		}

		hasChunks := wanted > 0 && len(p.visible(line.at)) >= wanted
		hasMarker := !declares && line.object == modelMarker
		if hasChunks || hasMarker {
			return []time.Time{line.at}
		}
	}
	return nil
}
