package main

// What a user of the nats CLI sees of a run.

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/testtool"
)

// storedSubjects returns the stream's count of messages on each subject.
func storedSubjects(t *testing.T, url string) (counts map[string]int) {
	t.Helper()
	output := nats(t, url, "stream", "subjects", "HATBUS", "--json").exits(0)
	if err := json.Unmarshal([]byte(output), &counts); err != nil {
		t.Fatalf("%v in:\n%s", err, output)
	}
	return counts
}

// seenSubjects reads a "nats sub" up to the tally, and returns how often it saw each subject.
func seenSubjects(sub *process) map[string]int {
	counts := map[string]int{}
	for counts["hatbus.olay.sink.tally"] == 0 {
		subject := sub.await(`^\[#\d+\] Received .*(hatbus\.[\w.]+)`)[1]
		counts[subject]++
	}
	return counts
}

func TestHeldRunTellsItsStory(t *testing.T) {
	t.Parallel()
	testtool.NATS(t)
	run, url := hold(t, "run", "--scenario", "olay")
	for _, line := range []string{"stream subjects HATBUS", "consumer report HATBUS", "sub 'hatbus.>' --all"} {
		run.await("^" + regexp.QuoteMeta("  nats -s "+url+" "+line) + "$")
	}

	stored := storedSubjects(t, url)
	for subject, want := range map[string]int{
		"source.chunk": 16, "trigger.fired": 16, "task.al": 16, "task.ayikla": 16, "sink.tally": 1,
		// March is redone once February is whole.
		"task.tuketim": 17, "task.ozet": 17,
	} {
		if got := stored["hatbus.olay."+subject]; got != want {
			t.Errorf("the stream has %d messages on %s, want %d", got, subject, want)
		}
	}

	report := nats(t, url, "consumer", "report", "HATBUS").exits(0)
	for _, consumer := range []string{"al", "ayikla", "tuketim", "ozet", "orchestrator", "sink"} {
		// After the ack wait come the counts of pending, redelivered and unprocessed, and the ack floor.
		done := regexp.MustCompile(`│ ` + consumer + ` +│ Pull │ Explicit +│ \S+ +│ 0 +│ 0 +│ 0 +│ [1-9]`)
		if !done.MatchString(report) {
			t.Errorf("the report does not show that %s has acknowledged all its work:\n%s", consumer, report)
		}
	}

	// If all that is stored has been seen by the time of the tally, then the tally is last.
	sub := nats(t, url, "sub", "hatbus.>", "--all")
	if diff := cmp.Diff(stored, seenSubjects(sub)); diff != "" {
		t.Errorf("up to the tally (-stored +seen):\n%s", diff)
	}

	type counts struct{ Runs, Partial, Duplicate, Missing int }
	var last struct{ Body struct{ Tally counts } }
	if err := json.Unmarshal([]byte(sub.await(`^\{.*`)[0]), &last); err != nil {
		t.Fatal(err)
	}
	want := counts{Runs: 16, Partial: 4, Duplicate: 4, Missing: 0}
	if last.Body.Tally != want {
		t.Errorf("the tally is %+v, want %+v", last.Body.Tally, want)
	}

	run.send(os.Interrupt)
	run.exits(0)
}

func TestPaceLetsASubscriberSeeEveryEvent(t *testing.T) {
	t.Parallel()
	testtool.NATS(t)
	run := start(t, "hatbus", "run", "--scenario", "olay", "--pace", "1ms", "--hold", "--listen", "127.0.0.1:0")
	url := run.await(`^  nats -s (nats://127\.0\.0\.1:\d+) sub 'hatbus\.>'$`)[1]

	// A plain subscription gets nothing from before it began.
	seen := seenSubjects(nats(t, url, "sub", "hatbus.>"))
	run.await("^Holding the server")
	if diff := cmp.Diff(storedSubjects(t, url), seen); diff != "" || seen["hatbus.olay.clock.start"] != 1 {
		t.Errorf("the subscriber did not see all from the first event on (-stored +seen):\n%s", diff)
	}
	run.send(os.Interrupt)
	run.exits(0)
}

func TestStoreKeepsEarlierRuns(t *testing.T) {
	t.Parallel()
	testtool.NATS(t)
	store := filepath.Join(t.TempDir(), "store")
	first, url := hold(t, "run", "--scenario", "olay", "--store", store)
	before := storedSubjects(t, url)
	first.send(os.Interrupt)
	first.exits(0)

	// The same scenario again gets a name of its own, and none of its events passes for a repeat.
	second, url := hold(t, "run", "--scenario", "olay", "--store", store)
	want := map[string]int{}
	for subject, count := range before {
		want[subject] = count
		want[strings.Replace(subject, ".olay.", ".olay-2.", 1)] = count
	}
	if diff := cmp.Diff(want, storedSubjects(t, url)); diff != "" || before["hatbus.olay.source.chunk"] != 16 {
		t.Errorf("the first run left %v, and after the second (-want +got):\n%s", before, diff)
	}
	second.send(os.Interrupt)
	second.exits(0)

	digest := regexp.MustCompile(`digest [0-9a-f]{64}`)
	got := digest.FindAllString(first.output.String()+second.output.String(), -1)
	if len(got) != 2 || got[0] != got[1] {
		t.Errorf("got %q, want one digest twice", got)
	}
}
