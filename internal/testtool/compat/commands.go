package compat

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// samples has a value of each kind. A flag's kind is told by those that it accepts, so that it may come to accept more.
var samples = []string{"text", "true", "7", "-7", "500ms"}

// Commands lists a program's commands with their flags. It makes the program anew for each value that it tries.
func Commands(newRoot func() *cobra.Command) []string {
	root := func() *cobra.Command { return withHelp(newRoot()) }
	return commandFacts(root)
}

// withHelp adds what the library otherwise adds only when a command runs.
func withHelp(cmd *cobra.Command) *cobra.Command {
	cmd.InitDefaultHelpCmd()
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	return cmd
}

func commandFacts(newCommand func() *cobra.Command) []string {
	cmd := newCommand()
	facts := []string{cmd.CommandPath() + ": is a command"}
	describe := func(flag *pflag.Flag) {
		for _, fact := range flagFacts(func() *pflag.Flag { return newCommand().Flag(flag.Name) }) {
			facts = append(facts, cmd.CommandPath()+" --"+flag.Name+": "+fact)
		}
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)

	for i := range cmd.Commands() {
		below := func() *cobra.Command { return withHelp(newCommand().Commands()[i]) }
		facts = append(facts, commandFacts(below)...)
	}
	return facts
}

func flagFacts(newFlag func() *pflag.Flag) []string {
	flag := newFlag()
	facts := []string{"takes a value"}
	if flag.NoOptDefVal != "" {
		facts = []string{"needs no value"}
	}
	if flag.Shorthand != "" {
		facts = append(facts, "is also -"+flag.Shorthand)
	}

	list, isList := flag.Value.(pflag.SliceValue)
	defaults := []string{flag.DefValue}
	if isList {
		facts = append(facts, "may be repeated")
		defaults = strings.Split(strings.Trim(flag.DefValue, "[]"), ",")
	}
	for _, value := range defaults {
		if value != "" {
			facts = append(facts, "has the default "+value)
		}
	}

	// The type of a flag that takes one of a few words is those words, with bars between them.
	values := samples
	if kind := flag.Value.Type(); strings.Contains(kind, "|") {
		values = strings.Split(kind, "|")
	}
	for _, value := range values {
		if newFlag().Value.Set(value) == nil {
			facts = append(facts, "accepts "+value)
		}
	}

	switch {
	case flag.Value.Set("a,b") != nil:
	case isList && !slices.Contains(list.GetSlice(), "a,b"):
		facts = append(facts, "splits at commas")
	default:
		facts = append(facts, "keeps commas")
	}
	return facts
}
