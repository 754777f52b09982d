package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Run shows one result.
func Run(to io.Writer, r *scenarios.Result) error {
	p, results := newPage(to), []result{r}
	p.line(strong, "%s: %s, seed %d", r.Scenario, span(r), r.Seed)
	p.line(faint, "%s", setup(r))
	p.blank()
	sentence, t := verdict(r)
	p.line(t, "%s", sentence)
	p.blank()
	p.table(tallyColumns(results))
	p.footnotes(results)
	if len(r.Sources) > 0 {
		p.blank()
		p.sources(r.Sources)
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
		p.presentation(r)
		p.blank()
		sentence, t := checkVerdict(r)
		p.line(t, "%s", sentence)
	}
	p.blank()
	p.line(faint, "digest %s", r.Digest)
	return p.flush()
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
	if r.Rows != nil || r.Setup.Method != "period" {
		text += fmt.Sprintf(", method %s, write %s", r.Setup.Method, r.Setup.Write)
	}
	return text + fmt.Sprintf(", a graph of %s and %s", words.Count(r.Graph.Nodes, "node"), words.Count(r.Graph.Edges, "edge"))
}

func (p *page) sources(all []sink.SourceTally) {
	count := func(name string, value func(sink.SourceTally) int64) column {
		return columnOf(name, true, all, func(s sink.SourceTally) cell { return figure(name, value(s)) })
	}
	p.table([]column{
		columnOf("source", false, all, func(s sink.SourceTally) cell { return cell{text: s.Name} }),
		count("missing", func(s sink.SourceTally) int64 { return s.Missing }),
		count("stale", func(s sink.SourceTally) int64 { return s.Stale }),
		count("absent", func(s sink.SourceTally) int64 { return s.Absent }),
		count("delay_seconds", func(s sink.SourceTally) int64 { return s.DelaySeconds }),
	})
}

// maxWaiting is how many periods that wait for ever are named in a table.
const maxWaiting = 12

func (p *page) waiting(r result) {
	waiting := slices.DeleteFunc(slices.Clone(r.Periods), func(period sink.Period) bool { return period.WaitsFor == "" })
	if len(waiting) == 0 {
		return
	}
	p.blank()
	p.line(strong, "%s for ever in %s:", words.Count(len(waiting), "period")+words.Pick(len(waiting), " waits", " wait"), r.Scenario)
	for _, period := range waiting[:min(len(waiting), maxWaiting)] {
		p.line(plain, "  %s: %s", period.Label, period.WaitsFor)
	}
	if len(waiting) > maxWaiting {
		p.line(faint, "  and %s more; --format json lists them all", words.Number(len(waiting)-maxWaiting))
	}
}

func (p *page) presentation(r result) {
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
	p.table(columns)
}

func (p *page) story(r result) {
	zone := zoneOf(r)
	p.line(strong, "The story of %s in %s", r.Explained, r.Scenario)
	last := ""
	for i, line := range r.Story {
		at := line.At.Time().In(zone).Format("2006-01-02 15:04:05 MST")
		if at == last || i == len(r.Story)-1 {
			at = strings.Repeat(" ", len(at))
		} else {
			last = at
		}
		p.WriteString(p.paint(faint, at) + "  " + p.paint(plain, line.Text) + "\n")
	}
}

func zoneOf(r result) *time.Location {
	// The scenario was loaded with this very name.
	zone, _ := time.LoadLocation(r.Setup.Timezone)
	return zone
}
