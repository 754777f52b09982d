package html

import (
	"cmp"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// maxOpenBytes is the size above which a value is folded.
	maxOpenBytes = 400
	// contextBytes is how much of a folded value shows on each side of its difference.
	contextBytes = 60
	// shownSamples is how many differences are open at first.
	shownSamples = 20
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
	lead := "By key. The part that differs is marked, a dot is a space, " +
		`and \t, \r, \n and \u200b are characters that do not print.`
	if len(r.Samples) == reconcile.MaxSamples {
		title = "The first differences"
		lead += " These are the first " + words.Number(len(r.Samples)) + "; --out FILE lists them all."
	}
	return web.Section(title, lead, web.Several(shownSamples, entries...))
}

// differenceEntry shows a difference with its key and its values.
func differenceEntry(r *reconcile.Result, d *reconcile.Difference) web.Block {
	d = withoutSecrets(cmp.Or(d.Longer, d))

	what := report.KindText(d)
	if d.Kind == reconcile.Changed {
		what = d.Column + " (" + string(d.Cause) + ")"
	}
	if len(r.Partitions) > 1 {
		what += ", in " + d.Partition
	}
	key := web.Plain.Words(report.EscapeInvisible(reconcile.KeyText(r.Key, d.Key)))
	caption := web.Stack(when(len(d.Key) > 0, web.Exact(key)), web.Text(web.Faint, what))

	var values web.Block
	switch d.Kind {
	case reconcile.Changed:
		values = changedValues(d)
	case reconcile.OnlyLeft, reconcile.OnlyRight:
		// The cells of a row are already in quotes where they need them.
		values = oneSidedValue(d, "no such row", report.EscapeInvisible)
	}

	cutNote := web.Text(web.Faint, "This is too long for a page to hold whole; --out FILE has all of it.")
	return web.Entry(caption, web.Stack(values, when(d.Shortened, cutNote)))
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
		return oneSidedValue(d, "NULL", escapeUnquoted)
	}

	c := contrastOf(*d.Left, *d.Right)
	noteText := c.codePoints()
	if *d.Left == *d.Right && web.HasHidden(*d.Left) {
		noteText = "They differ only in what is hidden; --out FILE has both values."
	}
	note := when(noteText != "", web.Text(web.Faint, noteText))

	if max(len(*d.Left), len(*d.Right)) <= maxOpenBytes {
		return web.Stack(markedValues(c), note)
	}
	return web.Stack(markedValues(c.shortened()), note, web.Folded("Show the whole values", markedValues(c)))
}

// escapeUnquoted escapes a value that stands between no quotes, and so need not escape its own.
func escapeUnquoted(value string) string {
	return strings.ReplaceAll(report.Escape(value), `\"`, `"`)
}

// markedValues shows both values, each with its own part marked.
func markedValues(c contrast) web.Block {
	side := func(name, own string) web.Value {
		if c.prefix == "" && own == "" && c.suffix == "" {
			return web.Value{Name: name, Absent: "empty"}
		}
		return web.Value{
			Name:    name,
			Before:  escapeUnquoted(c.prefix),
			Marked:  escapeUnquoted(own),
			After:   escapeUnquoted(c.suffix),
			HasMark: true,
		}
	}
	return web.Values(side("left", c.left), side("right", c.right))
}

// oneSidedValue shows a difference of which only one side has a value, and folds that if it is long.
// The other side says absent.
func oneSidedValue(d *reconcile.Difference, absent string, escape func(string) string) web.Block {
	show := func(text string) web.Block {
		side := func(name string, value *string) web.Value {
			switch {
			case value == nil:
				return web.Value{Name: name, Absent: absent}
			case text != "":
				return web.Value{Name: name, Before: escape(text)}
			case d.Kind == reconcile.Changed:
				return web.Value{Name: name, Absent: "empty"}
			}
			return web.Value{Name: name, Absent: "a row of only this key"}
		}
		return web.Values(side("left", d.Left), side("right", d.Right))
	}

	text := *cmp.Or(d.Left, d.Right)
	if len(text) <= maxOpenBytes {
		return show(text)
	}

	start := words.Excerpt(text, 0, maxOpenBytes/2)
	return web.Stack(show(start), web.Folded("Show all of it", show(text)))
}
