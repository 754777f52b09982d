package tune_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// arrive notes an object of the day in hand, some minutes after the day has ended.
type arrive func(minutes int, object string)

// madeUp is a daily history from 1 January 2026.
func madeUp(days int, each func(day int, draw *rand.Rand, add arrive)) string {
	var text strings.Builder
	text.WriteString("period,arrived_at,object\n")
	draw := rand.New(rand.NewPCG(7, 7))
	for day := range days {
		start := time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)
		each(day, draw, func(minutes int, object string) {
			at := start.Add(24*time.Hour + time.Duration(minutes)*time.Minute)
			fmt.Fprintf(&text, "%s,%s,%s\n", start.Format(time.DateOnly), at.Format(time.RFC3339), object)
		})
	}
	return text.String()
}

type request struct {
	history, scenario string
	set               []string
	allow             []plan.TriggerKind
	maxDelay          calendar.Span
}

func (r request) load(triggers string, set ...string) (*scenarios.Scenario, error) {
	with := scenarios.Options{Triggers: []string{triggers}, Set: slices.Concat(r.set, set)}
	if r.history != "" {
		with.Arrivals, with.Stdin, r.scenario = "-", strings.NewReader(r.history), "olay"
	}
	return scenarios.Load(r.scenario, with)
}

func (r request) search(t *testing.T) *tune.Result {
	t.Helper()
	options := tune.Options{Load: r.load, Allow: r.allow, MaxDelay: r.maxDelay, Progress: func(int, int) {}}
	if r.allow == nil {
		options.Allow = plan.TriggerKinds
	}
	if r.maxDelay == 0 {
		options.MaxDelay = -1
	}
	result, err := tune.Search(t.Context(), nil, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func only(kinds ...plan.TriggerKind) []plan.TriggerKind { return kinds }

// trickle has 3 to 9 parts, 4 to 9 minutes apart, from any time of the next day.
func trickle(_ int, draw *rand.Rand, add arrive) {
	for part, at, parts := 0, draw.IntN(1200), 3+draw.IntN(7); part < parts; part, at = part+1, at+4+draw.IntN(6) {
		add(at, fmt.Sprint("part-", part))
	}
}

// scattered has 2 to 6 parts over ten hours. It returns when the last comes.
func scattered(draw *rand.Rand, add arrive) (last int) {
	for part := range 2 + draw.IntN(5) {
		at := draw.IntN(600)
		last = max(last, at)
		add(at, fmt.Sprint("part-", part))
	}
	return last
}

func TestFindsTheKnownBest(t *testing.T) {
	testtool.Slow(t, "it simulates hundreds of triggers")
	for name, c := range map[string]struct {
		request
		want string
	}{
		"all is there by the due time": {request{history: madeUp(60, func(_ int, draw *rand.Rand, add arrive) {
			scattered(draw, func(minutes int, object string) { add(minutes-600, object) })
		})}, "{kind: schedule}"},
		"one file, at any time": {request{history: madeUp(60, func(_ int, draw *rand.Rand, add arrive) { add(draw.IntN(4000), "all") })}, "{kind: event}"},
		"parts trickle in":      {request{history: madeUp(60, trickle)}, "{kind: event, quiet: 10m}"},
		"a marker ends them": {request{history: madeUp(60, func(_ int, draw *rand.Rand, add arrive) {
			add(scattered(draw, add)+1, "_SUCCESS")
		})}, "{kind: readiness, until: marker}"},
		"always four parts, far apart": {request{history: madeUp(60, func(_ int, draw *rand.Rand, add arrive) {
			for part := range 4 {
				add(draw.IntN(3000), fmt.Sprint("part-", part))
			}
		})}, "{kind: readiness, until: {chunks: 4}}"},
		"only a schedule, and never past 01:30": {request{allow: only(plan.Schedule), history: madeUp(60, func(day int, _ *rand.Rand, add arrive) {
			add(20+day%8*10, "all")
		})}, "{kind: schedule, offset: 1h30m}"},
		"only a schedule, and one day in ten is a day late": {request{allow: only(plan.Schedule), history: madeUp(60, func(day int, _ *rand.Rand, add arrive) {
			add(-60+day%10/9*1440, "all")
		})}, "{kind: schedule, lookback: 1}"},
		"the source declares its chunks": {request{scenario: "zaman", set: []string{"sources.meters.subscribers=5"}}, "{kind: readiness, until: manifest}"},
	} {
		if got := c.search(t).Recommended; got.Flag != c.want || got.Train.Missing+got.Holdout.Missing > 0 {
			t.Errorf("%s: got %s with %+v, want %s", name, got.Flag, got.Train, c.want)
		}
	}
}

func TestLostNotificationsNeedLooking(t *testing.T) {
	testtool.Slow(t, "it simulates hundreds of triggers")
	got := request{history: madeUp(20, trickle), set: []string{"sources.notifications.lost=0.2"}}.search(t).Recommended
	if got.Train.Looks == 0 || got.Train.Missing+got.Holdout.Missing > 0 {
		t.Errorf("got %s with %+v", got.Flag, got.Train)
	}
}

func TestMaxDelayComesBeforeCost(t *testing.T) {
	r := request{allow: only(plan.Event), history: madeUp(60, func(_ int, _ *rand.Rand, add arrive) {
		add(0, "first")
		add(50, "second")
	})}
	for limit, want := range map[calendar.Span]string{0: "{kind: event, quiet: 1h}", calendar.Hour: "{kind: event}", calendar.Minute: "{kind: event}"} {
		r.maxDelay = limit
		got := r.search(t)
		if warned := mentions(got.Warnings, "within 1m"); got.Recommended.Flag != want || warned != (limit == calendar.Minute) {
			t.Errorf("within %s: got %s and %q, want %s", limit, got.Recommended.Flag, got.Warnings, want)
		}
	}
}

func mentions(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

func TestFrontIsTrueAndHasNoHindsight(t *testing.T) {
	r := request{history: madeUp(50, func(_ int, draw *rand.Rand, add arrive) { scattered(draw, add) })}
	got := r.search(t)
	if !slices.Contains(got.Front, got.Recommended) || len(got.Front) < 5 || len(got.Warnings) > 0 {
		t.Fatalf("a front of %d, with the warnings %q", len(got.Front), got.Warnings)
	}
	if got.Train != "34 periods (2026-01-01 to 2026-02-03)" || got.Holdout != "15 periods (2026-02-04 to 2026-02-18)" || !mentions(got.Notes, "1 period (2026-02-19), which may still be filling") {
		t.Errorf("fitted on %s, held out %s; %q", got.Train, got.Holdout, got.Notes)
	}
	for _, c := range got.Front {
		for bound, want := range map[string]sink.Tally{"calendar.to=2026-02-03": c.Train, "calendar={from: 2026-02-04, to: 2026-02-18}": c.Holdout} {
			scenario, err := r.load(c.Flag, bound)
			if err != nil {
				t.Fatal(err)
			}
			if run, err := scenario.Run(t.Context(), nil); err != nil || run.Hindsight || run.Tally != want {
				t.Errorf("%s with %s: a run gives %+v, not %+v (%v)", c.Flag, bound, run, want, err)
			}
		}
		for _, other := range got.Front {
			if a, b := other.Train, c.Train; other != c && a.Missing <= b.Missing && a.Stale <= b.Stale && a.Runs <= b.Runs && a.Looks <= b.Looks && a.DelaySeconds <= b.DelaySeconds {
				t.Errorf("%s beats %s", other.Flag, c.Flag)
			}
		}
	}
}

func TestWarnings(t *testing.T) {
	// From day 80, the files come once a week.
	weekly := request{allow: only(plan.Schedule), history: madeUp(105, func(day int, draw *rand.Rand, add arrive) {
		if day < 80 {
			add(draw.IntN(60), "all")
		} else {
			add((7-day%7)*1440, "all")
		}
	})}.search(t)
	for _, want := range []string{"changed its habits on 2026-03-22", "does worse on the held-out part: it misses"} {
		if !mentions(weekly.Warnings, want) || !strings.Contains(weekly.Sentence, "not safe") {
			t.Errorf("%q and %q lack %q", weekly.Sentence, weekly.Warnings, want)
		}
	}
	split := request{history: madeUp(80, func(day int, _ *rand.Rand, add arrive) {
		for part := range 2 + day/40*6 {
			add(-10, fmt.Sprint("part-", part))
		}
	})}.search(t)
	if !mentions(split.Warnings, "on 2026-02-10: a typical period went from 2 chunks to 8 chunks") {
		t.Errorf("got %q", split.Warnings)
	}
	if short := (request{history: madeUp(9, trickle)}).search(t); !mentions(short.Warnings, "too short") {
		t.Errorf("got %q", short.Warnings)
	}
}

func TestAnAbsentPeriodDoesNotStallItsFollowers(t *testing.T) {
	r := request{set: []string{"tasks=[{name: load}, {name: balance, after: [load, balance@-1]}]"}, history: madeUp(60, func(day int, draw *rand.Rand, add arrive) {
		if day != 20 {
			trickle(day, draw, add)
		}
	})}.search(t)
	if tally := r.Whole.Tally; tally.Missing+tally.Unfinished > 0 {
		t.Errorf("%s leaves %+v", r.Recommended.Flag, tally)
	}
	for _, c := range r.Front {
		if strings.Contains(c.Flag, "marker") {
			t.Errorf("%s waits for a marker that the source never writes", c.Flag)
		}
	}
}

func TestAnOutageAtTheEndIsLeftOut(t *testing.T) {
	r := request{history: madeUp(60, func(day int, _ *rand.Rand, add arrive) {
		if day < 40 || day == 59 {
			add(60-day/59*90, "all")
		}
	})}.search(t)
	if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, "for which nothing arrived") || r.Recommended.Holdout.Runs == 0 {
		t.Errorf("got %q, and %+v", notes, r.Recommended.Holdout)
	}
}
