package scenarios_test

// A period's story tells each cause before its effect, and calls a run empty only if it read.

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

var (
	runStarts  = regexp.MustCompile(`^run (\d+) starts`)
	runEnds    = regexp.MustCompile(`^run (\d+) ends`)
	withinRun  = regexp.MustCompile(`^t\d (?:starts \(|\(|is called off in )run (\d+)`)
	taskStarts = regexp.MustCompile(`^(t\d) starts`)
	taskEnds   = regexp.MustCompile(`^(t\d) (?:\(run \d+\) )?(?:finishes|fails|crashes)`)
)

// storyReader follows a story line by line.
type storyReader struct {
	// fires counts the fires that have not started a run yet.
	fires              int
	fired, arrived     bool
	openRuns, attempts map[string]int
}

// read returns what should have been told before a line, and was not.
func (s *storyReader) read(line string) (lacking string) {
	subject := func(pattern *regexp.Regexp) string { return pattern.FindStringSubmatch(line)[1] }

	switch {
	case strings.Contains(line, " arrives") || strings.Contains(line, " lands"):
		s.arrived = true
	case strings.HasPrefix(line, "trigger fires"):
		s.fires++
		s.fired = true
	case strings.Contains(line, "it has fired") && !s.fired:
		return "the fire"
	case strings.HasPrefix(line, "a notification comes") && !s.arrived:
		return "the landing"
	case strings.HasPrefix(line, "the period is running") && len(s.openRuns) == 0:
		return "a run that has not ended"
	case runStarts.MatchString(line):
		s.openRuns[subject(runStarts)] = 1
		s.fires--
	case runEnds.MatchString(line) && s.openRuns[subject(runEnds)] == 0:
		return "the run's start"
	case runEnds.MatchString(line):
		delete(s.openRuns, subject(runEnds))
	case withinRun.MatchString(line) && s.openRuns[subject(withinRun)] == 0:
		return "the run's start, and not its end"
	case taskStarts.MatchString(line):
		s.attempts[subject(taskStarts)]++
	case taskEnds.MatchString(line) && s.attempts[subject(taskEnds)] == 0:
		return "the task's start"
	case taskEnds.MatchString(line):
		s.attempts[subject(taskEnds)]--
	}

	if s.fires < 0 {
		return "a fire"
	}
	return ""
}

func TestAStoryTellsCausesFirst(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		day := fmt.Sprintf("2026-10-%d", 21+rapid.IntRange(1, p.days).Draw(t, "day"))
		story := simulateWith(t, p.save(t, folder), scenarios.Options{Explain: day}).Story

		reader := storyReader{openRuns: map[string]int{}, attempts: map[string]int{}}
		for i, line := range story {
			if i > 0 && line.At < story[i-1].At {
				t.Fatalf("%v comes after %v", line, story[i-1])
			}
			lacking := reader.read(line.Text)
			if lacking != "" {
				t.Fatalf("%q needs %s before it, in %v", line.Text, lacking, story)
			}
		}
	})
}

func TestARunIsEmptyOnlyIfItRead(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := anyPipeline.Draw(t, "pipeline")
		// The last task reads, so that any of the others may stand in its way.
		reader := fmt.Sprint("t", len(p.tasks)-1)
		day := fmt.Sprintf("2026-10-%d", 21+p.days)
		with := scenarios.Options{Explain: day, Set: []string{"tasks." + reader + ".reads=[s0]"}}
		result := simulateWith(t, p.save(t, folder), with)

		var story strings.Builder
		for _, line := range result.Story {
			story.WriteString(line.Text + "\n")
		}

		outcomes := map[sink.Outcome]int64{}
		for i, run := range result.Runs {
			outcomes[run.Outcome]++
			if run.Period == day {
				read := strings.Contains(story.String(), fmt.Sprintf("%s starts (run %d)", reader, i+1))
				expect(t, fmt.Sprintf("whether run %d is blocked", i+1), run.Outcome == sink.Blocked, !read)
			}
		}
		expect(t, "empty", result.Tally.Empty, outcomes[sink.Empty])
		expect(t, "partial", result.Tally.Partial, outcomes[sink.Partial])
	})
}
