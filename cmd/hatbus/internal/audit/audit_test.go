package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

func TestMain(m *testing.M) { testtool.Seeded(m) }

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// auditTables audits a table of runs. The arrivals are the text of a history.
func auditTables(t rapid.TB, with scenarios.Options, arrivals, runs string) *Result {
	t.Helper()
	history := func() scenarios.Options {
		with.Arrivals = "-"
		with.Stdin = strings.NewReader(arrivals)
		return with
	}

	options := Options{History: history, Runs: "-", Name: "runs", Stdin: strings.NewReader(runs)}
	result, err := Run(context.Background(), options)
	must(t, err)
	return result
}

// A write is one version of a file, and a job one run. Their times count hours from before the first day.
type (
	write struct {
		day, hour int
		file      string
	}
	job struct {
		day, start, end int
		fails           bool
	}
)

func day(number int) string { return fmt.Sprintf("2026-03-%02d", number+1) }

func hour(number int) string {
	return time.Date(2026, time.February, 28, 20+number, 0, 0, 0, time.UTC).Format(time.RFC3339)
}

// unreadByCopying does what the jobs did: each copies the files of its day as they were at its start, when it ends.
// It returns the files of which the copy is not the last version, by day.
func unreadByCopying(writes []write, jobs []job) map[string][]string {
	versionsAt := func(day, hour int) map[string]int {
		versions := map[string]int{}
		for _, w := range writes {
			if w.day == day && w.hour <= hour {
				versions[w.file]++
			}
		}
		return versions
	}

	jobs = slices.Clone(jobs)
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(a.end-b.end, a.start-b.start) })

	unread := map[string][]string{}
	for number := range days {
		copied := map[string]int{}
		for _, j := range jobs {
			if j.day == number && !j.fails {
				maps.Copy(copied, versionsAt(number, j.start))
			}
		}

		last := versionsAt(number, math.MaxInt)
		for _, file := range slices.Sorted(maps.Keys(last)) {
			if copied[file] != last[file] {
				unread[day(number)] = append(unread[day(number)], file)
			}
		}
	}
	return unread
}

const days = 3

func TestLossesAreWhatCopyingFilesLoses(t *testing.T) {
	testtool.Slow(t, "it tunes a trigger for each history")
	anyDay := rapid.IntRange(0, days-1)
	anyHour := rapid.IntRange(0, 9)
	anyWrite := rapid.Custom(func(t *rapid.T) write {
		file := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "file")
		return write{day: anyDay.Draw(t, "day"), hour: anyHour.Draw(t, "hour"), file: file}
	})
	anyJob := rapid.Custom(func(t *rapid.T) job {
		start := anyHour.Draw(t, "start")
		fails := rapid.IntRange(0, 3).Draw(t, "luck") == 3
		return job{day: anyDay.Draw(t, "day"), start: start, end: start + anyHour.Draw(t, "hours"), fails: fails}
	})

	rapid.Check(t, func(t *rapid.T) {
		writes := rapid.SliceOfNDistinct(anyWrite, 1, 12, rapid.ID).Draw(t, "writes")
		jobs := rapid.SliceOfN(anyJob, 1, 9).Draw(t, "jobs")

		arrivals := bytes.NewBufferString("period,arrived_at,object\n")
		for _, w := range writes {
			fmt.Fprintf(arrivals, "%s,%s,%s\n", day(w.day), hour(w.hour), w.file)
		}
		runs := bytes.NewBufferString("period,started_at,finished_at,state\n")
		for _, j := range jobs {
			state := map[bool]string{false: "success", true: "failed"}[j.fails]
			fmt.Fprintf(runs, "%s,%s,%s,%s\n", day(j.day), hour(j.start), hour(j.end), state)
		}
		result := auditTables(t, scenarios.Options{Every: "day", From: day(0), To: day(days - 1)},
			arrivals.String(), runs.String())

		unread := map[string][]string{}
		for _, loss := range result.Losses {
			unread[loss.Period] = nil
			for _, object := range loss.Unread {
				unread[loss.Period] = append(unread[loss.Period], object.Name)
			}
			slices.Sort(unread[loss.Period])
		}
		if want := unreadByCopying(writes, jobs); !maps.EqualFunc(unread, want, slices.Equal) {
			t.Fatalf("the audit finds %v unread, want %v", unread, want)
		}
	})
}

func TestTheRunsOfARehearsalGiveItsCounts(t *testing.T) {
	arrivals, err := os.ReadFile(filepath.Join("..", "..", "..", "..", "examples", "arrivals.csv"))
	must(t, err)
	with := scenarios.Options{Timezone: "Europe/Istanbul", Due: "+1d 06:00"}

	for _, trigger := range []string{"{kind: schedule, lookback: 1}", "{kind: event, quiet: 15m}"} {
		rehearsed := with
		rehearsed.Arrivals = "-"
		rehearsed.Stdin = bytes.NewReader(arrivals)
		rehearsed.Triggers = []string{trigger}
		rehearsed.Set = []string{"tasks.read.duration=2h", "tasks.read.fail=0.2"}
		scenario, err := scenarios.Load("olay", rehearsed)
		must(t, err)
		want, err := scenario.Run(t.Context(), nil)
		must(t, err)

		runs := bytes.NewBufferString("period,started_at,finished_at,state\n")
		for _, run := range want.Runs {
			state := map[bool]string{false: "success", true: "failed"}[run.Failed]
			fmt.Fprintf(runs, "%s,%s,%s,%s\n", run.Period, run.StartedAt, run.FinishedAt, state)
		}
		got := auditTables(t, with, string(arrivals), runs.String())

		if got.Tally != want.Tally || want.Tally.Missing == 0 {
			t.Errorf("%s: the audit counts %+v, want %+v, with some missing", trigger, got.Tally, want.Tally)
		}
		if !reflect.DeepEqual(got.Periods, want.Periods) {
			t.Errorf("%s: the audit has the periods %v, want %v", trigger, got.Periods, want.Periods)
		}
	}
}
