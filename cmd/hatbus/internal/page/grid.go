package page

import (
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

const (
	gridWidth     = 28
	tasksPerPage  = 40
	noticesInGrid = 5
	// waitsInGrid is how many of the periods in view have it said what they wait for.
	waitsInGrid = 6
)

type gridView struct {
	*visit
	Setup   string
	Notices []notice
	More    int
	Waits   []notice

	// Groups heads the columns with what their labels share, such as a month.
	Groups  []group
	Columns []heading
	Rows    []row
	Pager   pager
	Legend  web.Block

	To, Find                string
	OnlyLacking             bool
	Earlier, Later, Present string
	// LastLabel is an example of a label.
	LastLabel string
}

type group struct {
	Name string
	Span int
}

type heading struct {
	cell
	Short string
}

type row struct {
	Task  string
	Link  string
	Cells []cell
}

func (*Page) grid(v *visit) (*screen, error) {
	to := strings.TrimSpace(v.FormValue("to"))
	grid, err := v.Driver.Grid(to, gridWidth)
	if err != nil {
		return nil, err
	}
	latest := grid
	if to != "" {
		if latest, err = v.Driver.Grid("", gridWidth); err != nil {
			return nil, err
		}
	}

	p := &grid.Definition.Plan
	data := &gridView{
		visit:       v,
		Setup:       "Set to " + plan.TriggersInWords(p.Triggers, p.Calendar.Every().Noun()) + ".",
		Legend:      legend(),
		To:          to,
		Find:        v.FormValue("find"),
		OnlyLacking: v.FormValue("lacking") != "",
		LastLabel:   grid.Columns[len(grid.Columns)-1].Label,
	}
	data.Notices, data.More = noticesOf(v.Pipeline, noticesInGrid)
	data.linkNeighbours(grid)
	data.addColumns(grid)
	data.addRows(grid)

	if err := data.addWaits(grid); err != nil {
		return nil, err
	}
	return &screen{
		template: "grid", data: data, Title: v.Name, Tab: "periods", Verdict: healthOf(v.Pipeline, latest.Columns),
	}, nil
}

func (g *gridView) linkNeighbours(grid *live.Grid) {
	if grid.Earlier != "" {
		g.Earlier = g.changing("to", grid.Earlier)
	}
	if grid.Later != "" {
		g.Later = g.changing("to", grid.Later)
	}
	if g.To != "" {
		g.Present = g.changing("to", "")
	}
}

func (g *gridView) addColumns(grid *live.Grid) {
	for _, column := range grid.Columns {
		shared, short := splitLabel(column.Label, grid.Definition.Origin.Every)
		if last := len(g.Groups) - 1; last >= 0 && g.Groups[last].Name == shared {
			g.Groups[last].Span++
		} else {
			g.Groups = append(g.Groups, group{Name: shared, Span: 1})
		}

		whole := cell{Style: marks[column.Standing], Subject: column.Label, Link: g.Link("periods", column.Label)}
		g.Columns = append(g.Columns, heading{cell: whole, Short: short})
	}
}

// splitLabel cuts a label before its last two characters that count. An offset does not.
func splitLabel(label string, every calendar.Every) (shared, short string) {
	length := len("2026-03-01")
	switch {
	case every.InMinutes():
		length = len("2026-03-01T05:15")
	case every == calendar.Hourly:
		length = len("2026-03-01T05")
	case every.Months() > 0:
		length = len("2026-03")
	}
	return label[:length-3], label[length-2 : length]
}

func isLacking(standing live.Standing) bool { return standing > live.Whole }

// addRows lists the tasks so that each comes after those that it needs.
func (g *gridView) addRows(grid *live.Grid) {
	p := &grid.Definition.Plan
	isLeftOut := func(task int) bool {
		lacks := func(c live.Column) bool { return isLacking(c.Tasks[task]) }
		return !matches(p.Tasks[task].Name, g.Find) || g.OnlyLacking && !slices.ContainsFunc(grid.Columns, lacks)
	}

	var tasks []int
	tasks, g.Pager = pageOf(g.visit, "page", slices.DeleteFunc(slices.Clone(p.Order), isLeftOut), tasksPerPage, "task")

	for _, task := range tasks {
		name := p.Tasks[task].Name
		r := row{Task: name, Link: with(g.Link("graph"), "task", name)}
		for _, column := range grid.Columns {
			r.Cells = append(r.Cells, cell{
				Style:   marks[column.Tasks[task]],
				Subject: name + " of " + column.Label,
				Link:    with(g.Link("periods", column.Label), "task", name),
			})
		}
		g.Rows = append(g.Rows, r)
	}
}

func (g *gridView) addWaits(grid *live.Grid) error {
	for _, column := range slices.Backward(grid.Columns) {
		if column.Standing < live.Stale || len(g.Waits) == waitsInGrid {
			continue
		}

		text, err := g.Driver.WaitsFor(column.Label)
		if err != nil {
			return err
		}
		if text != "" {
			g.Waits = append(g.Waits, notice{
				Text: column.Label + ": " + sentence(text), Link: g.Link("periods", column.Label),
			})
		}
	}
	return nil
}
