package html

import (
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/text/words"
)

var (
	knownBar   = web.Style{Shape: web.Solid, Tone: web.Accent, Meaning: "packages whose tables are all known"}
	unknownBar = web.Style{Shape: web.Hatched, Tone: web.Wary, Meaning: "packages that do something unknown"}
)

// A list shows so many names or records before the reader opens the rest.
const (
	shownNames   = 4
	shownRecords = 10
)

// Waves writes the page of a survey of SSIS packages.
func Waves(to io.Writer, folder string, r *waves.Result) error {
	byPath := packagesByPath{}
	for _, p := range r.Packages {
		byPath[p.Path] = p
	}

	page := web.Page{
		Command: "hatbus waves",
		Subject: folder,
		Verdict: web.Accent.Words(report.WavesVerdict(r)),
		Body: []web.Block{
			statusFigures(r),
			web.Several(shownNames, warningNotices(r.Warnings)...),
			notCheckedSection(r),
			cyclesSection(r),
			wavesSection(r, byPath),
			packageGraph(report.MovingPackages(r)),
			stayingSection(r, byPath),
			doubtSection(r),
			unknownSection(r),
			surveyedTablesSection(r),
		},
	}
	return page.Write(to)
}

func statusFigures(r *waves.Result) web.Block {
	var figures []web.Term
	for _, status := range waves.Statuses {
		figures = append(figures, statusFigure(r, status))
	}

	if doubted := len(report.DoubtedPackages(r)); doubted > 0 {
		figures = slices.Insert(figures, 1, countTerm("live, but in doubt", int64(doubted), report.Wary))
	}
	return web.Figures(figures...)
}

// statusFigure counts the packages of a status, or names the flag without which they could not be found.
func statusFigure(r *waves.Result, status waves.Status) web.Term {
	switch {
	case status == waves.Unreached && !r.Checked.Unreached:
		return web.Term{Name: "unreached (give --entry)", Value: web.Faint.Words("not checked")}
	case status == waves.Unread && !r.Checked.Unread:
		return web.Term{Name: "unread (give --consumers)", Value: web.Faint.Words("not checked")}
	}
	return plainTerm(string(status), words.Number(report.CountPackages(r, status)))
}

// namesField is a field of a record that lists names.
func namesField(label string, names ...string) web.Field {
	names = report.Filter(names, func(name string) bool { return name != "" })
	return web.Field{Name: label, Value: textList(shownNames, web.Plain, names)}
}

// recordsOf shows a record for each of the first items, and lets the reader open the rest.
func recordsOf[T any](items []T, record func(T) web.Block) web.Block {
	var records []web.Block
	for _, item := range items {
		records = append(records, record(item))
	}
	return web.Several(shownRecords, records...)
}

func notCheckedSection(r *waves.Result) web.Block {
	var gaps []web.Block
	for _, gap := range r.NotChecked {
		gaps = append(gaps, web.Stack(web.Text(web.Plain, gap.What), textList(0, web.Plain, gap.Names)))
	}
	return when(gaps != nil, web.Section("What was not checked", "", gaps...))
}

func cyclesSection(r *waves.Result) web.Block {
	var cycles []web.Block
	for i, cycle := range r.Cycles {
		cycles = append(cycles, web.Stack(
			web.Text(web.Plain, report.CycleSentence(i+1, cycle)),
			web.Record(fmt.Sprint("cycle ", i+1),
				namesField("tied by", cycle.Tables...),
				namesField("packages", cycle.Packages...)),
		))
	}
	return when(cycles != nil, web.Section("The cycles", "", web.Several(shownNames, cycles...)))
}

func wavesSection(r *waves.Result, byPath packagesByPath) web.Block {
	const (
		lead = "As far as is known, each reads only what earlier waves, its own cycles or the sources hold."
		// maxOpenPackages is the number of packages up to which their waves start open.
		maxOpenPackages = 20
	)

	live := report.MovingPackages(r)
	if len(live) == 0 {
		return web.Block{}
	}

	byWave := make([][]*waves.Package, len(r.Waves))
	for _, p := range live {
		byWave[p.Wave-1] = append(byWave[p.Wave-1], p)
	}

	var lists []web.Block
	for i, members := range byWave {
		title := fmt.Sprintf("Wave %d: %s, %s",
			i+1, words.Count(len(members), "package"), words.Count(len(r.Waves[i].Tables), "table"))

		var records []web.Block
		for _, p := range members {
			records = append(records, byPath.record(p))
		}

		if len(live) <= maxOpenPackages {
			lists = append(lists, web.Heading(title), web.Stack(records...))
		} else {
			lists = append(lists, web.Folded(title, records...))
		}
	}
	return web.Section("The waves", lead, waveSizeChart(byWave), web.Legend(knownBar, unknownBar), web.Stack(lists...))
}

// waveSizeChart has a bar for the packages of each wave.
func waveSizeChart(byWave [][]*waves.Package) web.Block {
	const (
		laneHeight = 26.0
		maxWaves   = 40
	)

	drawn := report.First(byWave, maxWaves)
	largest := 0
	for _, members := range drawn {
		largest = max(largest, len(members))
	}

	chart := web.NewChart(laneHeight*float64(len(drawn)), web.Width("wave 00"), web.Width(words.Number(largest)))
	for i, members := range drawn {
		y := laneMiddle(i, laneHeight)
		chart.Left(web.Plain.Words(waveName(i+1)), y)
		chart.Right(web.Faint.Words(words.Number(len(members))), y)

		known := len(members) - len(report.Filter(members, report.IsOpaque))
		if known > 0 {
			chart.Bar(knownBar, 0, share(known, largest), y-8, y+8)
		}
		if known < len(members) {
			chart.Bar(unknownBar, share(known, largest), share(len(members), largest), y-8, y+8)
		}
	}

	return web.Stack(
		chart.Block("Packages by wave. The lists that follow name them."),
		when(len(drawn) < len(byWave), web.Text(web.Faint, fmt.Sprintf("The first %d waves are drawn.", maxWaves))),
	)
}

type packagesByPath map[string]*waves.Package

// record names all that a package has to do with.
func (byPath packagesByPath) record(p *waves.Package) web.Block {
	status := string(p.Status)
	if p.InDoubt {
		status = "in doubt"
	}

	return web.Record(p.Path,
		namesField(status, p.Why),
		namesField("needs", writersNeeded(p)...),
		namesField("calls", byPath.callsOf(p)...),
		namesField("called by", p.CalledBy...),
		namesField("writes", p.Writes...),
		namesField("reads", p.Reads...),
	)
}

// writersNeeded names the packages that write what one reads. The writers of a much used table are named once, in the
// list of tables, since naming them for each reader would take their product.
func writersNeeded(p *waves.Package) []string {
	const maxWriters = 20

	var names []string
	for _, need := range p.Needs {
		switch {
		case need.Table == "":
			continue // a call, which the record lists apart
		case len(need.Packages) > maxWriters:
			names = append(names, fmt.Sprintf("the writers of %s, named under “The tables”", need.Table))
		default:
			for _, writer := range need.Packages {
				if writer != p {
					names = append(names, writer.Path+", for "+need.Table)
				}
			}
		}
	}

	slices.Sort(names)
	return slices.Compact(names)
}

// callsOf names the packages that one calls, and says which of them do not move.
func (byPath packagesByPath) callsOf(p *waves.Package) []string {
	var names []string
	for _, path := range p.Calls {
		callee := byPath[path]
		switch {
		case callee == nil:
			names = append(names, path+" (not there)")
		case callee.Status == waves.Duplicate:
			names = append(names, path+" (a copy of "+callee.DuplicateOf+")")
		case callee.Status != waves.Live:
			names = append(names, path+" ("+string(callee.Status)+")")
		default:
			names = append(names, path)
		}
	}
	return names
}

func stayingSection(r *waves.Result, byPath packagesByPath) web.Block {
	const lead = "Schedules, triggers and foreign keys live outside the packages, so check them before you drop one."
	rest := report.StayingPackages(r)
	return when(len(rest) > 0, web.Section("What need not move", lead, recordsOf(rest, byPath.record)))
}

func doubtSection(r *waves.Result) web.Block {
	doubted := report.DoubtedPackages(r)
	if len(doubted) == 0 {
		return web.Block{}
	}

	cause := func(note string, names []string) web.Block {
		return when(len(names) > 0, web.Stack(web.Text(web.Plain, note), textList(shownNames, web.Plain, names)))
	}
	why := func(p *waves.Package) web.Block { return web.Record(p.Path, namesField("why", p.Why)) }

	return web.Section("What is in doubt", report.DoubtNote,
		recordsOf(doubted, why),
		cause(report.HidingNote, r.Hiding),
		cause(report.UnwrittenNote, r.Unwritten),
	)
}

func unknownSection(r *waves.Result) web.Block {
	opaque := report.OpaquePackages(r)
	records := recordsOf(opaque, func(p *waves.Package) web.Block {
		return web.Record(p.Path, namesField("unknown", p.Unknown...))
	})
	return when(len(opaque) > 0, web.Section("What is unknown", report.UnknownNote, records))
}

func surveyedTablesSection(r *waves.Result) web.Block {
	const lead = "Those of the live packages. Each moves with the last package that writes it."
	return when(len(r.Tables) > 0, web.Section("The tables", lead, recordsOf(r.Tables, tableRecord)))
}

func tableRecord(t *waves.Table) web.Block {
	wave := ""
	switch {
	case t.Ignored:
		wave = "none, since it is ignored"
	case t.Wave > 0:
		wave = words.Number(t.Wave)
	}

	readers := t.ReadBy
	if t.Consumed {
		readers = append([]string{"a consumer"}, readers...)
	}
	return web.Record(t.Name,
		namesField("database", t.Database),
		namesField("wave", wave),
		namesField("written by", t.WrittenBy...),
		namesField("read by", readers...),
	)
}
