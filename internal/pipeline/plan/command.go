package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Command is a program with its arguments. A file may also write it as one line for the shell.
type Command []string

var shell = []string{"/bin/sh", "-c"}

// UnmarshalText reads a line for the shell.
func (c *Command) UnmarshalText(line []byte) error {
	*c = nil
	if strings.TrimSpace(string(line)) != "" {
		*c = append(slices.Clone(shell), string(line))
	}
	return nil
}

// MarshalYAML writes the form that was read.
func (c Command) MarshalYAML() (any, error) {
	if len(c) == len(shell)+1 && slices.Equal(c[:len(shell)], shell) {
		return c[len(shell)], nil
	}
	return []string(c), nil
}

// Hash stands for the command wherever the command itself may not go. It is empty for no command.
func (c Command) Hash() string {
	if len(c) == 0 {
		return ""
	}

	sum := sha256.New()
	for _, argument := range c {
		sum.Write(fmt.Appendf(nil, "%d:%s", len(argument), argument))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
