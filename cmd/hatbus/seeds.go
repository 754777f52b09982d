package main

// This file is compare --seeds, which plays each scenario under many seeds.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/scenarios"
)

// seedTrials is one call of compare --seeds.
type seedTrials struct {
	*compareCommand
	cmd *cobra.Command
	// all holds the scenarios of --scenario, and then one for each --trigger.
	all []namedScenario

	// lines is used with --format csv, which prints a line for each simulation as soon as it has ended.
	lines data.Lines
	// played counts the simulations that have ended.
	played    int
	summaries []*seeds.Summary
}

func (c *compareCommand) runSeeds(cmd *cobra.Command, all []namedScenario) error {
	if c.seedCount < 1 || c.seedCount > scenarios.MaxSeeds {
		return fmt.Errorf("--seeds is %d: choose from 1 to 100 million", c.seedCount)
	}
	if c.scenario.options.Explain != "" {
		return errors.New("--explain tells of one seed: leave out --seeds, and name the seed with --seed")
	}

	if err := c.prepare(cmd, all); err != nil {
		return err
	}
	if c.seedCount > 1 && !slices.ContainsFunc(all, namedScenario.UsesSeed) {
		say(cmd, "warning: nothing is left to chance, so every seed gives the same result")
	}

	hasMigration := slices.ContainsFunc(all, namedScenario.IsMigration)
	t := &seedTrials{compareCommand: c, cmd: cmd, all: all, lines: data.NewLines(cmd.OutOrStdout(), hasMigration)}
	return c.bus.with(cmd, t.playAll, t.show)
}

func (t *seedTrials) playAll(ctx context.Context, on *bus.Bus) error {
	progress := terminal.NewProgress(t.cmd.ErrOrStderr(), "simulation")
	defer progress.Close()

	for i, scenario := range t.all {
		// Each file may have a seed of its own, but all scenarios must meet the same seeds.
		scenario.Scenario = scenario.AtSeed(t.all[0].Seed())

		summary, err := t.play(ctx, on, scenario, progress)
		if err != nil {
			return fmt.Errorf("%s: %w", scenario.name, t.endLinesEarly(err))
		}

		summary.Replay = t.replayCommand(i, summary.WorstSeed)
		t.summaries = append(t.summaries, summary)
	}
	return nil
}

// play runs one scenario under all seeds. It then runs the worst seed again, for the details that a batch leaves out.
func (t *seedTrials) play(
	ctx context.Context, on *bus.Bus, scenario namedScenario, progress *terminal.Progress,
) (*seeds.Summary, error) {
	summary := seeds.NewSummary(scenario.Scenario)
	collect := func(outcome *scenarios.Outcome) error {
		summary.Add(outcome.Seed, &outcome.Counts)
		t.failOn.note(scenario.name, outcome.Seed, &outcome.Counts)

		t.played++
		progress.Show(t.played, len(t.all)*t.seedCount)
		if t.format.value != "csv" {
			return nil
		}
		return t.lines.Add(scenario.name, outcome.Seed, &outcome.Counts)
	}

	err := scenario.Sweep(ctx, on, scenarios.Sweep{Seeds: t.seedCount, Full: t.failOn.needsRows()}, collect)
	if err != nil {
		return nil, err
	}

	summary.Worst, err = scenario.AtSeed(summary.WorstSeed).Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	summary.Worst.Scenario = scenario.name
	return summary, nil
}

// endLinesEarly finishes the CSV that an error has cut short, and says that it is incomplete. It returns the error.
func (t *seedTrials) endLinesEarly(err error) error {
	if t.format.value != "csv" || t.played == 0 || isClosedPipe(err) {
		return err
	}

	say(t.cmd, "The lines so far are whole, but they cover only some of the simulations.")
	return errors.Join(err, t.lines.Close())
}

// replayCommand returns the command that runs the scenario at an index of all, under one seed.
func (t *seedTrials) replayCommand(index int, seed int64) string {
	if index < len(t.names) {
		return t.scenario.replayCommand(t.cmd, t.names[index], "", seed)
	}

	trigger := t.scenario.options.Triggers[index-len(t.names)]
	return t.scenario.replayCommand(t.cmd, t.names[0], trigger, seed)
}

func (t *seedTrials) show() error {
	if err := t.printSummaries(t.cmd.OutOrStdout()); err != nil {
		return err
	}
	for _, summary := range t.summaries {
		t.warnOfHindsight(t.cmd, summary.Worst)
	}

	page := func(to io.Writer) error { return html.Seeds(to, t.summaries) }
	if err := t.report.write(t.cmd, page); err != nil {
		return err
	}
	return t.failOn.verdict()
}

func (t *seedTrials) printSummaries(out io.Writer) error {
	switch t.format.value {
	case "csv":
		return t.lines.Close()
	case "json":
		return data.SeedsJSON(out, t.summaries)
	default:
		return terminal.Seeds(out, t.summaries)
	}
}
