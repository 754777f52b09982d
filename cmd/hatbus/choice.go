package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatbus/hatbus/internal/text/suggest"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
	// also matches further values, which whoever reads the flag will check. It may be nil.
	also *regexp.Regexp
}

// newChoice returns a flag whose default is the first word. If that word is empty, the flag has no default.
func newChoice(allowed ...string) *choice {
	if allowed[0] == "" {
		return &choice{allowed: allowed[1:]}
	}
	return &choice{value: allowed[0], allowed: allowed}
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	word := strings.ToLower(value)
	isAlso := c.also != nil && c.also.MatchString(word)
	if !isAlso && !slices.Contains(c.allowed, word) {
		return errors.New(suggest.Hint(value, c.allowed))
	}

	c.value = word
	return nil
}

// completeChoices lets the shell complete every choice of a command and of those below it.
func completeChoices(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if c, ok := flag.Value.(*choice); ok {
			complete(cmd, flag.Name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp))
		}
	})

	for _, below := range cmd.Commands() {
		completeChoices(below)
	}
}

// complete tells the shell how to complete the value of a flag.
func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, with); err != nil {
		panic(err) // the flag is not defined, or has a completion already
	}
}
