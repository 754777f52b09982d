package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/live/folder"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

const (
	attemptsPerPage = 20
	objectsPerPage  = 20
	// recordsPerPage is how many records of the journal one page of the story tells of, and linesPerPage bounds its
	// lines, since one record may have thousands.
	recordsPerPage = 60
	linesPerPage   = 200
)

type periodView struct {
	*visit
	*live.Period
	Chart web.Block
	// Task is the one that the attempts are narrowed to, or empty.
	Task     string
	AllTasks string

	Rows   []attemptRow
	Pager  pager
	Chosen *attemptView

	Story      []live.Line
	StoryPager pager
	MoreLines  int
}

type attemptRow struct {
	*live.Running
	Link     string
	Run      string
	Result   web.Words
	Took     string
	IsChosen bool
}

type attemptView struct {
	attemptRow
	// Log is the route of its log.
	Log string
	// Reads is empty if its task reads no source.
	Reads   string
	Objects []objectRow
	Pager   pager
}

type objectRow struct {
	live.Input
	Fate web.Words
}

func (*Page) period(v *visit) (*screen, error) {
	period, err := v.Driver.Period(v.PathValue("period"))
	if err != nil {
		return nil, err
	}

	data := &periodView{visit: v, Period: period, Task: v.FormValue("task"), AllTasks: v.Link("periods", period.Label)}
	if len(period.Arrivals)+len(period.Attempts) > 0 {
		data.Chart = html.PeriodChart(period)
	}
	data.addAttempts()
	data.addStory()

	return &screen{
		template: "period",
		data:     data,
		Title:    v.Name + " " + period.Label,
		Tab:      "periods",
		Crumb:    period.Label,
		Verdict:  verdictOn(period),
	}, nil
}

func verdictOn(period *live.Period) web.Words {
	mark := marks[period.Standing]
	text := map[live.Standing]string{
		live.Absent:       "has no data",
		live.Prior:        "was there at the first start, and is taken as done",
		live.Skipped:      "was skipped",
		live.Empty:        "has run on no data",
		live.Whole:        "is whole",
		live.PastDeadline: "is whole, but has missed a deadline",
		live.Stale:        "is stale",
		live.Partial:      "has run on a part of its data",
		live.Early:        "is not due yet",
		live.Missing:      "is missing",
		live.Queued:       "is waiting",
		live.Broken:       "has a task that failed or was cancelled",
		live.Working:      "is running",
	}[period.Standing]

	switch {
	case period.State == sink.Absent && period.Standing == live.Absent && period.DueAt > period.AsOf:
		text = "has no data yet, and is not due"
	case period.Standing == live.Absent || period.Standing == live.Empty:
	case period.WaitsFor != "":
		text += ": " + period.WaitsFor
	}
	if len(period.Alerts) > 0 {
		mark.Tone = web.Bad
	}
	return mark.Tone.Words(period.Label + " " + sentence(text))
}

// addAttempts lists the newest first. Unless one is asked for, it chooses one that runs or has failed, or else one that
// has read a source.
func (p *periodView) addAttempts() {
	var rows []attemptRow
	for i := range slices.Backward(p.Attempts) {
		if a := &p.Attempts[i]; p.Task == "" || a.Task == p.Task {
			rows = append(rows, p.rowOf(a))
		}
	}
	if len(rows) == 0 {
		return
	}

	chosen := slices.IndexFunc(rows, func(r attemptRow) bool { return fmt.Sprint(r.ID) == p.FormValue("attempt") })
	if chosen < 0 && p.Standing >= live.Broken {
		chosen = slices.IndexFunc(rows, func(r attemptRow) bool { return r.Outcome != live.Success })
	}
	if chosen < 0 {
		chosen = max(slices.IndexFunc(rows, p.readsSource), 0)
	}
	rows[chosen].IsChosen = true

	p.Chosen = p.viewOf(rows[chosen])
	p.Rows, p.Pager = pageOf(p.visit, "page", rows, attemptsPerPage, "attempt")
}

func (p *periodView) readsSource(row attemptRow) bool {
	reads := func(task plan.Task) bool { return task.Name == row.Task && len(task.Sources) > 0 }
	return slices.ContainsFunc(p.Definition.Plan.Tasks, reads)
}

func (p *periodView) rowOf(a *live.Running) attemptRow {
	row := attemptRow{
		Running: a,
		Link:    p.changing("attempt", strconv.FormatUint(a.ID, 10)) + "#attempt",
		Run:     "by itself",
		Result:  web.Bad.Words(strings.TrimPrefix(strings.TrimPrefix(a.Describe(), "has "), "was ")),
	}
	if a.Run > 0 {
		row.Run = strconv.Itoa(a.Run)
	}

	switch {
	case a.Outcome == "" && a.Worker == "":
		row.Result = web.Accent.Words("waits for a worker")
	case a.Outcome == "":
		row.Result = web.Accent.Words("running")
	case a.Outcome == live.Success:
		row.Result.Tone = web.Good
	}
	if a.EndedAt != calendar.Never {
		row.Took = a.EndedAt.Sub(a.StartedAt).Rough().String()
	}
	return row
}

// viewOf sets what an attempt has read beside all that the period has by now.
func (p *periodView) viewOf(row attemptRow) *attemptView {
	view := &attemptView{
		attemptRow: row,
		Log:        folder.Route(p.Name, "periods", p.Label, "attempts", strconv.FormatUint(row.ID, 10), "log"),
	}

	sources, read := p.Driver.ReadBy(row.Running, p.Label)
	if len(sources) == 0 {
		return view
	}

	type key struct{ source, object string }
	rewritten := map[key]bool{}
	var objects []objectRow
	for _, a := range p.Arrivals {
		if a.IsMarker || a.ArrivedAt <= row.StartedAt || !slices.Contains(sources, a.Source) {
			continue
		}

		fate := web.Bad.Words("not read: it came later")
		if a.Version > 1 {
			fate = web.Wary.Words("not read: this version came later")
			rewritten[key{a.Source, a.Object}] = true
		}
		objects = append(objects, objectRow{Input: a.Input, Fate: fate})
	}

	view.Reads = "It was told to read " + words.Count(len(read), "object") + ", which is all that has arrived."
	if len(objects) > 0 {
		view.Reads = fmt.Sprintf("It was told to read %s, and %s later.",
			words.Count(len(read), "object"), words.Number(len(objects))+" more came")
	}

	for _, input := range read {
		fate := web.Good.Words("read")
		if rewritten[key{input.Source, input.Object}] {
			fate = web.Wary.Words("read, and rewritten since")
		}
		objects = append(objects, objectRow{Input: input, Fate: fate})
	}
	view.Objects, view.Pager = pageOf(p.visit, "objects", objects, objectsPerPage, "object")
	return view
}

// addStory tells of the latest records, or of those of an earlier page, in the order of time.
func (p *periodView) addStory() {
	newestFirst := slices.Clone(p.Told)
	slices.Reverse(newestFirst)
	positions, pages := pageOf(p.visit, "story", newestFirst, recordsPerPage, "turn")
	p.StoryPager = pages

	for _, after := range slices.Backward(positions) {
		var lines []live.Line
		record, err := p.Record(p.Context(), after)
		if err == nil {
			lines, err = p.Definition.Story(record, p.Label)
		}
		if err != nil {
			p.Story = append(p.Story, live.Line{
				At: calendar.Never, Text: "a part cannot be read: " + err.Error(), IsBad: true,
			})
			break
		}
		p.Story = append(p.Story, lines...)
	}

	// Of a large graph, what has gone wrong and the chosen task matter most.
	if len(p.Story) > linesPerPage {
		total := len(p.Story)
		p.Story = slices.DeleteFunc(p.Story, func(line live.Line) bool {
			return line.Task != "" && line.Task != p.Task && !line.IsBad
		})
		p.Story = p.Story[max(len(p.Story)-linesPerPage, 0):]
		p.MoreLines = total - len(p.Story)
	}
}

// RerunLink leads to the preview of a rerun of the period, or of its chosen task.
func (p *periodView) RerunLink(task string) string {
	return with(p.Link("rerun"), "from", p.Label, "task", task)
}

// GraphLink leads to the graph as it stands for the period.
func (p *periodView) GraphLink() string {
	return with(p.Link("graph"), "period", p.Label, "task", p.Task)
}

// NeighbourLink keeps the chosen task.
func (p *periodView) NeighbourLink(label string) string {
	return with(p.Link("periods", label), "task", p.Task)
}

// TextOf words an alert.
func (p *periodView) TextOf(alert live.Alert) string { return p.Definition.TextOf(&alert) }
