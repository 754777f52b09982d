// Package compat compares hatbus with its release. Only tests use it.
//
// A fact is one line of text, such as "hatbus run --seed: accepts 7". A test lists the facts of the code that it is
// built with. Run in the release's source, it saves them as promises. Run anywhere else, it demands that each promise
// is still among the facts. So adding passes, and removing or changing fails. docs/compatibility.md has the details.
package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Release is the folder that holds what the release promised and stored.
type Release struct {
	Folder string
	// Program is the release's binary. It is set only while the promises are being recorded.
	Program string
}

// Find returns the release as the tests of the command see it. The script record.sh sets the variable.
func Find(tb testing.TB) Release {
	tb.Helper()
	folder, err := filepath.Abs("testdata/release")
	if err != nil {
		tb.Fatal(err)
	}
	return Release{Folder: folder, Program: os.Getenv("HATBUS_RECORD_RELEASE")}
}

// Recording reports whether this is the release itself, whose facts are to be saved.
func (r Release) Recording() bool { return r.Program != "" }

// Promises returns the lines of a file of promises, or nothing while they are being recorded.
func (r Release) Promises(tb testing.TB, file string) []string {
	tb.Helper()
	if r.Recording() {
		return nil
	}

	text, err := os.ReadFile(filepath.Join(r.Folder, "promises", file))
	if err != nil {
		tb.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

// Check fails the test for each promise in a file that is not among the facts. While recording, it writes the file.
func (r Release) Check(tb testing.TB, file string, facts []string) {
	tb.Helper()
	facts = slices.Compact(slices.Sorted(slices.Values(facts)))
	if r.Recording() {
		text := strings.Join(facts, "\n") + "\n"
		if err := os.WriteFile(filepath.Join(r.Folder, "promises", file), []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
		return
	}

	for _, broken := range Broken(r.Promises(tb, file), facts) {
		tb.Errorf("%s: %s", file, broken)
	}
}

// Broken describes each promise that is not among the facts, with the new facts about the same thing.
func Broken(promises, facts []string) []string {
	promised := setOf(promises)
	kept := setOf(facts)
	instead := map[string]string{}
	for _, fact := range facts {
		if !promised[fact] {
			instead[topic(fact)] += "\n\tfound: " + fact
		}
	}

	var broken []string
	for _, promise := range promises {
		if !kept[promise] {
			broken = append(broken, "the release promised: "+promise+instead[topic(promise)])
		}
	}
	return broken
}

// topic is what a fact is about: the text before its first colon.
func topic(fact string) string {
	before, _, _ := strings.Cut(fact, ": ")
	return before
}

func setOf(lines []string) map[string]bool {
	set := map[string]bool{}
	for _, line := range lines {
		set[line] = true
	}
	return set
}
