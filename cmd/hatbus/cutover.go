package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/secret"
	"github.com/hatbus/hatbus/internal/migration/cutover"
	"github.com/hatbus/hatbus/internal/migration/ledger"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// ledgerFlags say where an entry goes, and who makes it.
type ledgerFlags struct {
	path  string
	entry cutover.Entry
}

func (f *ledgerFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "ledger", "", "the migration's ledger: one SQLite `FILE`")
	flags.StringVar(&f.entry.Actor, "actor", "", "the `NAME` to log (default the system's user)")
	flags.StringVar(&f.entry.Reason, "reason", "", "the `TEXT` to log as the reason")
}

// stamp completes the entry.
func (f *ledgerFlags) stamp(action cutover.Action) *cutover.Entry {
	f.entry.Action = action
	f.entry.At = time.Now().Truncate(time.Second)

	// The log can never be edited, so no password may get into it.
	f.entry.Actor = secret.Mask(cmp.Or(f.entry.Actor, systemUser()))
	f.entry.Reason = secret.Mask(f.entry.Reason)
	return &f.entry
}

func systemUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return cmp.Or(os.Getenv("USER"), fmt.Sprint("user ", os.Getuid()))
}

// checkNames refuses a location in the place of a name or a file, before a message or the ledger could repeat it.
func checkNames(names ...string) error {
	if slices.ContainsFunc(names, func(name string) bool { return secret.Mask(name) != name }) {
		return errors.New("a location with a password stands where the name of a table, a schema or a file belongs: " +
			"check the order of the arguments")
	}
	return nil
}

// sayOverrides tells what a step's reason has overridden.
func sayOverrides(cmd *cobra.Command, e *cutover.Entry) {
	for _, override := range e.Overrides {
		say(cmd, "warning: --reason overrides this, and the log says so: %s", override)
	}
}

type cuttingOver struct {
	ledgerFlags
	format, dateOrder *choice
	reads, schema     string
}

func newCutover() *cobra.Command {
	c := &cuttingOver{format: newChoice("table", "json"), dateOrder: newChoice("", "dmy", "mdy")}
	cmd := &cobra.Command{
		Use:   "cutover",
		Short: "Keep the ledger of a migration, which refuses an unproven switch",
		Long: `Keep the ledger of a dual-run migration. A group of tables may switch to the new platform once
each has two consecutive closed periods of clean evidence, from "hatbus reconcile --ledger".
A step that is refused exits with status 1, and says what is lacking. Where the message says so,
a --reason overrides the refusal, and the log keeps both.`,
		Example: `  hatbus cutover add finance sales refunds --needs-signature --ledger move.db
  hatbus cutover open 2026-07 --ledger move.db
  hatbus reconcile postgres://old/dwh postgres://new/dwh --table sales --ledger move.db --period 2026-07 --as sales
  hatbus cutover status --ledger move.db`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var steps []string
			for _, step := range cmd.Commands() {
				steps = append(steps, step.Name())
			}
			return fmt.Errorf("cutover has no step %.60q: %s", args[0], suggest.Hint(args[0], steps))
		},
	}
	c.register(cmd.PersistentFlags())
	cmd.PersistentFlags().Var(c.format, "format", "how to print the result")
	step := func(usage, example, short string, run func(*cobra.Command, []string) error) *pflag.FlagSet {
		sub := &cobra.Command{Use: usage, Short: short, Example: "  hatbus cutover " + example + " --ledger move.db", RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.check(cmd, args); err != nil {
				return err
			}
			return run(cmd, args)
		}}
		cmd.AddCommand(sub)
		return sub.Flags()
	}

	add := step("add GROUP TABLE...", "add finance sales refunds --legacy dbo --new mart", "Make a group of tables that switch together", c.change)
	add.BoolVar(&c.entry.NeedsSignature, "needs-signature", false, "let it switch only once it is signed")
	add.StringVar(&c.entry.Legacy, "legacy", "", "the `SCHEMA` of the old tables (default that in a table's name, or legacy)")
	add.StringVar(&c.entry.New, "new", "", "the `SCHEMA` of the new tables (default new)")
	step("remove GROUP TABLE...", `remove finance refnds --reason "misspelt"`, "Take tables out of a group that has not switched", c.change)

	amend := step("amend GROUP", `amend finance --new mart --reason "misspelt"`, "Correct a group's schemas, or the name of a table", c.change)
	amend.StringVar(&c.entry.Legacy, "legacy", "", "the right `SCHEMA` of the old tables")
	amend.StringVar(&c.entry.New, "new", "", "the right `SCHEMA` of the new tables")
	amend.StringVar(&c.entry.Table, "table", "", "the `TABLE` whose name is wrong")
	amend.StringVar(&c.entry.To, "to", "", "its right `NAME`")

	step("open PERIOD", "open 2026-07", "Open a month, which fixes its owners", c.change)
	step("close PERIOD", "close 2026-07", "Close a month, so that its evidence counts", c.change)
	step("sign GROUP", "sign finance", "Sign for a group", c.change)
	step("switch GROUP", "switch finance", "Give a proven group to the new platform, from the next period", c.change)
	step("rollback GROUP", `rollback finance --now --reason "tax is wrong"`, "Give a group back, from the next period", c.change).
		BoolVar(&c.entry.Now, "now", false, "also hand back the periods that have not closed; needs --reason")
	step("void TABLE", `void sales --reason "a new column"`, "Start a table's proof again, under another recipe", c.change)

	retire := step("retire TABLE", "retire sales --reads reads.csv", "Print the SQL that renames an old table or, two periods later, drops it", c.change)
	retire.StringVar(&c.reads, "reads", "", "a CSV `FILE` with the columns table, last_read and, if you know it, downstream")
	retire.Var(c.dateOrder, "date-order", "how to read a date such as 03/04/2026")

	step("status", "status", "Show each group's owner and next step", c.show)
	step("log", "log", "Show the audit trail", c.show)
	step("views", "views --schema dwh", "Print the SQL that points the old names at the owner", c.show).
		StringVar(&c.schema, "schema", "compat", "the `SCHEMA` of the views")
	return cmd
}

// check counts the arguments by the usage line, and looks at the names.
func (c *cuttingOver) check(cmd *cobra.Command, args []string) error {
	least := strings.Count(cmd.Use, " ")
	most := least
	if strings.HasSuffix(cmd.Use, "...") {
		most = math.MaxInt
	}

	isBlank := func(name string) bool { return strings.TrimSpace(name) == "" }
	// A name goes into SQL as it is, so it must be one that a terminal shows as it is.
	isUnfit := func(name string) bool {
		return !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl)
	}
	names := slices.Concat(args, []string{c.entry.Legacy, c.entry.New, c.entry.Table, c.entry.To, c.schema})

	switch {
	case len(args) < least || len(args) > most || slices.ContainsFunc(args, isBlank):
		return fmt.Errorf("write it as \"hatbus cutover %s --ledger FILE\"", cmd.Use)
	case slices.ContainsFunc(names, isUnfit):
		return errors.New("a name cannot hold a control character, or bytes that are not UTF-8")
	case c.path == "":
		return errors.New("name the migration's ledger with --ledger FILE")
	}
	return cmp.Or(checkNames(append(names, c.path, c.reads)...), noEmptyFlags(cmd))
}

func (c *cuttingOver) change(cmd *cobra.Command, args []string) error {
	e, err := c.newEntry(cmd, args)
	if err != nil {
		return err
	}

	l, err := ledger.Append(cmd.Context(), c.path, e)
	if errors.As(err, &cutover.Refusal{}) {
		return answerIsNo{err}
	} else if err != nil {
		return err
	}

	if len(l.Lines) == 1 {
		say(cmd, "Started a new ledger, %s. If you meant one that exists, delete this file and check --ledger.", c.path)
	}
	sayOverrides(cmd, e)
	return terminal.Step(cmd.OutOrStdout(), l, c.format.value == "json")
}

func (c *cuttingOver) newEntry(cmd *cobra.Command, args []string) (e *cutover.Entry, err error) {
	e = c.stamp(cutover.Action(cmd.Name()))
	switch e.Action {
	case cutover.Open, cutover.Close:
		err = e.Period.UnmarshalText([]byte(args[0]))
	case cutover.Void, cutover.Retire:
		e.Table = args[0]
		if c.reads != "" {
			e.Use, err = c.readUse(cmd)
		}
	default:
		e.Group = args[0]
		e.Tables = args[1:]
	}
	return e, err
}

func (c *cuttingOver) readUse(cmd *cobra.Command) (*cutover.Use, error) {
	l, err := ledger.Read(cmd.Context(), c.path)
	if err != nil {
		return nil, err
	}
	table, err := l.Table(c.entry.Table)
	if err != nil {
		return nil, err
	}
	return ledger.ReadUse(c.reads, table, c.dateOrder.value)
}

func (c *cuttingOver) show(cmd *cobra.Command, _ []string) error {
	l, err := ledger.Read(cmd.Context(), c.path)
	if err != nil {
		return err
	}

	out := cmd.OutOrStdout()
	asJSON := c.format.value == "json"
	switch {
	case cmd.Name() == "status" && asJSON:
		return data.JSON(out, l.Status(time.Now()))
	case cmd.Name() == "status":
		return terminal.Status(out, l.Status(time.Now()))
	case cmd.Name() == "log" && asJSON:
		return data.JSON(out, map[string]any{"entries": l.Lines})
	case cmd.Name() == "log":
		return terminal.Log(out, l.Lines)
	}

	sql, err := l.Views(c.schema)
	if err != nil {
		return err
	}
	if asJSON {
		return data.JSON(out, map[string]string{"sql": sql})
	}
	_, err = io.WriteString(out, sql)
	return err
}
