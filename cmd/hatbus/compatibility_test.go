package main

// A program that was written against the release keeps working: names may be added, and none is removed or changed.
// docs/compatibility.md says how the promises in testdata/release were recorded.

import (
	"fmt"
	"testing"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/internal/testtool/compat"
)

func TestCompatibleGoNames(t *testing.T) {
	testtool.Slow(t, "it asks the go command to describe every package")
	t.Parallel()
	release := compat.Find(t)
	release.Check(t, "go.txt", compat.GoNames(compat.PublicPackages(t), release.Promises(t, "go.txt")))
}

func TestCompatibleCommandsAndFlags(t *testing.T) {
	testtool.Slow(t, "it builds the commands anew for each value of each flag")
	compat.Find(t).Check(t, "commands.txt", compat.Commands(newRoot))
}

func TestCompatibleKindsOfEvent(t *testing.T) {
	t.Parallel()
	var facts []string
	for kind := range event.Kinds {
		subject := kind.Traits().Subject
		if kind.Traits().OfTask {
			subject += ".TASK"
		}
		facts = append(facts, fmt.Sprintf("kind %02d: %s", kind, subject))
	}
	compat.Find(t).Check(t, "kinds.txt", facts)
}
