// Package transcript tests one role's step function against files that read as documentation.
//
// A file in the test's testdata folder starts with a scenario, as plan.go describes. After a line "---" come the events
// that the role is handed, each after ">", and below each, indented, the events that it answers with:
//
//	> 1d6h source.chunk p0 orders {"chunk":1,"version":1}
//	    1d6h trigger.fired p0 {"trigger":0,"reason":"a chunk was notified"}
//
// An event is its time since the calendar's start, its subject, its period, its source or task, and its body. Events
// get the IDs 1, 2, 3 and so on. A line "? NAME ARGUMENT" asks the role one of the questions that its test offers.
// A line that starts with "#" is a comment. "go test -update" writes the indented lines anew.
package transcript

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

var update = flag.Bool("update", false, "write the answers of the transcripts anew")

const indent = "    "

// Role is what a transcript talks to.
type Role struct {
	Step event.Step
	// Questions holds what a line with "?" may ask. Each item of an answer is printed as a line of JSON.
	Questions map[string]func(argument string) ([]any, error)
}

// Run plays each file of the folder testdata against a new role.
func Run(t *testing.T, newRole func(*plan.Plan) Role) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no transcripts: %v", err)
	}

	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			if err := check(path, newRole); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func check(path string, newRole func(*plan.Plan) Role) error {
	want, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	scenario, script, _ := strings.Cut(string(want), "\n---\n")
	p, err := parsePlan(scenario)
	if err != nil {
		return err
	}

	var played strings.Builder
	played.WriteString(scenario + "\n---\n")
	player := player{plan: p, role: newRole(p)}
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, indent) {
			continue
		}

		answers, err := player.play(strings.TrimSpace(line))
		if err != nil {
			return fmt.Errorf("%q: %w", line, err)
		}
		played.WriteString(line)
		for _, answer := range answers {
			played.WriteString(indent + answer + "\n")
		}
	}

	got := played.String()
	if *update {
		return os.WriteFile(path, []byte(got), 0o600)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		return fmt.Errorf("the role answered otherwise (-want +got):\n%s", diff)
	}
	return nil
}

type player struct {
	plan   *plan.Plan
	role   Role
	lastID uint64
}

// play returns the lines that answer one line of a transcript.
func (p *player) play(line string) ([]string, error) {
	if question, ok := strings.CutPrefix(line, "? "); ok {
		return p.ask(question)
	}
	if text, ok := strings.CutPrefix(line, "> "); ok {
		return p.hand(text)
	}
	if line != "" && !strings.HasPrefix(line, "#") {
		return nil, fmt.Errorf("a line starts with >, ? or #, and not with %q", line[:1])
	}
	return nil, nil
}

func (p *player) hand(text string) ([]string, error) {
	e, err := parseEvent(p.plan, text)
	if err != nil {
		return nil, err
	}
	p.lastID++
	e.ID = p.lastID

	answers, err := p.role.Step(&e, nil)
	if err != nil {
		return []string{"error: " + err.Error()}, nil //nolint:nilerr // a role's error is part of the transcript
	}

	var lines []string
	for i := range answers {
		line, err := formatEvent(p.plan, &answers[i])
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func (p *player) ask(question string) ([]string, error) {
	name, argument, _ := strings.Cut(question, " ")
	answer, ok := p.role.Questions[name]
	if !ok {
		return nil, fmt.Errorf("the test offers no question %q", name)
	}

	items, err := answer(argument)
	if err != nil {
		return nil, err
	}

	var lines []string
	for _, item := range items {
		line, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		lines = append(lines, string(line))
	}
	return lines, nil
}
