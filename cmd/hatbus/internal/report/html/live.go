package html

// This file draws the parts that the page of serve shares with the reports.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/fit"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Comparison returns the verdict on some results, and the main parts of their page.
func Comparison(results []*scenarios.Result) (verdict web.Words, body []web.Block) {
	page := comparisonOpening(results)
	page.Add(countsSection(results), timelineSection("Arrivals and runs", results, nil))
	return page.Verdict, page.Body
}

// GraphOf draws some tasks, with their sources and the earlier periods that they wait for. restyle may change each
// task's box.
func GraphOf(tasks []scenarios.Task, every string, restyle func(*web.Node)) web.Block {
	nodes := taskNodes(tasks, every)
	for i := range nodes {
		if nodes[i].Note == "" {
			restyle(&nodes[i])
		}
	}
	return web.Graph("A graph of "+words.Count(len(tasks), "task")+". The lists that follow have the same.", nodes)
}

var (
	priorMark   = web.Style{Shape: web.Dash, Tone: web.Faint, Meaning: "there at the first start"}
	markerMark  = web.Style{Shape: web.Diamond, Tone: web.Plain, Meaning: "the marker"}
	nowLine     = web.Style{Shape: web.Stroke, Tone: web.Accent, Meaning: "now"}
	finishLine  = web.Style{Shape: web.Dashed, Tone: web.Bad, Meaning: "first deadline"}
	runBar      = web.Style{Shape: web.Wash, Tone: web.Plain}
	workingMark = web.Style{Shape: web.Play, Tone: web.Accent, Meaning: "run under way"}
	unreadMark  = web.Style{Shape: web.Diamond, Tone: web.Wary, Meaning: "run on an old version"}
	failedMark  = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "failed run"}
)

// liveRun is the attempts of one run of a period or, with the number 0, of one job that belongs to none.
type liveRun struct {
	Number   int
	Attempts []live.Running
}

// liveRunsOf groups a period's attempts, in the order of their starts.
func liveRunsOf(period *live.Period) (runs []liveRun) {
	type key struct {
		run  int
		task string
		job  int32
	}
	places := map[key]int{}

	for _, a := range period.Attempts {
		own := key{run: a.Run}
		if a.Run == 0 {
			own = key{task: a.Task, job: a.Job}
		}

		if _, isListed := places[own]; !isListed {
			places[own] = len(runs)
			runs = append(runs, liveRun{Number: a.Run})
		}
		runs[places[own]].Attempts = append(runs[places[own]].Attempts, a)
	}
	return runs
}

func (r *liveRun) name() string {
	if r.Number == 0 {
		return r.Attempts[0].Task + " by itself"
	}
	return fmt.Sprint("run ", r.Number)
}

// span ends now for a run that is under way.
func (r *liveRun) span(now calendar.Time) (start, end calendar.Time) {
	start = r.Attempts[0].StartedAt
	for i := range r.Attempts {
		end = max(end, min(r.Attempts[i].EndedAt, now))
	}
	return start, end
}

// mark goes by how each task's last attempt has ended, and by when the first of those that read has started.
func (r *liveRun) mark(period *live.Period) web.Style {
	lastOf := map[string]*live.Running{}
	for i := range r.Attempts {
		lastOf[r.Attempts[i].Task] = &r.Attempts[i]
	}

	mark := runMarks[sink.Whole]
	readAt := map[string]calendar.Time{}
	for i := range period.Definition.Plan.Tasks {
		task := &period.Definition.Plan.Tasks[i]
		switch last := lastOf[task.Name]; {
		case last == nil:
		case last.Outcome == "":
			return workingMark
		case last.Outcome != live.Success:
			mark = failedMark
		default:
			for _, source := range task.Reads {
				readAt[source] = min(cmp.Or(readAt[source], calendar.Never), last.StartedAt)
			}
		}
	}
	if mark == failedMark || len(readAt) == 0 {
		return mark
	}
	return markOfRead(period.Arrivals, readAt)
}

// markOfRead takes when each source was read.
func markOfRead(arrivals []live.Arrival, readAt map[string]calendar.Time) web.Style {
	var sawSome, missedChunk, missedVersion bool
	for i := range arrivals {
		a := &arrivals[i]
		if at, wasRead := readAt[a.Source]; wasRead && !a.IsMarker {
			sawSome = sawSome || a.ArrivedAt <= at
			missedChunk = missedChunk || a.ArrivedAt > at && a.Version == 1
			missedVersion = missedVersion || a.ArrivedAt > at
		}
	}

	switch {
	case !sawSome:
		return runMarks[sink.Empty]
	case missedChunk:
		return runMarks[sink.Partial]
	case missedVersion:
		return unreadMark
	}
	return runMarks[sink.Whole]
}

// periodChart is a lane for each source and for each of the last runs, over one axis.
type periodChart struct {
	period *live.Period
	axis   clockAxis
	chart  *web.Chart
	styles []web.Style
	lanes  int
}

const (
	periodLane = 26
	// mostLanes is how many sources have a lane of their own, and how many runs are drawn.
	mostLanes = 12
)

// PeriodChart draws a period's arrivals and runs on one time axis.
func PeriodChart(period *live.Period) web.Block {
	runs := liveRunsOf(period)
	hidden := max(len(runs)-mostLanes, 0)
	runs = runs[hidden:]

	var names []string
	for _, source := range period.Definition.Plan.Sources {
		names = append(names, source.Name)
	}
	if len(names) > mostLanes {
		names = []string{"arrivals"}
	}
	sources := len(names)
	for i := range runs {
		names = append(names, runs[i].name())
	}

	c := newPeriodChart(period, runs, names)
	for i := range period.Arrivals {
		c.drawArrival(&period.Arrivals[i], max(slices.Index(names[:sources], period.Arrivals[i].Source), 0))
	}
	for i := range runs {
		start, end := runs[i].span(period.AsOf)
		y := laneMiddle(sources+i, periodLane)
		c.chart.Bar(runBar, c.axis.x(start), c.axis.x(end), y-6, y+6)
		c.mark(runs[i].mark(period), start, sources+i)
	}

	alt := fmt.Sprintf("%s and %s on one time axis. The story below tells the same.",
		words.Count(len(period.Arrivals), "arrival"), words.Count(len(runs), "run"))
	note := web.Text(web.Faint, words.Count(hidden, "earlier run")+words.Pick(hidden, " is", " are")+" not drawn.")
	return web.Stack(c.chart.Block(alt), web.Legend(c.styles...), when(hidden > 0, note))
}

func newPeriodChart(period *live.Period, runs []liveRun, names []string) *periodChart {
	const longestName = 16

	var times []calendar.Time
	for i := range period.Arrivals {
		times = append(times, period.Arrivals[i].ArrivedAt)
	}
	for i := range runs {
		start, end := runs[i].span(period.AsOf)
		times = append(times, start, end)
	}
	if period.IsBusy || len(times) == 0 {
		times = append(times, period.AsOf)
	}

	c := &periodChart{period: period, lanes: len(names), axis: axisAround(times, period)}
	widest := 0.0
	for i := range names {
		widest = max(widest, web.Width(fit.Name(web.Safe(names[i]), longestName)))
	}

	c.chart = web.NewChart(float64(len(names))*periodLane, widest, 0)
	c.chart.XGrid(c.axis.ticks())
	for lane, name := range names {
		c.chart.Left(web.Faint.Words(fit.Name(web.Safe(name), longestName)), laneMiddle(lane, periodLane))
	}

	c.drawUpright(dueLine, period.DueAt)
	c.drawUpright(finishLine, period.Deadline)
	if period.IsBusy {
		c.drawUpright(nowLine, period.AsOf)
	}
	return c
}

// axisAround also takes in the due time and the deadline, unless that would leave all else in one corner.
func axisAround(times []calendar.Time, period *live.Period) clockAxis {
	const (
		shortest = 20 * calendar.Second
		widening = 5
	)

	axis := clockAxis{from: slices.Min(times), to: slices.Max(times), zone: period.Definition.Plan.Calendar.Zone()}
	reach := widening * max(axis.length(), shortest)
	for _, landmark := range []calendar.Time{period.DueAt, period.Deadline} {
		if landmark >= axis.from.Add(-reach) && landmark <= axis.to.Add(reach) {
			axis.from = min(axis.from, landmark)
			axis.to = max(axis.to, landmark)
		}
	}

	lacking := max(shortest-axis.length(), 0)
	axis.from = axis.from.Add(-lacking / 2)
	axis.to = axis.to.Add(lacking / 2)
	return axis
}

func (c *periodChart) use(style web.Style) {
	if !slices.Contains(c.styles, style) {
		c.styles = append(c.styles, style)
	}
}

func (c *periodChart) mark(style web.Style, at calendar.Time, lane int) {
	c.use(style)
	c.chart.Mark(style, web.Point{X: c.axis.x(at), Y: laneMiddle(lane, periodLane)})
}

func (c *periodChart) drawArrival(a *live.Arrival, lane int) {
	switch {
	case a.IsPrior:
		c.mark(priorMark, a.ArrivedAt, lane)
	case a.IsMarker:
		c.mark(markerMark, a.ArrivedAt, lane)
	default:
		c.mark(arrivalMark, a.ArrivedAt, lane)
	}
}

func (c *periodChart) drawUpright(style web.Style, at calendar.Time) {
	if at >= c.axis.from && at <= c.axis.to {
		x := c.axis.x(at)
		c.use(style)
		c.chart.Line(style, web.Point{X: x}, web.Point{X: x, Y: float64(c.lanes) * periodLane})
	}
}
