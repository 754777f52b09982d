package main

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

// sweep is compare --seeds. all holds the scenarios of names, and then one for each --trigger.
func (s *simulation) sweep(cmd *cobra.Command, names []string, all []*scenarios.Scenario, count int) error {
	switch {
	case count < 1 || count > scenarios.MaxSeeds:
		return fmt.Errorf("--seeds is %d: choose from 1 to 100 million", count)
	case s.scenario.options.Explain != "":
		return errors.New("--explain tells of one seed: leave out --seeds, and name the seed with --seed")
	}
	if err := s.prepare(cmd, all); err != nil {
		return err
	}
	if count > 1 && !slices.ContainsFunc(all, (*scenarios.Scenario).UsesSeed) {
		say(cmd, "warning: nothing is left to chance, so every seed gives the same result")
	}

	var (
		out       = cmd.OutOrStdout()
		lines     = data.NewLines(out, slices.ContainsFunc(all, (*scenarios.Scenario).IsMigration))
		summaries = make([]*seeds.Summary, len(all))
	)
	return s.bus.with(cmd, func(ctx context.Context, on *bus.Bus) error {
		progress := terminal.NewProgress(cmd.ErrOrStderr(), "simulation")
		defer progress.Close()
		for i, scenario := range all {
			// Files may have seeds of their own, but all must face the same.
			scenario, summary := scenario.AtSeed(all[0].Seed()), &seeds.Summary{Certain: !scenario.UsesSeed()}
			err := scenario.Sweep(ctx, on, scenarios.Sweep{Seeds: count, Full: s.failOn.needsRows()}, func(o *scenarios.Outcome) error {
				summary.Add(o.Seed, &o.Counts)
				s.failOn.note(scenario.Name(), &o.Counts)
				if progress.Show(i*count+summary.Seeds, len(all)*count); s.format.value == "csv" {
					return lines.Add(scenario.Name(), o.Seed, &o.Counts)
				}
				return nil
			})
			if err == nil {
				summary.Worst, err = scenario.AtSeed(summary.WorstSeed).Run(ctx, nil)
			}
			if err != nil && !isClosedPipe(err) && s.format.value == "csv" && i+summary.Seeds > 0 {
				say(cmd, "The lines so far are whole, and only a part of the sweep.")
				err = errors.Join(err, lines.Close())
			}
			if err != nil {
				return fmt.Errorf("%s: %w", scenario.Name(), err)
			}
			if extra := i - len(names); extra < 0 {
				summary.Replay = s.scenario.again(cmd, names[i], "", summary.WorstSeed)
			} else {
				summary.Replay = s.scenario.again(cmd, names[0], s.scenario.options.Triggers[extra], summary.WorstSeed)
			}
			summaries[i] = summary
		}
		return nil
	}, func() (err error) {
		switch s.format.value {
		case "csv":
			err = lines.Close()
		case "json":
			err = data.SeedsJSON(out, summaries)
		default:
			err = terminal.Seeds(out, summaries)
		}
		for _, summary := range summaries {
			s.markHindsight(cmd, summary.Worst)
		}
		if err == nil {
			err = s.report.write(cmd, func(to io.Writer) error { return html.Seeds(to, summaries) })
		}
		if err != nil {
			return err
		}
		return s.failOn.verdict()
	})
}
