//go:build linux

package bench

// This file makes the state folder of a serve that has been running for a long time.

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/live/folder"
	"github.com/hatbus/hatbus/internal/live/journal"
	"github.com/hatbus/hatbus/internal/live/watch"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	_ "github.com/hatbus/hatbus/scenarios" // sets live.Load
)

const day = 24 * time.Hour

// Each timer of this pipeline rings on the hour. With its grace, nothing gets overdue while a long history is written.
const servedScenario = `calendar: {every: %s, timezone: UTC}
sources: [{name: orders, arrivals: inbox/}]
triggers: [{kind: event}, {kind: sweep, every: 6h}]
overlap: merge
tasks:
  - {name: load, reads: [orders], command: "true"}
  - {name: mart, after: [load], command: "true"}
keep: %dd
alert: {grace: 1d}
`

// servedHistory describes pipelines that have been served up to now. Each watches a folder, and has run two tasks for
// each file in it.
type servedHistory struct {
	pipelines int
	// period is a day or an hour.
	period time.Duration
	// periods and files are those of one pipeline. A period has at most ten files.
	periods  int
	files    int
	keepDays int
}

// site is where a history has been written.
type site struct {
	state     string
	scenarios []string
	inboxes   []string
}

// write makes the files, and takes each pipeline through its history with the real driver under a moved clock. The
// journal is the real one too. It is written in memory, where a sync costs nothing, and then copied to the disk.
func (h servedHistory) write(b *testing.B) site {
	b.Helper()
	ctx := b.Context()
	root := b.TempDir()
	s := site{state: filepath.Join(root, "state")}

	draft := must(os.MkdirTemp("/dev/shm", "hatbus-bench-")) //nolint:usetesting // b.TempDir is on the disk
	defer func() { check(b, os.RemoveAll(draft)) }()
	state := must(folder.Take(ctx, draft, &bus.Options{}))
	link := must(bus.Dial(ctx, bus.LinkOptions{Options: bus.Options{Store: state.Journal()}}))
	store := must(journal.Open(ctx, link, journal.Options{Owner: "bench", Lease: time.Second, Folder: state.Journal()}))

	// The last period is the latest whose files have all had an hour to come.
	end := time.Now().UTC().Add(-time.Hour).Truncate(h.period)
	start := end.Add(-time.Duration(h.periods) * h.period)

	for i := range h.pipelines {
		name := fmt.Sprintf("pipeline-%03d", i)
		scenario := filepath.Join(root, name, name+".yaml")
		inbox := filepath.Join(root, name, "inbox")
		s.scenarios = append(s.scenarios, scenario)
		s.inboxes = append(s.inboxes, inbox)

		h.writeFiles(b, inbox, start)
		check(b, os.WriteFile(scenario, fmt.Appendf(nil, servedScenario, h.every(), h.keepDays), 0o600))
		h.play(b, must(store.Claim(ctx, name, nil)), scenario, start.Add(time.Minute))
	}

	check(b, store.Release(ctx))
	check(b, link.Close())
	check(b, state.Close())
	check(b, os.CopyFS(s.state, os.DirFS(draft)))
	return s
}

func (h servedHistory) every() calendar.Every {
	if h.period == day {
		return calendar.Daily
	}
	return calendar.Hourly
}

// writeFiles dates the files of a period five minutes apart, from its end on.
func (h servedHistory) writeFiles(b *testing.B, inbox string, start time.Time) {
	b.Helper()
	layout := "dt=2006-01-02"
	if h.period < day {
		layout += "/hour=15"
	}

	for period := range h.periods {
		begins := start.Add(time.Duration(period) * h.period)
		partition := filepath.Join(inbox, begins.Format(layout))
		check(b, os.MkdirAll(partition, 0o700))

		files := (period+1)*h.files/h.periods - period*h.files/h.periods
		for part := range files {
			path := filepath.Join(partition, fmt.Sprintf("part-%05d.csv", part))
			landed := begins.Add(h.period + time.Duration(part+1)*5*time.Minute)
			check(b, os.WriteFile(path, []byte("id\n"), 0o600))
			check(b, os.Chtimes(path, landed, landed))
		}
	}
}

// play starts a pipeline for the first time, and then tells it of each file at that file's time.
func (h servedHistory) play(b *testing.B, j *journal.Journal, scenario string, start time.Time) {
	b.Helper()
	p := &playedPipeline{b: b, now: start}
	definition := must(live.Load(must(live.ReadFile(scenario)), nil, calendar.TimeOf(start)))
	p.driver = must(live.Begin(definition, nil, live.Options{
		Journal: j,
		Now:     func() time.Time { return p.now },
		OnTurn:  p.refuseTrouble,
		Local:   playedWorker,
		Epoch:   j.Epoch,
	}))

	hub := watch.NewHub()
	defer hub.Close()
	labels := history.Options{Zone: time.UTC, Every: h.every()}
	source := must(hub.Open(watch.Options{Location: definition.Places[0], Labels: labels}))

	for _, o := range must(source.List(b.Context())) {
		p.waitUntil(o.Modified.Time())
		object := live.Object{Name: o.Name, Stamp: o.Stamp, Modified: o.Modified, Bytes: o.Bytes}
		must(p.driver.Tell("orders", live.News{Arrived: []live.Found{{Object: object, Period: o.Period}}}))
		p.work()
	}

	if p.attempts != 2*h.files {
		b.Fatalf("%s has had %d attempts for %d files", scenario, p.attempts, h.files)
	}
}

const playedWorker = live.LocalPrefix + "bench"

// playedPipeline is the clock and the worker of a driver.
type playedPipeline struct {
	b        *testing.B
	driver   *live.Driver
	now      time.Time
	attempts int
}

// refuseTrouble keeps the history that of a serve which never stopped, and to which nothing came late.
func (p *playedPipeline) refuseTrouble(turn *live.Turn) {
	for _, fact := range turn.Entry.Facts {
		if fact.Kind == live.Stopped {
			p.b.Fatalf("a timer was missed before %s", p.now)
		}
	}
	for _, alert := range turn.Entry.Alerts {
		p.b.Fatal(alert.Message)
	}
}

// waitUntil moves the clock, and lets the driver see it just after each full hour on the way.
func (p *playedPipeline) waitUntil(instant time.Time) {
	for hour := p.now.Truncate(time.Hour).Add(time.Hour); hour.Before(instant); hour = hour.Add(time.Hour) {
		p.now = hour.Add(time.Second)
		must(p.driver.Tell("orders", live.News{}))
	}
	p.now = instant
}

// work lets each attempt succeed after 20 seconds, until there is none left.
func (p *playedPipeline) work() {
	report := live.Report{Worker: playedWorker, TakenOver: p.driver.Definition().Origin.TakenOver}
	for {
		jobs := must(p.driver.Sync(&report)).Start
		if len(jobs) == 0 {
			return
		}

		p.now = p.now.Add(20 * time.Second)
		p.attempts += len(jobs)
		report.Ended = nil
		for _, job := range jobs {
			report.Ended = append(report.Ended, live.End{ID: job.ID, Outcome: live.Success})
		}
	}
}
