package html

import (
	"cmp"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

// A value of more than openValue bytes is folded. What shows of it is shownContext bytes around its difference.
const (
	openValue    = 400
	shownContext = 60
	openSamples  = 20
)

func samplesSection(r *reconcile.Result) web.Block {
	if len(r.Samples) == 0 {
		return web.Block{}
	}
	entries := make([]web.Block, len(r.Samples))
	for i := range r.Samples {
		entries[i] = differenceEntry(r, &r.Samples[i])
	}

	title := "The differences"
	lead := `By key. The part that differs is marked, a dot is a space, and \t, \r, \n and \u200b are characters that do not print.`
	if len(r.Samples) == reconcile.MaxSamples {
		title = "The first differences"
		lead += " These are the first " + words.Number(len(r.Samples)) + "; --out FILE lists them all."
	}
	return web.Section(title, lead, web.Several(openSamples, entries...))
}

// differenceEntry shows a difference with its key and its values.
func differenceEntry(r *reconcile.Result, d *reconcile.Difference) web.Block {
	d = withoutSecrets(cmp.Or(d.Longer, d))

	what := strings.ReplaceAll(string(d.Kind), "_", " ")
	if d.Kind == reconcile.Changed {
		what = d.Column + " (" + string(d.Cause) + ")"
	}
	if len(r.Partitions) > 1 {
		what += ", in " + d.Partition
	}
	key := when(len(d.Key) > 0, web.Exact(toned(report.SpelledOutInkless(reconcile.KeyText(r.Key, d.Key)), report.Plain)))
	caption := web.Stack(key, web.Text(web.Faint, what))

	var values web.Block
	switch d.Kind {
	case reconcile.Changed:
		values = changedValues(d)
	case reconcile.OnlyLeft, reconcile.OnlyRight:
		values = loneRow(d)
	}
	cut := when(d.Shortened, web.Text(web.Faint, "This is too long for a page to hold whole; --out FILE has all of it."))
	return web.Entry(caption, web.Stack(values, cut))
}

// withoutSecrets returns a copy of a difference whose values can be cut anywhere.
func withoutSecrets(d *reconcile.Difference) *reconcile.Difference {
	safe := *d
	if d.Left != nil {
		safe.Left = new(web.HideSecrets(d.Column, *d.Left))
	}
	if d.Right != nil {
		safe.Right = new(web.HideSecrets(d.Column, *d.Right))
	}
	return &safe
}

func changedValues(d *reconcile.Difference) web.Block {
	if d.Left == nil || d.Right == nil {
		return foldedIfLong(d, "NULL", unquoted)
	}

	c := contrastOf(*d.Left, *d.Right)
	note := when(c.codePoints() != "", web.Text(web.Faint, c.codePoints()))
	if *d.Left == *d.Right && web.HasHidden(*d.Left) {
		note = web.Text(web.Faint, "They differ only in what is hidden; --out FILE has both values.")
	}

	if max(len(*d.Left), len(*d.Right)) <= openValue {
		return web.Stack(markedValues(c), note)
	}

	near := contrast{
		start: lastBytes(c.start, shownContext),
		end:   words.Excerpt(c.end, 0, shownContext),
		own:   [2]string{words.Excerpt(c.own[0], 0, 2*shownContext), words.Excerpt(c.own[1], 0, 2*shownContext)},
	}
	return web.Stack(markedValues(near), note, web.Folded("Show the whole values", markedValues(c)))
}

// unquoted spells out a value that stands between no quotes, and so need not escape its own.
func unquoted(value string) string { return strings.ReplaceAll(report.SpelledOut(value), `\"`, `"`) }

func lastBytes(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return "…" + text[words.RuneStart(text, len(text)-size):]
}

func markedValues(c contrast) web.Block {
	var values []web.Value
	for side, name := range [...]string{"left", "right"} {
		value := web.Value{
			Name:    name,
			Before:  unquoted(c.start),
			Marked:  unquoted(c.own[side]),
			After:   unquoted(c.end),
			Pointed: true,
		}
		if c.start+c.own[side]+c.end == "" {
			value.Absent = "empty"
		}
		values = append(values, value)
	}
	return web.Values(values...)
}

// loneRow shows a row of one side, whose cells are already in quotes where they need them.
func loneRow(d *reconcile.Difference) web.Block {
	return foldedIfLong(d, "no such row", report.SpelledOutInkless)
}

// foldedIfLong shows a difference of which only one side has a value.
func foldedIfLong(d *reconcile.Difference, absent string, spell func(string) string) web.Block {
	text := *cmp.Or(d.Left, d.Right)
	show := func(text string) web.Block {
		present := web.Value{Before: spell(text)}
		if text == "" && d.Kind == reconcile.Changed {
			present.Absent = "empty"
		} else if text == "" {
			present.Absent = "a row of only this key"
		}

		values := []web.Value{present, {Absent: absent}}
		if d.Left == nil {
			values = []web.Value{{Absent: absent}, present}
		}
		values[0].Name = "left"
		values[1].Name = "right"
		return web.Values(values...)
	}

	if len(text) <= openValue {
		return show(text)
	}
	return web.Stack(show(words.Excerpt(text, 0, openValue/2)), web.Folded("Show all of it", show(text)))
}
