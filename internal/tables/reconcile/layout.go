package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// layout says which columns of the two tables go together, and how each is read.
type layout struct {
	*Options
	schemas [2]*engine.Schema
	// all holds every column of either side, and compared those of the hash, both by name.
	all, compared []*column
	// key indexes compared.
	key []int
	// partition and changedAt may be nil, and need not be compared.
	partition, changedAt *column
	cutoff               []byte
	// reads lists the columns to scan on each side.
	reads [2][]int
	only  [2][]string
}

type column struct {
	// name is as the left side has it after renaming, or else the right.
	name string
	// in is what each side says of it, or nil. at is its index in the table, and cell its place in a scanned row.
	in       [2]*engine.ScanColumn
	at, cell [2]int
	ignored  bool

	typ      canon.Type
	from     string
	rule     [2]canon.Rule
	spelling bool
}

func newLayout(schemas [2]*engine.Schema, options *Options) (*layout, error) {
	l := &layout{Options: options, schemas: schemas}
	for _, step := range []func() error{l.refuseTitles, l.match, l.choose, l.resolveTypes, l.resolveKey, l.resolvePartition, l.resolveCutoff} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// rename returns each side's names under --map. OLD is looked for on the left, and else on the right.
func (l *layout) rename() (names [2][]string, err error) {
	var original [2][]string
	for side, schema := range l.schemas {
		for _, c := range schema.Columns {
			original[side] = append(original[side], c.Name)
		}
		names[side] = slices.Clone(original[side])
	}
	for _, pair := range l.Map {
		side, at := left, fold.Index(original[left], pair[0])
		if at < 0 {
			side, at = right, fold.Index(original[right], pair[0])
		}
		if at < 0 {
			return names, fmt.Errorf("--map: neither table has a column %s: %s", delimited.Quote(pair[0]), suggest.Hint(pair[0], original[left]))
		}
		names[side][at] = pair[1]
	}
	return names, nil
}

// match pairs the columns by their folded names.
func (l *layout) match() error {
	names, err := l.rename()
	if err != nil {
		return err
	}
	byName := map[string]*column{}
	for side, schema := range l.schemas {
		for at, name := range names[side] {
			c := byName[fold.Case(name)]
			if c == nil {
				c = &column{name: name}
				byName[fold.Case(name)], l.all = c, append(l.all, c)
			}
			if c.in[side] != nil {
				return fmt.Errorf("%s has two columns called %s, since case does not count: give one another name, with --map if their case differs", schema.Name, delimited.Quote(name))
			}
			c.in[side], c.at[side] = &schema.Columns[at], at
		}
	}
	if l.schemas[left].Text || l.schemas[right].Text {
		l.matchSpaced(byName)
	}
	slices.SortFunc(l.all, func(a, b *column) int { return cmp.Compare(fold.Case(a.name), fold.Case(b.name)) })
	return nil
}

// matchSpaced lets a header such as "Order ID" stand for order_id, where that has no partner either.
func (l *layout) matchSpaced(byName map[string]*column) {
	l.all = slices.DeleteFunc(l.all, func(c *column) bool {
		other := byName[strings.Join(strings.Fields(fold.Case(c.name)), "_")]
		for side := range c.in {
			if other != nil && other != c && c.in[1-side] == nil && other.in[side] == nil {
				other.in[side], other.at[side] = c.in[side], c.at[side]
				return true
			}
		}
		return false
	})
}

// find returns the column that a flag names, by its name after or before --map.
func (l *layout) find(flag, name string) (*column, error) {
	names := make([]string, len(l.all))
	for i, c := range l.all {
		names[i] = c.name
	}
	at := fold.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(l.all, func(c *column) bool {
			return slices.ContainsFunc(c.in[:], func(in *engine.ScanColumn) bool { return in != nil && fold.Case(in.Name) == fold.Case(name) })
		})
	}
	if at < 0 {
		return nil, fmt.Errorf("%s: neither table has a column %s: %s", flag, delimited.Quote(name), suggest.Hint(name, names))
	}
	return l.all[at], nil
}

// choose settles which columns are compared, and which are on one side only.
func (l *layout) choose() error {
	for _, name := range l.Ignore {
		c, err := l.find("--ignore", name)
		if err != nil {
			return err
		}
		c.ignored = true
	}
	for _, c := range l.all {
		switch {
		case c.ignored:
		case c.in[right] == nil:
			l.only[left] = append(l.only[left], c.name)
		case c.in[left] == nil:
			l.only[right] = append(l.only[right], c.name)
		default:
			if err := l.scan(c); err != nil {
				return err
			}
			l.compared = append(l.compared, c)
		}
	}
	if len(l.compared)+len(l.only[left])+len(l.only[right]) == 0 {
		return errors.New("--ignore leaves no column to compare")
	}
	if len(l.compared) == 0 {
		return fmt.Errorf("the tables have no column in common to compare (%.100q and %.100q): pair them with --map OLD=NEW or, if a header is misread, give --skip-lines",
			strings.Join(l.only[left], ", "), strings.Join(l.only[right], ", "))
	}
	return nil
}

// scan has a column read on the sides that have it.
func (l *layout) scan(c *column) error {
	for side, in := range c.in {
		switch {
		case in == nil || slices.Contains(l.reads[side], c.at[side]):
		case in.Unreadable:
			return fmt.Errorf("%s: the column %s is of the type %s, which hatbus cannot compare: export it as text or JSON, or leave it out with --ignore",
				l.schemas[side].Name, delimited.Quote(in.Name), in.Declared)
		default:
			c.cell[side], l.reads[side] = len(l.reads[side]), append(l.reads[side], c.at[side])
		}
	}
	return nil
}

// resolveKey takes --key, or else the first primary key all of whose columns are compared.
func (l *layout) resolveKey() error {
	for _, name := range l.Key {
		c, err := l.find("--key", name)
		if err != nil {
			return err
		}
		at := slices.Index(l.compared, c)
		if at < 0 {
			return fmt.Errorf("--key: the column %s must be in both tables, and not ignored: pair it with --map OLD=NEW", delimited.Quote(name))
		}
		if !slices.Contains(l.key, at) {
			l.key = append(l.key, at)
		}
	}
	for side := 0; side < len(l.schemas) && l.key == nil; side++ {
		for _, name := range l.schemas[side].Key {
			l.key = append(l.key, slices.IndexFunc(l.compared, func(c *column) bool { return c.in[side].Name == name }))
		}
		if slices.Contains(l.key, -1) {
			l.key = nil
		}
	}
	return nil
}

func (l *layout) resolvePartition() (err error) {
	if l.Partition == "" {
		if l.From+l.To != "" {
			return errors.New("--from and --to choose partitions, so they need --partition, such as --partition created_at:month")
		}
		return nil
	}
	if l.partition, err = l.find("--partition", l.Partition); err != nil {
		return err
	}
	if slices.Contains(l.partition.in[:], nil) {
		return fmt.Errorf("--partition: the column %s must be in both tables: pair it with --map OLD=NEW", delimited.Quote(l.Partition))
	}
	for _, label := range []string{l.From, l.To} {
		if l.By != "" && label != "" && !canon.HasISODate([]byte((label + "-01")[:min(len(label)+3, 10)])) || l.By != "" && len(label) > 10 {
			return fmt.Errorf("%s is no label of a %s: write --from and --to as 2026-07 or 2026-07-14", delimited.Quote(label), l.By)
		}
	}
	return cmp.Or(l.scan(l.partition), l.resolveType(l.partition))
}

func (l *layout) resolveCutoff() (err error) {
	if (l.ChangedAt == "") != (l.Cutoff == "") {
		return errors.New("--changed-at and --cutoff go together: name the column that stamps a change, and the time after which one is late")
	} else if l.Cutoff == "" {
		return nil
	}
	if l.changedAt, err = l.find("--changed-at", l.ChangedAt); err != nil {
		return err
	}
	cutoff, kind, err := (&canon.Rule{Type: canon.Instant, Zone: l.Zone}).Append(nil, []byte(l.Cutoff))
	if l.cutoff = cutoff; err != nil || kind != canon.IsInstant || !canon.HasISODate(cutoff) {
		return fmt.Errorf("--cutoff: %s is not a time: write one such as 2026-07-14T02:00:00Z", delimited.Quote(l.Cutoff))
	}
	return l.scan(l.changedAt)
}
