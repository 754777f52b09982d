// Package needy has tests that are skipped. The tests of testtool run them, and read what the go command prints.
package needy

import (
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

func TestSlow(t *testing.T) {
	testtool.Slow(t, "it takes long")
}

func TestNeedsAProgram(t *testing.T) {
	testtool.Find(t, "no-such-program", "fetch it")
}

func TestNeedsItToo(t *testing.T) {
	testtool.Find(t, "no-such-program", "fetch it")
}
