package live_test

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/live"
)

var recordVersion = flag.Bool("record", false, "write the journal of a new version; never write an old one again")

// A journal that a release has written must open in each later one, go on, and be replayed.
func TestAJournalOfVersion1Opens(t *testing.T) {
	const path = "testdata/journal-1.jsonl"
	if *recordVersion {
		w := newWorld(t, busyPipeline, at("02 12:00"))
		busyDays(w)

		// It ends with a run under way, one in line, a timer, a cancel and an alert.
		w.arrive("06 03:00", object(5, "a.csv"))
		w.rerun("2026-03-02", "2026-03-05", "")
		must(t, w.driver.Snapshot())
		w.cancel("2026-03-03")
		must(t, os.WriteFile(path, bytes.Join(w.journal.records, []byte("\n")), 0o600))
	}

	stored, err := os.ReadFile(path)
	must(t, err)
	w := newWorld(t, busyPipeline+"  - {name: mail, after: [mart], command: ./mail}\n", at("06 04:00"))
	for record := range bytes.Lines(stored) {
		decoded, err := live.Decode(record)
		must(t, err)
		must(t, w.journal.Append(record, decoded.Snapshot != nil))
	}

	w.processes = 1
	w.start()
	w.until(at("06 12:00"))

	want, status := w.status()
	if tally := want.Tally; tally.Periods != 5 || tally.Runs != 15 || tally.Missing+tally.Stale > 0 ||
		len(status.Waiting) > 0 {
		t.Errorf("the tally is %+v, and %v wait", tally, status.Waiting)
	}
	got := replay(t, w.past(), nil)
	if diff := cmp.Diff(comparableOf(t, &want.Result), comparableOf(t, &got)); diff != "" {
		t.Errorf("the replay differs (-live +replayed):\n%s", diff)
	}
}

func TestAJournalOfALaterVersionIsRefused(t *testing.T) {
	_, err := live.Decode([]byte(`{"version": 2, "entry": "of another form"}`))
	if err == nil || err.Error() != "the journal has version 2, and this hatbus reads version 1: upgrade hatbus" {
		t.Errorf("the error is %v", err)
	}
}
