package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/scenarios"
)

type tuning struct {
	scenario       scenarioFlags
	bus            busFlags
	format         *choice
	name, maxDelay string
	allow          []string
	out, report    output
	// piped keeps standard input, which is read several times and saved beside --out.
	piped bytes.Buffer
}

func newTune() *cobra.Command {
	t := &tuning{format: newChoice("table", "json")}
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Recommend a trigger for a history or a scenario",
		Long: `Search schedules, look-backs, quiet periods, time-outs, sweeps and their pairs, and
recommend one. It fits on the first 70% of the periods, and reports the rest apart.`,
		Example: `  hatbus tune --arrivals arrivals.csv --timezone Europe/Istanbul --due "+1d 06:00"
  hatbus tune --arrivals arrivals.csv --allow schedule,sweep --max-delay 6h
  hatbus tune --scenario pipeline.yaml --out tuned.yaml --report tuned.html`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return t.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&t.name, "scenario", "", "a scenario file or a built-in scenario, by `NAME`")
	t.scenario.register(cmd)
	flags.StringSliceVar(&t.allow, "allow", kindNames(), "the `KINDS` of trigger to try")
	flags.StringVar(&t.maxDelay, "max-delay", "", "the longest mean delay to accept: a `DURATION` such as 6h")
	flags.Var(t.format, "format", "how to print the result")
	flags.StringVar(&t.out.path, "out", "", "write the scenario with the recommended trigger to this `FILE`")
	t.report.registerReport(cmd)
	t.bus.register(cmd)
	complete(cmd, "scenario", completeScenarios)
	complete(cmd, "allow", cobra.FixedCompletions(kindNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func kindNames() (names []string) {
	for _, kind := range plan.TriggerKinds {
		names = append(names, string(kind))
	}
	return names
}

func (t *tuning) options(cmd *cobra.Command) (tune.Options, error) {
	options := tune.Options{MaxDelay: -1}
	err := errors.Join(noEmptyFlags(cmd), t.bus.check(cmd), apart(t.out, t.report))
	switch {
	case err != nil:
		return options, err
	case t.name == "" && t.scenario.options.Arrivals == "":
		return options, errors.New("tune needs something to tune on: give --arrivals FILE or --scenario FILE")
	}
	for _, typed := range t.allow {
		kind := fold.Case(typed)
		if !slices.Contains(kindNames(), kind) {
			return options, fmt.Errorf("--allow: there is no trigger %.60q: %s", typed, suggest.Hint(typed, kindNames()))
		}
		options.Allow = append(options.Allow, plan.TriggerKind(kind))
	}
	if t.maxDelay != "" {
		if options.MaxDelay, err = calendar.ParseSpan(t.maxDelay); err != nil {
			return options, fmt.Errorf("--max-delay: %w", err)
		}
	}
	options.Load = func(triggers string, set ...string) (*scenarios.Scenario, error) {
		with := t.scenario.resolve(cmd)
		with.Stdin = io.MultiReader(bytes.NewReader(t.piped.Bytes()), io.TeeReader(with.Stdin, &t.piped))
		with.Set = slices.Concat(with.Set, set, []string{"triggers=[" + strings.Trim(triggers, "[]") + "]"})
		if t.name == "" {
			with.Set = append([]string{"name=tuned"}, with.Set...)
		}
		return scenarios.Load(cmp.Or(t.name, "olay"), with)
	}
	return options, nil
}

func (t *tuning) run(cmd *cobra.Command) error {
	options, err := t.options(cmd)
	if err != nil {
		return err
	}
	scenario, err := options.Load("{kind: event}")
	if err != nil {
		return err
	}
	if scenario.IsMigration() {
		return errors.New("tune does not judge a migration's promises: try triggers with \"hatbus compare --scenario goc --trigger …\"")
	}
	sayUnderstood(cmd, scenario)
	inputs := scenario.Inputs()
	if err := cmp.Or(t.out.check(inputs), t.report.check(inputs), t.saved().check(inputs)); err != nil {
		return err
	}
	var result *tune.Result
	return t.bus.with(cmd, func(ctx context.Context, on *bus.Bus) (err error) {
		progress := terminal.NewProgress(cmd.ErrOrStderr(), "simulation")
		defer progress.Close()
		options.Progress = progress.Show
		result, err = tune.Search(ctx, on, options)
		return err
	}, func() error {
		show := terminal.Tune
		if t.format.value == "json" {
			show = data.TuneJSON
		}
		if err := show(cmd.OutOrStdout(), result); err != nil {
			return err
		}
		return errors.Join(t.save(cmd, result), t.report.write(cmd, func(to io.Writer) error { return html.Tune(to, result) }))
	})
}

// saved is where a history that came from standard input goes.
func (t *tuning) saved() output {
	if t.out.path == "" || t.piped.Len() == 0 {
		return output{}
	}
	return output{t.out.path + ".arrivals"}
}

func (t *tuning) save(cmd *cobra.Command, result *tune.Result) error {
	if err := t.saved().write(cmd, func(to io.Writer) error {
		_, err := to.Write(t.piped.Bytes())
		return err
	}); err != nil {
		return err
	}
	return t.out.write(cmd, func(to io.Writer) error {
		text, err := result.Scenario.Text(filepath.Dir(t.out.path), t.saved().path)
		if err == nil {
			_, err = fmt.Fprintf(to, "# From hatbus tune. %s\n%s", result.Sentence, text)
		}
		return err
	})
}
