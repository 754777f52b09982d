package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// world is a store in memory, and what Watch says about it. It lives under the fake clock of synctest.
type world struct {
	source *Source
	start  time.Time
	// takes is how long a listing takes.
	takes time.Duration

	mu       sync.Mutex
	files    map[string]file
	broken   bool
	listings int
	reports  []Report
	lines    []string
}

func newWorld(o Options) *world {
	w := &world{start: time.Now(), files: map[string]file{}}
	w.source = new(Hub).newSource(w, o)
	return w
}

func (w *world) list(context.Context) (*listing, error) {
	<-time.After(w.takes)
	w.mu.Lock()
	defer w.mu.Unlock()

	w.listings++
	if w.broken {
		return nil, errors.New("broken")
	}
	return &listing{files: slices.Collect(maps.Values(w.files))}, nil
}

func (w *world) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) listed() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.listings
}

func (w *world) write(name string, bytes int64) {
	now := time.Now()
	w.change(func() {
		w.files[name] = file{name: name, bytes: bytes, modified: calendar.TimeOf(now), stamp: stampOf(bytes, now, "")}
	})
}

// watch starts Watch, and waits for its first listing if that takes no time.
func (w *world) watch(t *testing.T, known map[string]string) {
	t.Helper()
	var watcher sync.WaitGroup
	t.Cleanup(watcher.Wait)
	watcher.Go(func() {
		w.source.Watch(t.Context(), known, func(r Report) {
			w.change(func() {
				w.reports = append(w.reports, r)
				w.lines = append(w.lines, fmt.Sprint(time.Since(w.start), describe(r)))
			})
		})
	})
	synctest.Wait()
}

// pass moves the fake clock on, and lets all that is due happen.
func pass(span time.Duration) {
	<-time.After(span)
	synctest.Wait()
}

func describe(r Report) string {
	var text strings.Builder
	text.WriteString(":")
	for _, o := range r.Arrived {
		fmt.Fprintf(&text, " +%s", o.Name)
	}
	for _, name := range r.Gone {
		fmt.Fprintf(&text, " -%s", name)
	}

	flags := map[string]bool{
		"start": r.FromStart, "catching": r.CatchingUp, "whole": r.WholeAt != 0, "fail": r.Err != nil,
	}
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		if flags[flag] {
			text.WriteString(" " + flag)
		}
	}
	return text.String()
}

// wantReports checks the reports since the last call.
func (w *world) wantReports(t *testing.T, lines ...string) {
	t.Helper()
	w.change(func() {
		t.Helper()
		want(t, w.lines, lines)
		w.lines = nil
	})
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestFileCountsOnceItStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(Options{Settle: 2 * time.Second, ListEvery: time.Minute})
		w.watch(t, nil)
		w.wantReports(t, "0s: start whole")

		// The upload goes on, and its later notification is lost.
		pass(time.Second)
		w.write("20260301.csv", 1)
		w.source.Hint()
		pass(time.Second)
		w.write("20260301.csv", 2)
		pass(10 * time.Second)
		w.wantReports(t, "1s:", "3s:", "5s: +20260301.csv whole")

		// A rewrite of the same size is a new version. With no hint, the regular listing finds it.
		w.write("20260301.csv", 2)
		pass(time.Minute)
		w.wantReports(t, "1m5s:", "1m7s: +20260301.csv whole")

		// The same version comes back.
		version := w.files["20260301.csv"]
		w.change(func() { clear(w.files) })
		pass(time.Minute)
		w.change(func() { w.files[version.name] = version })
		pass(time.Minute)
		w.wantReports(t, "2m7s: -20260301.csv whole", "3m7s:", "3m9s: +20260301.csv whole")
	})
}

func TestMarkerWaitsForItsOwnPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(Options{Settle: 2 * time.Second, ListEvery: time.Minute})
		w.write("20260301/_SUCCESS", 0)
		w.write("20260302/_SUCCESS", 0)
		pass(time.Second)
		w.write("20260302/b.csv", 1)
		w.write("20260301/a.csv", 1)
		w.watch(t, nil)

		pass(time.Second)
		w.write("20260301/a.csv", 2)
		pass(10 * time.Second)
		w.wantReports(t,
			"1s: catching start",
			"3s: +20260302/b.csv +20260302/_SUCCESS start",
			"5s: +20260301/a.csv +20260301/_SUCCESS whole")
	})
}

func TestWithNoSettleOnlyAMarkerNeedsASecondListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(Options{ListEvery: time.Minute})
		w.takes = time.Second
		w.write("20260301/z.csv", 1)
		w.write("20260301/_SUCCESS", 0)
		w.write("20260302/_SUCCESS", 0)
		w.watch(t, nil)

		// The first listing misses this file, as one does that passes its folder too early.
		pass(1500 * time.Millisecond)
		w.write("20260302/a.csv", 1)
		pass(10 * time.Second)
		w.wantReports(t,
			"1s: +20260301/z.csv catching start",
			"2s: +20260301/_SUCCESS start",
			"2s: +20260302/a.csv +20260302/_SUCCESS whole")
		want(t, w.reports[2].WholeAt, calendar.TimeOf(w.start.Add(time.Second)))
	})
}

func TestRestartReportsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(Options{Settle: time.Second})
		w.write("20260301.csv", 1)
		w.write("20260309.csv", 1)
		pass(time.Second)
		w.write("20260302.csv", 1)
		w.watch(t, map[string]string{
			"20260301.csv": w.files["20260301.csv"].stamp,
			"20260302.csv": "older",
			"20260303.csv": "removed",
		})
		pass(time.Second)
		w.wantReports(t, "1s: -20260303.csv catching start", "2s: +20260309.csv +20260302.csv start whole")
	})
}

func TestFailureIsRetriedAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(Options{Settle: time.Second, ListEvery: time.Hour})
		w.write("20260301.csv", 1)
		w.write("20260302.csv", 1)
		w.broken = true
		w.watch(t, map[string]string{"20260301.csv": w.files["20260301.csv"].stamp})

		pass(70 * time.Second)
		w.change(func() { w.broken = false })
		pass(time.Minute)
		w.wantReports(t, "0s: fail", "1s: fail", "3s: fail", "7s: fail", "15s: fail", "31s: fail", "1m1s: fail",
			"1m31s: start", "1m32s: +20260302.csv start whole")
	})
}

func TestRegularListingsGrowRarerWithSize(t *testing.T) {
	for files, every := range map[int]time.Duration{0: 5 * time.Second, 200: 20 * time.Second, 3100: 5 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(Options{})
			for i := range files {
				w.write(fmt.Sprintf("20260301/%d.csv", i), 1)
			}
			w.watch(t, nil)
			pass(2*every - time.Millisecond)
			want(t, w.listed(), 2)
			pass(time.Millisecond)
			want(t, w.listed(), 3)
		})
	}
}

func TestBusySourceListsForAFifthOfTheTime(t *testing.T) {
	for _, settle := range []time.Duration{0, time.Millisecond, 700 * time.Millisecond, 3 * time.Second} {
		for _, hasHints := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(Options{Settle: settle})
				w.takes = 200 * time.Millisecond
				w.watch(t, nil)
				for i := range int64(1000) {
					w.write("20260301.csv", i)
					if hasHints {
						w.source.Hint()
					}
					pass(100 * time.Millisecond)
				}

				listings := w.listed()
				if listings > 105 || hasHints && listings < 90 {
					t.Errorf("settle %v, hints %v: %d listings of 200 ms in 100 s", settle, hasHints, listings)
				}
			})
		}
	}
}

func TestReportedPeriodNeverChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(Options{ListEvery: time.Second})
		w.write("05.03.2026.csv", 1)
		w.watch(t, nil)

		// This shows that the month comes first, which the first name alone did not.
		w.write("05.13.2026.csv", 1)
		pass(time.Second)
		w.write("05.03.2026.csv", 2)
		pass(time.Second)

		var periods []string
		for _, r := range w.reports {
			periods = append(periods, r.Arrived[0].Period.Time().Format(time.DateOnly))
		}
		want(t, periods, []string{"2026-03-05", "2026-05-13", "2026-03-05"})
	})
}

// TestAnyHistoryConverges writes, removes, hints and breaks at random. It judges by the files' own times.
func TestAnyHistoryConverges(t *testing.T) {
	type action struct {
		kind, name string
		pause      time.Duration
	}
	kinds := []string{"write", "write", "hint", "hint", "remove", "break"}
	names := []string{"20260301/a", "20260301/b", "20260301/_SUCCESS", "20260302/a"}
	actions := rapid.SliceOf(rapid.Custom(func(t *rapid.T) action {
		return action{
			kind:  rapid.SampledFrom(kinds).Draw(t, "kind"),
			name:  rapid.SampledFrom(names).Draw(t, "name"),
			pause: time.Duration(rapid.IntRange(1, 3000).Draw(t, "pause")) * time.Millisecond,
		}
	}))

	for seed := range 100 {
		synctest.Test(t, func(t *testing.T) {
			settle := time.Duration(seed%3) * time.Second
			w := newWorld(Options{Settle: settle})
			counted := map[string]string{}
			go w.source.Watch(t.Context(), nil, func(r Report) {
				w.change(func() { w.judge(t, r, counted) })
			})

			for i, a := range actions.Example(seed) {
				pass(a.pause)
				switch a.kind {
				case "write":
					w.write(a.name, int64(i))
				case "hint":
					w.source.Hint()
				case "remove":
					w.change(func() { delete(w.files, a.name) })
				case "break":
					w.change(func() { w.broken = !w.broken })
				}
			}
			w.change(func() { w.broken = false })
			pass(longestRetry + settle + time.Second)

			stamps := map[string]string{}
			for name, f := range w.files {
				stamps[name] = f.stamp
			}
			if !maps.Equal(counted, stamps) {
				t.Errorf("seed %d: counted %v, but there are %v", seed, counted, stamps)
			}
		})
	}
}

// judge checks a report against the files, and applies it to the versions that have been counted.
func (w *world) judge(t *testing.T, r Report, counted map[string]string) {
	t.Helper()
	for _, name := range r.Gone {
		if _, isThere := w.files[name]; isThere || counted[name] == "" {
			t.Errorf("%s is wrongly gone", name)
		}
		delete(counted, name)
	}

	for _, o := range r.Arrived {
		if counted[o.Name] == o.Stamp || time.Since(o.Modified.Time()) < w.source.options.Settle {
			t.Errorf("%s arrived twice or too early", o.Name)
		}
		counted[o.Name] = o.Stamp
		for _, name := range []string{"20260301/a", "20260301/b"} {
			if o.IsMarker && counted[name] != w.files[name].stamp {
				t.Errorf("the marker came before %s", name)
			}
		}
	}
}
