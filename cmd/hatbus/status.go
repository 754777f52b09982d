package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve"
	"github.com/hatbus/hatbus/internal/live/folder"
)

// statusCommand holds the flags of hatbus status.
type statusCommand struct {
	remote remoteFlags
	format *choice
	failOn failOn
}

func newStatus() *cobra.Command {
	c := &statusCommand{format: newChoice("table", "json")}
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show what serve has done, and what each period waits for",
		Long: `Show the pipelines of a running serve, or one of them: what needs attention,
what runs, what each waiting period waits for, and the counts as of now.`,
		Example: `  hatbus status
  hatbus status orders --format json
  hatbus status --fail-on missing,stale,failed`,
		Args: asItsUseSays,
		RunE: c.run,
	}

	c.remote.register(cmd)
	cmd.Flags().Var(c.format, "format", "how to print the result")
	c.failOn.register(cmd)
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, names []string) error {
	if err := c.failOn.check(); err != nil {
		return err
	}

	var text json.RawMessage
	if err := c.remote.call(cmd, folder.Route(names...), nil, &text); err != nil {
		return err
	}
	var overview serve.Overview
	if err := json.Unmarshal(text, &overview); err != nil {
		return err
	}

	if err := c.print(cmd, text, &overview); err != nil {
		return err
	}
	return c.judge(&overview)
}

func (c *statusCommand) print(cmd *cobra.Command, text []byte, overview *serve.Overview) error {
	if c.format.value != "json" {
		return terminal.Served(cmd.OutOrStdout(), overview)
	}

	var indented bytes.Buffer
	if err := json.Indent(&indented, text, "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), indented.String())
	return err
}

// judge passes no check that serve cannot vouch for.
func (c *statusCommand) judge(overview *serve.Overview) error {
	if len(c.failOn.bounds) == 0 {
		return nil
	}

	for _, p := range overview.Pipelines {
		c.failOn.note(p.Scenario, p.Seed, &p.Counts)
	}
	if err := c.failOn.verdict(); err != nil {
		return err
	}

	hasDeadline := func(p serve.Pipeline) bool { return len(p.Deadlines) > 0 }
	isBlind := func(p serve.Pipeline) bool { return len(p.Live.FailingSources) > 0 }
	switch {
	case overview.Problem != "" || overview.Standby != "" || slices.ContainsFunc(overview.Pipelines, isBlind):
		return fmt.Errorf("--fail-on cannot be judged, since the counts are not up to date. %s", overview.Summary)
	case c.failOn.names("late") && !slices.ContainsFunc(overview.Pipelines, hasDeadline):
		return errors.New(noDeadline)
	}
	return nil
}
