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

// Waves draws a survey.
func Waves(to io.Writer, folder string, r *waves.Result) error {
	var warnings []web.Block
	for _, warning := range r.Warnings {
		warnings = append(warnings, web.Notice(web.Wary, "Warning: "+warning))
	}

	byPath := packagesByPath{}
	for _, p := range r.Packages {
		byPath[p.Path] = p
	}

	page := web.Page{
		Command: "hatbus waves",
		Subject: folder,
		Verdict: web.Words{Text: report.WavesVerdict(r), Tone: web.Accent},
		Body: []web.Block{
			statusFigures(r),
			web.Several(shownNames, warnings...),
			notCheckedSection(r),
			cyclesSection(r),
			wavesSection(r, byPath),
			packageGraph(report.Moving(r)),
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
		figure := web.Term{Name: string(status), Value: toned(words.Number(report.CountStatus(r, status)), report.Plain)}
		switch {
		case status == waves.Unreached && !r.Checked.Unreached:
			figure = web.Term{Name: "unreached (give --entry)", Value: toned("not checked", report.Faint)}
		case status == waves.Unread && !r.Checked.Unread:
			figure = web.Term{Name: "unread (give --consumers)", Value: toned("not checked", report.Faint)}
		}
		figures = append(figures, figure)
	}

	if doubted := len(report.InDoubt(r)); doubted > 0 {
		figures = slices.Insert(figures, 1, web.Term{Name: "live, but in doubt", Value: toned(words.Number(doubted), report.Wary)})
	}
	return web.Figures(figures...)
}

// openableNames shows the first names, and lets the reader open the rest.
func openableNames(first int, names []string) web.Block {
	entries := make([]web.Words, len(names))
	for i, name := range names {
		entries[i] = toned(name, report.Plain)
	}
	return web.List(first, entries...)
}

// namesField is a field of a record that lists names.
func namesField(label string, names ...string) web.Field {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	return web.Field{Name: label, Value: openableNames(shownNames, names)}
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
		gaps = append(gaps, web.Stack(web.Text(web.Plain, gap.What), openableNames(0, gap.Names)))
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
	// The waves of so few packages start open.
	const fewPackages = 20

	live := report.Moving(r)
	if len(live) == 0 {
		return web.Block{}
	}

	var (
		waves [][]report.Surveyed
		lists []web.Block
	)
	rest := live
	for i, wave := range r.Waves {
		members := rest[:len(wave.Packages)]
		rest = rest[len(members):]
		waves = append(waves, members)

		title := fmt.Sprintf("Wave %d: %s, %s",
			i+1, words.Count(len(members), "package"), words.Count(len(wave.Tables), "table"))
		var records []web.Block
		for _, p := range members {
			records = append(records, byPath.record(p))
		}
		if len(live) <= fewPackages {
			lists = append(lists, web.Heading(title), web.Stack(records...))
		} else {
			lists = append(lists, web.Folded(title, records...))
		}
	}

	return web.Section("The waves", "As far as is known, each reads only what earlier waves, its own cycles or the "+
		"sources hold.", packagesByWave(waves), web.Legend(knownBar, unknownBar), web.Stack(lists...))
}

func packagesByWave(waves [][]report.Surveyed) web.Block {
	const (
		lane      = 26.0
		mostWaves = 40
	)
	drawn := waves[:min(len(waves), mostWaves)]
	most := len(slices.MaxFunc(drawn, func(a, b []report.Surveyed) int { return len(a) - len(b) }))

	chart := web.NewChart(lane*float64(len(drawn)), web.Width("wave 00"), web.Width(words.Number(most)))
	for i, members := range drawn {
		y := lane * (float64(i) + 0.5)
		chart.Left(toned(fmt.Sprint("wave ", i+1), report.Plain), y)
		chart.Right(toned(words.Number(len(members)), report.Faint), y)

		known := len(slices.DeleteFunc(slices.Clone(members), func(p report.Surveyed) bool { return len(p.Unknown) > 0 }))
		if known > 0 {
			chart.Bar(knownBar, 0, float64(known)/float64(most), y-8, y+8)
		}
		if known < len(members) {
			chart.Bar(unknownBar, float64(known)/float64(most), float64(len(members))/float64(most), y-8, y+8)
		}
	}

	return web.Stack(
		chart.Block("Packages by wave. The lists that follow name them."),
		when(len(drawn) < len(waves), web.Text(web.Faint, fmt.Sprintf("The first %d waves are drawn.", mostWaves))),
	)
}

type packagesByPath map[string]report.Surveyed

// record names all that a package has to do with.
func (byPath packagesByPath) record(p report.Surveyed) web.Block {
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
func writersNeeded(p report.Surveyed) []string {
	const mostWriters = 20

	var names []string
	for _, need := range p.Needs {
		switch {
		case need.Table == "":
		case len(need.Packages) > mostWriters:
			names = append(names, fmt.Sprintf("the writers of %s, named under “The tables”", need.Table))
		default:
			for _, writer := range need.Packages {
				if writer != p {
					names = append(names, writer.Path+", for "+need.Table)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// callsOf names the packages that one calls, and says which of them do not move.
func (byPath packagesByPath) callsOf(p report.Surveyed) []string {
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
	rest := report.Staying(r)
	return when(len(rest) > 0, web.Section("What need not move", lead, recordsOf(rest, byPath.record)))
}

func doubtSection(r *waves.Result) web.Block {
	doubted := report.InDoubt(r)
	if len(doubted) == 0 {
		return web.Block{}
	}

	cause := func(note string, names []string) web.Block {
		return when(len(names) > 0, web.Stack(web.Text(web.Plain, note), openableNames(shownNames, names)))
	}
	return web.Section("What is in doubt", report.DoubtNote,
		recordsOf(doubted, func(p report.Surveyed) web.Block { return web.Record(p.Path, namesField("why", p.Why)) }),
		cause(report.HidingNote, r.Hiding),
		cause(report.UnwrittenNote, r.Unwritten),
	)
}

func unknownSection(r *waves.Result) web.Block {
	all := report.Opaque(r)
	records := recordsOf(all, func(p report.Surveyed) web.Block { return web.Record(p.Path, namesField("unknown", p.Unknown...)) })
	return when(len(all) > 0, web.Section("What is unknown", report.UnknownNote, records))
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
