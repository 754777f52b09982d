package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Run shows one result.
func Run(to io.Writer, r *scenarios.Result) error {
	p := newPage(to)
	p.line(strong, "%s: %s, seed %d", r.Scenario, span(r), r.Seed)
	p.line(faint, "%s", setup(r))
	p.blank()
	sentence, t := verdict(r)
	p.line(t, "%s", sentence)
	p.blank()
	if isMigration(r) {
		p.migration(r)
	} else {
		p.pipeline(r)
	}
	if r.Story != nil && isMigration(r) {
		p.blank()
		p.story(r)
	}
	p.blank()
	p.line(faint, "digest %s", r.Digest)
	return p.flush()
}

// pipeline shows the body of one result.
func (p *page) pipeline(r result) {
	results := []result{r}
	p.table(tallyColumns(results))
	p.footnotes(results)
	if len(r.Sources) > 0 {
		p.blank()
		p.table(sourceColumns(r.Sources))
	}
	p.blank()
	if r.Story != nil {
		p.story(r)
	} else {
		p.timeline(r)
		p.waiting(r)
	}
	if r.Rows != nil {
		p.blank()
		p.table(append([]column{{"rows", false, []cell{{}}}}, rowColumns(results)...))
		p.blank()
		p.table(presentationColumns(r))
		p.blank()
		sentence, t := checkVerdict(r)
		p.line(t, "%s", sentence)
	}
}

func span(r result) string {
	text := fmt.Sprintf("%s, %s to %s", words.Count(len(r.Periods), r.Setup.Every), r.Periods[0].Label, r.Periods[len(r.Periods)-1].Label)
	if r.Setup.Timezone != "UTC" {
		text += " in " + r.Setup.Timezone
	}
	return text
}

func setup(r result) string {
	text := words.Pick(len(r.Setup.Triggers), "trigger ", "triggers ") + words.List(r.Setup.Triggers, "and")
	if isMigration(r) {
		return text
	}
	if r.Rows != nil || r.Setup.Method != "period" {
		text += fmt.Sprintf(", method %s, write %s", r.Setup.Method, r.Setup.Write)
	}
	return text + fmt.Sprintf(", a graph of %s and %s", words.Count(r.Graph.Nodes, "node"), words.Count(r.Graph.Edges, "edge"))
}

func sourceColumns(all []sink.SourceTally) []column {
	count := func(name string, value func(sink.SourceTally) int64) column {
		return columnOf(name, true, all, func(s sink.SourceTally) cell { return figure(name, value(s)) })
	}
	return []column{
		columnOf("source", false, all, func(s sink.SourceTally) cell { return cell{text: s.Name} }),
		count("missing", func(s sink.SourceTally) int64 { return s.Missing }),
		count("stale", func(s sink.SourceTally) int64 { return s.Stale }),
		count("absent", func(s sink.SourceTally) int64 { return s.Absent }),
		count("delay_seconds", func(s sink.SourceTally) int64 { return s.DelaySeconds }),
	}
}

// maxWaiting is how many periods that wait for ever are named in a table.
const maxWaiting = 12

// waitingPeriods returns the first periods that wait for ever, with a title for them and a line on the rest, if there are more.
func waitingPeriods(r result) (title string, first []sink.Period, rest string) {
	all := slices.DeleteFunc(slices.Clone(r.Periods), func(period sink.Period) bool { return period.WaitsFor == "" })
	if len(all) > maxWaiting {
		rest = fmt.Sprintf("and %s more; --format json lists them all", words.Number(len(all)-maxWaiting))
	}
	title = words.Count(len(all), "period") + words.Pick(len(all), " waits", " wait") + " for ever in " + r.Scenario
	return title, all[:min(len(all), maxWaiting)], rest
}

func (p *page) waiting(r result) {
	title, first, rest := waitingPeriods(r)
	if len(first) == 0 {
		return
	}
	p.blank()
	p.line(strong, "%s:", title)
	for _, period := range first {
		p.line(plain, "  %s: %s", period.Label, period.WaitsFor)
	}
	if rest != "" {
		p.line(faint, "  %s", rest)
	}
}

func presentationColumns(r result) []column {
	regions := slices.SortedFunc(maps.Keys(r.Deviation), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Presentation[b]-r.Deviation[b], r.Presentation[a]-r.Deviation[a]), cmp.Compare(a, b))
	})
	columns := []column{{"m³ a " + r.Setup.Every, false, []cell{{text: "as reported"}, {text: "off by"}}}}
	for _, region := range regions {
		off := cell{text: "0"}
		if r.Deviation[region] != 0 {
			off = cell{fmt.Sprintf("%+.2f", r.Deviation[region]), bad}
		}
		columns = append(columns, column{region, true, []cell{{text: fmt.Sprintf("%.2f", r.Presentation[region])}, off}})
	}
	return columns
}

func (p *page) story(r result) {
	p.line(strong, "%s", storyTitle(r))
	room := 0
	for i, at := range storyTimes(r) {
		room = cmp.Or(len(at), room)
		p.WriteString(p.paint(faint, fmt.Sprintf("%*s", room, at)) + "  " + p.paint(plain, r.Story[i].Text) + "\n")
	}
}

func storyTitle(r result) string { return "The story of " + r.Explained + " in " + r.Scenario }

// storyTimes gives each line of the story its time. That is empty where it repeats, and for the last line, which sums up.
func storyTimes(r result) []string {
	zone, times, last := zoneOf(r), make([]string, len(r.Story)), ""
	for i, line := range r.Story {
		if at := line.At.Time().In(zone).Format("2006-01-02 15:04:05 MST"); at != last && i < len(r.Story)-1 {
			times[i], last = at, at
		}
	}
	return times
}

func zoneOf(r result) *time.Location {
	// The scenario was loaded with this very name.
	zone, _ := time.LoadLocation(r.Setup.Timezone)
	return zone
}
