package main

// The small helpers that the tests of all commands share.

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// need returns a value that a test cannot go on without.
func need[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantWords(t *testing.T, output string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(output, word) {
			t.Errorf("want %q in:\n%s", word, output)
		}
	}
}

// writeFile writes a file in a folder of its own, and returns its path.
func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// entries returns the names in a folder.
func entries(t *testing.T, folder string) []string {
	t.Helper()
	all, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}

	var names []string
	for _, entry := range all {
		names = append(names, entry.Name())
	}
	return names
}

// result returns the JSON at the end of a command's output, without the messages that came before it.
func result(output string) string {
	start := strings.Index("\n"+output, "\n{")
	return output[start:]
}

// resultInMemory returns the JSON that a command gives with no broker. Over any bus it must give the same.
func resultInMemory(t *testing.T, args ...string) string {
	t.Helper()
	return result(startHatbus(t, args, "--in-memory").exits(0))
}

// eventually polls for something that sends no word when it happens.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(hangTimeout)
	ticks := time.Tick(10 * time.Millisecond)

	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		<-ticks
	}
}
