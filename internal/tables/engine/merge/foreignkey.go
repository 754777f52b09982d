package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/tables/engine"
)

// ForeignKey is a foreign key of the target, by which a row of Child refers to a row of Parent.
type ForeignKey struct {
	Name     string
	Child    KeyEnd
	Parent   KeyEnd
	OnDelete Action
	OnUpdate Action
	// SetOnDelete names the columns that SetNull or SetDefault changes after a delete, if it is not all of them.
	SetOnDelete []string
	// NotValid says that the rows which are there need not satisfy it.
	NotValid bool

	// guardsSynced says that its actions could reach a synced table, directly or through further foreign keys.
	guardsSynced bool
}

// KeyEnd is one of the two tables of a foreign key.
type KeyEnd struct {
	Name string
	// SQL selects the rows that the key covers.
	SQL     string
	Columns []string
	// Family has the SQL names of the table and of those that share its rows: its partitions, and the tables that it
	// is a partition of.
	Family []string

	// loaded has the tables of this round that are in Family.
	loaded []*Table
	// synced says that this round or any other sync loads a table in Family.
	synced bool
}

// Action is what a foreign key does to a child's rows when their parent is deleted or updated.
type Action string

// The actions. NoAction stands for RESTRICT too.
const (
	NoAction   Action = ""
	Cascade    Action = "CASCADE"
	SetNull    Action = "NULL"
	SetDefault Action = "DEFAULT"
)

// columns returns the key's columns under an alias.
func (e *KeyEnd) columns(alias string) []string { return prefixed(alias+".", quoted(e.Columns)) }

// linkForeignKeys ties the foreign keys to the round's tables. synced has the SQL name of every table that has a state.
func linkForeignKeys(keys []*ForeignKey, tables []*Table, synced map[string]bool) {
	byName := map[string]*Table{}
	for _, table := range tables {
		byName[table.SQL()] = table
	}
	link := func(end *KeyEnd) {
		for _, name := range end.Family {
			if table := byName[name]; table != nil {
				end.loaded = append(end.loaded, table)
			}
			end.synced = end.synced || byName[name] != nil || synced[name]
		}
	}

	byChild := map[string][]*ForeignKey{}
	for _, key := range keys {
		link(&key.Child)
		link(&key.Parent)
		for _, table := range key.Child.loaded {
			table.parents = append(table.parents, key)
		}
		for _, table := range key.Parent.loaded {
			table.children = append(table.children, key)
		}
		for _, name := range key.Child.Family {
			byChild[name] = append(byChild[name], key)
		}
	}

	var guard func(key *ForeignKey)
	guard = func(key *ForeignKey) {
		if key.guardsSynced {
			return
		}
		key.guardsSynced = true
		if key.OnDelete == NoAction && key.OnUpdate == NoAction {
			return
		}
		for _, above := range byChild[key.Parent.Family[0]] {
			if above.OnDelete == Cascade || above.OnUpdate == Cascade {
				guard(above)
			}
		}
	}
	for _, key := range keys {
		if key.Child.synced {
			guard(key)
		}
	}
}

// parentsFirst orders tables so that each comes after those that it refers to. A cycle is cut anywhere.
func parentsFirst(tables []*Table) []*Table {
	waiting := map[*Table]bool{}
	for _, table := range tables {
		waiting[table] = true
	}

	var ordered []*Table
	var visit func(table *Table)
	visit = func(table *Table) {
		if !waiting[table] {
			return
		}
		waiting[table] = false
		for _, key := range table.parents {
			for _, parent := range key.Parent.loaded {
				visit(parent)
			}
		}
		ordered = append(ordered, table)
	}
	for _, table := range tables {
		visit(table)
	}
	return ordered
}

func (t *Table) refersToItself() bool {
	return slices.ContainsFunc(t.parents, func(key *ForeignKey) bool { return slices.Contains(key.Parent.loaded, t) })
}

// referrers is a query of the child's rows, as c, that refer to the table's row.
func (k *ForeignKey) referrers() string {
	return "SELECT 1 FROM " + k.Child.SQL + " AS c WHERE " + allEqual(k.Child.columns("c"), k.Parent.columns("t"))
}

// unreferenced is the condition that no row refers to the table's row.
func (t *Table) unreferenced() string {
	condition := "true"
	for _, key := range t.children {
		condition += " AND NOT EXISTS (" + key.referrers() + ")"
	}
	return condition
}

// referencedColumns indexes the columns whose change would change what a foreign key refers to.
func (t *Table) referencedColumns(key *ForeignKey) []int {
	isReferenced := func(column Column) bool { return slices.Contains(key.Parent.Columns, column.Name) }
	if slices.ContainsFunc(t.Catalog.Columns, func(column Column) bool { return column.Generated && isReferenced(column) }) {
		return t.writable()
	}
	return t.columnsWhere(func(column Column) bool {
		return isReferenced(column) && (!column.Key || column.Collation != "" || column.Cast != "")
	})
}

// guardPut fails with ErrForeignKey if writing the staged rows would set off an action that must not happen.
func (t *Table) guardPut(ctx context.Context) error {
	replaced := t.replaced()
	for _, key := range t.children {
		var affected string
		switch columns := t.referencedColumns(key); {
		case replaced != "" && key.OnDelete != NoAction:
			affected = replaced
		case replaced == "" && key.OnUpdate != NoAction && key.guardsSynced && len(columns) > 0:
			affected = t.changed(columns)
		default:
			continue
		}
		if err := t.guard(ctx, key, affected+" AND EXISTS ("+key.referrers()+")"); err != nil {
			return err
		}
	}
	return nil
}

// guardDelete fails with ErrForeignKey if deleting the rows that are gone would change a synced table.
func (t *Table) guardDelete(ctx context.Context) error {
	for _, key := range t.children {
		if key.OnDelete == NoAction || !key.guardsSynced {
			continue
		}
		referrers := key.referrers()
		if slices.Contains(key.Child.loaded, t) {
			referrers += " AND NOT (" + t.gone("c") + ")"
		}
		if err := t.guard(ctx, key, t.gone("t")+" AND EXISTS ("+referrers+")"); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) guard(ctx context.Context, key *ForeignKey, condition string) error {
	found, err := t.any(ctx, t.SQL()+" AS t WHERE "+condition)
	if !found {
		return err
	}
	return Mark(fmt.Errorf("the foreign key %q would change rows of %s", key.Name, key.Child.Name), ErrForeignKey)
}

// checkReplaceable refuses to replace rows whose own columns, such as a surrogate key, are referred to: they would
// come back with other values.
func (t *Table) checkReplaceable() error {
	if t.Source.Key != nil && !t.Settings.DeleteInsert {
		return nil
	}
	for _, key := range t.children {
		isReferenced := func(column Column) bool { return slices.Contains(key.Parent.Columns, column.Name) }
		if key.OnDelete != NoAction && slices.ContainsFunc(t.own, isReferenced) {
			return fmt.Errorf("to replace the rows of %s would change those of %s, through its foreign key: use %s, with a key",
				t.Target.Relation, key.Child.Name, t.Settings.With("write", "merge"))
		}
	}
	return nil
}

// The rest of this file does the work of the foreign keys while they are suspended.

// references is a temporary table with the key, as k0 and so on, and the referenced values, as r0 and so on, that the
// parent's rows had before this round changed them.
type references struct {
	name   string
	key    *ForeignKey
	parent *Table
}

func (r references) values(alias string) []string {
	values := make([]string, len(r.key.Parent.Columns))
	for i := range values {
		values[i] = fmt.Sprint(alias, ".r", i)
	}
	return values
}

// saveReferences remembers the rows that are about to be deleted, replaced or given other referenced values.
func (t *Table) saveReferences(ctx context.Context) ([]references, error) {
	var all []references
	for i, key := range t.children {
		conditions := []string{t.gone("t"), t.replaced()}
		if columns := t.referencedColumns(key); len(columns) > 0 && conditions[1] == "" {
			conditions[1] = t.changed(columns)
		}

		var selected []string
		for _, column := range t.Source.Key {
			selected = append(selected, fmt.Sprint(t.held([]int{column})[0], " AS k", column))
		}
		for j, value := range key.Parent.columns("t") {
			selected = append(selected, fmt.Sprint(value, " AS r", j))
		}

		saved := references{name: fmt.Sprintf("hatbus_references_%d_%d", t.index, i), key: key, parent: t}
		query := "SELECT " + list(selected) + " FROM " + t.SQL() + " AS t WHERE "
		statements := "CREATE TEMPORARY TABLE " + saved.name + " AS " + query + "false"
		for _, condition := range conditions {
			if condition != "" {
				statements += "; INSERT INTO " + saved.name + " " + query + condition
			}
		}
		if _, err := t.db.Exec(ctx, statements+"; ANALYZE "+saved.name); err != nil {
			return nil, err
		}
		all = append(all, saved)
	}
	return all, nil
}

// act does to a child that is the target's own what its foreign key would have done.
func (r references) act(ctx context.Context) error {
	key := r.key
	t := r.parent
	if key.guardsSynced {
		return nil
	}
	refersToOld := allEqual(key.Child.columns("c"), r.values("o"))
	sameRow := "false"
	wasThere := "false"
	if t.Source.Key != nil {
		sameRow = allEqual(t.held(t.Source.Key), numbered("o.k", t.Source.Key))
		wasThere = fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS e WHERE %s)", r.name, allEqual(t.held(t.Source.Key), numbered("e.k", t.Source.Key)))
	}

	// A new row that has the old value takes the place of the deleted one: the source has only changed its key.
	holdsOld := allEqual(key.Parent.columns("t"), r.values("o"))
	deleted := fmt.Sprintf("EXISTS (SELECT 1 FROM %[1]s AS o WHERE %[2]s AND NOT EXISTS (SELECT 1 FROM %[3]s AS t WHERE %[4]s) "+
		"AND NOT EXISTS (SELECT 1 FROM %[3]s AS t WHERE %[5]s AND NOT %[6]s))",
		r.name, refersToOld, t.SQL(), sameRow, holdsOld, wasThere)

	var statements []string
	switch key.OnDelete {
	case Cascade:
		statements = append(statements, "DELETE FROM "+key.Child.SQL+" AS c WHERE "+deleted)
	case SetNull, SetDefault:
		columns := key.Child.Columns
		if len(key.SetOnDelete) > 0 {
			columns = key.SetOnDelete
		}
		statements = append(statements, "UPDATE "+key.Child.SQL+" AS c SET "+key.OnDelete.assign(columns)+" WHERE "+deleted)
	}

	if key.OnUpdate != NoAction {
		assignments := key.OnUpdate.assign(key.Child.Columns)
		if key.OnUpdate == Cascade {
			assignments = list(pairs(quoted(key.Child.Columns), key.Parent.columns("t")))
		}
		statements = append(statements, fmt.Sprintf("UPDATE %s AS c SET %s FROM %s AS o JOIN %s AS t ON %s WHERE %s AND (%s) IS NOT TRUE",
			key.Child.SQL, assignments, r.name, t.SQL(), sameRow, refersToOld, holdsOld))
	}

	for _, statement := range statements {
		if _, err := t.db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// assign sets columns to NULL or to DEFAULT.
func (a Action) assign(columns []string) string {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = location.Quote(column) + " = " + string(a)
	}
	return list(assignments)
}

// check looks for rows that still refer to a value which the parent no longer has.
func (r references) check(ctx context.Context) error {
	referred := fmt.Sprintf("(%s) IN (SELECT %s FROM %s AS o)", list(r.key.Child.columns("c")), list(r.values("o")), r.name)
	if err := r.parent.checkOrphans(ctx, r.key, referred); err != nil {
		return err
	}
	_, err := r.parent.db.Exec(ctx, "DROP TABLE "+r.name)
	return err
}

// checkParents looks for written rows that refer to nothing.
func (t *Table) checkParents(ctx context.Context) error {
	for _, key := range t.parents {
		if err := t.checkOrphans(ctx, key, t.Staged("c")); err != nil {
			return err
		}
	}
	return nil
}

// checkOrphans looks among some rows of a key's child, as c, for one whose parent is not there.
func (t *Table) checkOrphans(ctx context.Context, key *ForeignKey, among string) error {
	bothSynced := key.Child.synced && key.Parent.synced
	if key.NotValid && bothSynced {
		return nil
	}
	columns := key.Child.columns("c")
	orphan, err := t.first(ctx, "SELECT %s FROM %s AS c WHERE %s AND %s AND NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s)",
		list(columns), key.Child.SQL, among, noneNull(columns), key.Parent.SQL, allEqual(key.Parent.columns("t"), columns))
	if orphan == nil {
		return err
	}

	both := slices.Concat(key.Child.loaded, key.Parent.loaded)
	partlyRead := func(table *Table) bool { return table.Settings.Method == engine.Watermark && !table.Whole }
	violation := fmt.Sprintf("a row of %s would refer to %.80q, which %s lacks, against the foreign key %q",
		key.Child.Name, orphan, key.Parent.Name, key.Name)
	switch {
	case !key.Child.synced:
		return fmt.Errorf("%s: sync %s too, or delete such rows from it", violation, key.Child.Name)
	case !key.Parent.synced:
		return fmt.Errorf("%s: sync %s too, in the same command or before it", violation, key.Parent.Name)
	case key.Child.loaded == nil || key.Parent.loaded == nil:
		t.note("%s and %s are synced apart, so the foreign key %q holds again only once both have caught up",
			key.Child.Name, key.Parent.Name, key.Name)
		return nil
	case slices.ContainsFunc(both, partlyRead):
		// The source's foreign key changes a child's rows, and may leave their stamps alone.
		return &engine.RereadError{Reason: "the source has changes that the cursor missed"}
	case slices.ContainsFunc(both, (*Table).missesDeletes):
		return fmt.Errorf("%s: if the source has deleted that row, %s deletes it here too", violation, t.Settings.Name("deletes"))
	}
	return fmt.Errorf("%s: correct the source's rows, or drop that foreign key from the target", violation)
}
