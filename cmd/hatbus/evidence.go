package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/internal/migration/cutover"
	"github.com/hatbus/hatbus/internal/migration/ledger"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/tables/registry"
)

// evidenceFlags make reconcile store its result in a ledger. Without --ledger, its methods do nothing.
type evidenceFlags struct {
	ledgerFlags
	period     string
	allowEmpty bool
}

func (f *evidenceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.ledgerFlags.register(flags)
	flags.StringVar(&f.period, "period", "", "the `MONTH` to store the result for, such as 2026-07")
	flags.StringVar(&f.entry.Table, "as", "", "the ledger's name for the `TABLE`")
	flags.BoolVar(&f.allowEmpty, "allow-empty", false, "accept two empty tables as evidence")
}

// check refuses, before any row is read, a comparison that could not be stored. It also notes in the entry which two
// tables are compared.
func (f *evidenceFlags) check(ctx context.Context, where [2]string, tables [2]engine.Table) error {
	if f.path == "" {
		return f.checkUnused()
	}
	if f.period == "" || f.entry.Table == "" {
		return errors.New("--ledger needs to know what the evidence is of, as in --period 2026-07 --as sales")
	}
	if tables[0].Schema().Overlaps(tables[1].Schema()) {
		return errors.New("both sides read the same table or file, " +
			"and one location compared with itself is no evidence")
	}
	if err := checkNames(f.path, f.period, f.entry.Table); err != nil {
		return err
	}
	if err := f.entry.Period.UnmarshalText([]byte(f.period)); err != nil {
		return fmt.Errorf("--period: %w", err)
	}

	l, err := ledger.Read(ctx, f.path)
	if err != nil {
		return err
	}
	if err := l.Admits(f.entry.Table, f.entry.Period); err != nil {
		return err
	}

	table, _ := l.Table(f.entry.Table) // Admits has found it
	f.entry.Evidence = describeSides(ctx, table, where, tables)
	f.entry.Evidence.AllowEmpty = f.allowEmpty
	return l.Guard(f.stamp(cutover.Record))
}

// checkUnused refuses the flags that mean nothing without --ledger.
func (f *evidenceFlags) checkUnused() error {
	if cmp.Or(f.period, f.entry.Table, f.entry.Actor, f.entry.Reason) != "" || f.allowEmpty {
		return errors.New("--period, --as, --allow-empty, --actor and --reason are for evidence: " +
			"name its ledger with --ledger FILE")
	}
	return nil
}

// describeSides returns evidence that so far only names its sides.
func describeSides(ctx context.Context, of *cutover.Table, where [2]string, tables [2]engine.Table) *cutover.Evidence {
	evidence := &cutover.Evidence{
		Left:  cutover.NewSide(tables[0].Schema()),
		Right: cutover.NewSide(tables[1].Schema()),
	}
	oldSide, _ := of.Sides(evidence)

	for i, side := range []*cutover.Side{&evidence.Left, &evidence.Right} {
		platform := cutover.New
		if side == oldSide {
			platform = cutover.Legacy
		}
		side.StandsInFor = findThirdTable(ctx, where[i], of.Alternatives(side, platform), tables)
	}
	return evidence
}

// findThirdTable returns the first of some names under which a database has a table that is not being compared.
func findThirdTable(ctx context.Context, where string, names []string, compared [2]engine.Table) string {
	for _, name := range names {
		table, err := registry.OpenTable(ctx, where, engine.ScanOptions{Table: name})
		if err != nil {
			continue // there is none, or none that this user could have compared
		}

		found := table.Schema()
		_ = table.Close() // nothing was read
		if !found.Overlaps(compared[0].Schema()) && !found.Overlaps(compared[1].Schema()) {
			return found.Table.String()
		}
	}
	return ""
}

// store appends the result to the ledger, and says what the table still lacks.
func (f *evidenceFlags) store(
	ctx context.Context, cmd *cobra.Command, result *reconcile.Result, options *reconcile.Options,
) error {
	if f.path == "" {
		return nil
	}

	e := f.stamp(cutover.Record)
	e.Evidence.Complete(result, options)
	l, err := ledger.Append(ctx, f.path, e)
	if err != nil {
		return fmt.Errorf("the evidence was not stored: %w", err)
	}

	table, _ := l.Table(e.Table) // the entry was taken
	standing := cmp.Or(l.Lack(table), string(l.Stage(table)))
	say(cmd, "Stored as entry %d of %s. `%s`: %s.", len(l.Lines), f.path, e.Table, standing)
	sayOverrides(cmd, e)
	if l.Last().Lapsed {
		say(cmd, "The switch of `%s` has lapsed.", table.Group.Name)
	}
	if !e.Evidence.Covers(e.Period) {
		say(cmd, "warning: --from and --to leave out some of %s, so this cannot make it clean", e.Period)
	}
	return nil
}
