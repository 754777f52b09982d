package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/secret"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// scenarioFlags change a scenario as it is loaded.
type scenarioFlags struct {
	options          scenarios.Options
	seed             int64
	every, dateOrder *choice
}

func (f *scenarioFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	f.every, f.dateOrder = newChoice("", "hour", "day", "week", "month"), newChoice("", "dmy", "mdy")
	flags.Int64Var(&f.seed, "seed", 0, "the seed, in place of the scenario's")
	flags.StringArrayVar(&o.Set, "set", nil, "change a setting, as `KEY=VALUE`; may be repeated")
	flags.StringVar(&o.Arrivals, "arrivals", "", "replay the history or listing in this `FILE`; - is standard input")
	flags.StringVar(&o.Timezone, "timezone", "", "the `ZONE` in which days start and --due is read (default UTC)")
	flags.StringVar(&o.Due, "due", "", "when data is promised: a `TIME` such as \"18:00\" or \"+1d 06:00\" (default the period's end)")
	flags.StringVar(&o.From, "from", "", "the `DATE` of the first period")
	flags.StringVar(&o.To, "to", "", "the `DATE` of the last period")
	flags.Var(f.every, "every", "the length of a period (default what the labels show)")
	flags.StringVar(&o.ListingTimezone, "listing-timezone", "", "the `ZONE` of times that have no offset (default --timezone)")
	flags.Var(f.dateOrder, "date-order", "how to read a date such as 03/04/2026")
}

func (f *scenarioFlags) resolve(cmd *cobra.Command) scenarios.Options {
	o := f.options
	o.Stdin, o.Every, o.DateOrder = cmd.InOrStdin(), f.every.value, f.dateOrder.value
	if cmd.Flags().Changed("seed") {
		o.Seed = &f.seed
	}
	return o
}

// sayUnderstood prints each note and warning of the scenarios once.
func sayUnderstood(cmd *cobra.Command, all ...*scenarios.Scenario) {
	var said []string
	for _, s := range all {
		lines := slices.Clone(s.Notes())
		for _, warning := range s.Warnings() {
			lines = append(lines, "warning: "+warning)
		}
		for _, line := range lines {
			if !slices.Contains(said, line) {
				say(cmd, "%s", line)
				said = append(said, line)
			}
		}
	}
}

// again returns the command that runs a scenario at a seed with these flags, under a trigger if there is one.
func (f *scenarioFlags) again(cmd *cobra.Command, name, trigger string, seed int64) string {
	line := []string{"hatbus run --scenario", words.Shell(name), "--seed", strconv.FormatInt(seed, 10)}
	for _, name := range []string{"arrivals", "timezone", "due", "from", "to", "every", "listing-timezone", "date-order"} {
		if flag := cmd.Flag(name); flag.Changed {
			line = append(line, "--"+name, words.Shell(flag.Value.String()))
		}
	}
	if trigger != "" {
		line = append(line, "--trigger", words.Shell(trigger))
	}
	for _, setting := range f.options.Set {
		// In compare, a setting does not reach into a --trigger.
		if trigger == "" || !strings.HasPrefix(setting, "triggers") {
			line = append(line, "--set", words.Shell(secret.Mask(setting)))
		}
	}
	return strings.Join(line, " ")
}
