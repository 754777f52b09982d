package cutover

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

// Evidence is one comparison of a table for a period.
type Evidence struct {
	Equal       bool                  `json:"equal"`
	Left        Side                  `json:"left"`
	Right       Side                  `json:"right"`
	Differences reconcile.Differences `json:"differences"`
	Causes      reconcile.Causes      `json:"causes"`
	// Recipe is pinned by a table's first evidence. The fields after it may change from one to the next.
	Recipe     Recipe `json:"recipe"`
	From       string `json:"from,omitempty"`
	To         string `json:"to,omitempty"`
	Cutoff     string `json:"cutoff,omitempty"`
	AllowEmpty bool   `json:"allow_empty,omitempty"`
	// Format is the version of the canonical form.
	Format int `json:"format"`
}

// Recipe is all by which one could prove a table by ignoring more. Names are in lower case.
type Recipe struct {
	Key []string `json:"key"`
	// Columns has the type of each that was compared, and Options the value of each flag that was given.
	Columns map[string]string `json:"columns"`
	Options map[string]string `json:"options"`
}

// Complete adds the outcome of a comparison to evidence that so far only names its sides.
func (e *Evidence) Complete(r *reconcile.Result, o *reconcile.Options) {
	e.Equal = r.Equal
	e.Differences = r.Differences
	e.Causes = r.Causes
	e.Format = r.Format

	e.Recipe = newRecipe(r, o)
	e.From = o.From
	e.To = o.To
	e.Cutoff = o.Cutoff

	e.Left.Rows = r.Left.Rows
	e.Left.OnlyColumns = r.Left.OnlyColumns
	e.Left.Sums, e.Left.Hash = r.Total(0)

	e.Right.Rows = r.Right.Rows
	e.Right.OnlyColumns = r.Right.OnlyColumns
	e.Right.Sums, e.Right.Hash = r.Total(1)
}

func newRecipe(r *reconcile.Result, o *reconcile.Options) Recipe {
	var renames []string
	for _, pair := range o.Map {
		renames = append(renames, pair[0]+"="+pair[1])
	}

	options := map[string]string{
		"map":        strings.Join(foldedSet(renames), ","),
		"ignore":     strings.Join(foldedSet(o.Ignore), ","),
		"timezone":   o.Zone.String(),
		"date-order": o.DateOrder,
		"partition":  strings.ToLower(strings.TrimSuffix(o.Partition+":"+o.By, ":")),
		"changed-at": strings.ToLower(o.ChangedAt),
		"max-late":   strconv.FormatFloat(100*o.MaxLate, 'g', 12, 64) + "%",
	}
	if o.Comma {
		options["decimal"] = ","
	}
	if o.IgnoreLineEnds {
		options["ignore-line-ends"] = "given"
	}
	if o.Null != nil {
		options["null"] = strconv.Quote(*o.Null)
	}
	maps.DeleteFunc(options, func(_, value string) bool { return value == "" })

	columns := map[string]string{}
	for _, c := range r.Columns {
		columns[strings.ToLower(c.Name)] = string(c.Type)
	}
	return Recipe{Key: foldedSet(r.Key), Columns: columns, Options: options}
}

// foldedSet returns names in lower case, sorted and without repeats.
func foldedSet(names []string) []string {
	folded := []string{}
	for _, name := range names {
		folded = append(folded, strings.ToLower(name))
	}
	slices.Sort(folded)
	return slices.Compact(folded)
}

// ignored lists the columns of --ignore.
func (r *Recipe) ignored() []string {
	return strings.FieldsFunc(r.Options["ignore"], func(c rune) bool { return c == ',' })
}

// departures says how a recipe differs from the pinned one.
func (r *Recipe) departures(pinned *Recipe) (all []string) {
	if !slices.Equal(r.Key, pinned.Key) {
		all = append(all, fmt.Sprintf("the key is %q and was %q", r.Key, pinned.Key))
	}
	compare := func(format, absent string, now, then map[string]string) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(then))...)))) {
			if now[name] != then[name] {
				all = append(all, fmt.Sprintf(format+" is %s and was %s", name, cmp.Or(now[name], absent), cmp.Or(then[name], absent)))
			}
		}
	}
	compare("--%s", "not given", r.Options, pinned.Options)
	compare("the column %q", "not compared", r.Columns, pinned.Columns)
	return all
}

// Covers reports whether --from and --to leave in all of a period. Evidence of less can spoil it, but not make it clean.
func (e *Evidence) Covers(p Period) bool {
	start := p.start()
	// within is false of a label that is no month or day.
	within := func(label string, holds func(first, next time.Time) bool) bool {
		digits := strings.ReplaceAll(label, "-", "")
		if day, err := time.Parse("20060102", digits); err == nil {
			return holds(day, day.AddDate(0, 0, 1))
		}
		month, err := time.Parse("200601", digits)
		return label == "" || err == nil && holds(month, month.AddDate(0, 1, 0))
	}
	return within(e.From, func(first, _ time.Time) bool { return !first.After(start) }) &&
		within(e.To, func(_, next time.Time) bool { return !next.Before(start.AddDate(0, 1, 0)) })
}

// check refuses what proves nothing. A column that one side has lost is a difference, and counts although it breaks the pin.
func (e *Evidence) check(pinned *Recipe) error {
	if e.Left.Rows+e.Right.Rows == 0 && !e.AllowEmpty {
		return errors.New("two empty tables are no evidence, unless --allow-empty says that they should be empty")
	}
	if pinned == nil || len(e.Left.OnlyColumns)+len(e.Right.OnlyColumns) > 0 {
		return nil
	}
	if all := e.Recipe.departures(pinned); all != nil {
		return fmt.Errorf("the table's first evidence pinned how it is compared, and %s: compare it as before, or start its proof again with \"hatbus cutover void\"", strings.Join(all, "; "))
	}
	return nil
}
