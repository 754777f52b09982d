package tune_test

import (
	"cmp"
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

// minutesADay is for the times of a made-up history, which are in minutes after a day has ended.
const minutesADay = 24 * 60

// day is one day of a made-up history, while its objects are added.
type day struct {
	// number counts from 0, which is 2026-01-01.
	number int
	random *rand.Rand
	csv    *strings.Builder
}

// add lets an object arrive some minutes after the day has ended.
func (d day) add(minutes int, object string) {
	start := time.Date(2026, 1, 1+d.number, 0, 0, 0, 0, time.UTC)
	at := start.Add(time.Duration(minutesADay+minutes) * time.Minute)
	fmt.Fprintf(d.csv, "%s,%s,%s\n", start.Format(time.DateOnly), at.Format(time.RFC3339), object)
}

func (d day) addPart(minutes, part int) {
	d.add(minutes, fmt.Sprint("part-", part))
}

// madeUp returns a daily history as CSV. Fill adds the objects of each day.
func madeUp(days int, fill func(day)) string {
	d := day{random: rand.New(rand.NewPCG(7, 7)), csv: &strings.Builder{}}
	d.csv.WriteString("period,arrived_at,object\n")
	for number := range days {
		d.number = number
		fill(d)
	}
	return d.csv.String()
}

// trickle adds 3 to 9 parts, 4 to 9 minutes apart, from any time of the next day.
func trickle(d day) {
	at := d.random.IntN(1200)
	parts := 3 + d.random.IntN(7)
	for part := range parts {
		d.addPart(at, part)
		at += 4 + d.random.IntN(6)
	}
}

// scatter adds 2 to 6 parts within ten hours from a start. It returns when the last comes.
func scatter(d day, start int) int {
	last := start
	parts := 2 + d.random.IntN(5)
	for part := range parts {
		at := start + d.random.IntN(600)
		d.addPart(at, part)
		last = max(last, at)
	}
	return last
}

// request is what to tune on: a history, or else a scenario. It allows every kind and any delay unless told otherwise.
type request struct {
	history  string
	scenario string
	set      []string
	tool     plan.Like
	only     plan.TriggerKind
	maxDelay calendar.Span
}

func (r request) load(triggers string, set ...string) (*scenarios.Scenario, error) {
	with := scenarios.Options{Triggers: []string{triggers}, Set: slices.Concat(r.set, set)}
	if r.history == "" {
		return scenarios.Load(r.scenario, with)
	}

	with.Arrivals = "-"
	with.Stdin = strings.NewReader(r.history)
	return scenarios.Load("olay", with)
}

func search(t *testing.T, r request) *tune.Result {
	t.Helper()

	options := tune.Options{
		Load:     r.load,
		For:      r.tool,
		Allow:    plan.TriggerKinds,
		MaxDelay: cmp.Or(r.maxDelay, tune.NoMaxDelay),
		Progress: func(int, int) {},
	}
	if r.only != "" {
		options.Allow = []plan.TriggerKind{r.only}
	}

	result, err := tune.Search(t.Context(), nil, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mentions(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

func wantMention(t *testing.T, lines []string, text string) {
	t.Helper()

	if !mentions(lines, text) {
		t.Errorf("no %q in %q", text, lines)
	}
}

func TestFindsTheKnownBest(t *testing.T) {
	testtool.Slow(t, "it simulates hundreds of triggers")

	fourPartsFarApart := func(d day) {
		for part := range 4 {
			d.addPart(d.random.IntN(3000), part)
		}
	}
	everyTenthADayLate := func(d day) {
		at := -60
		if d.number%10 == 9 {
			at += minutesADay
		}
		d.add(at, "all")
	}

	tests := map[string]struct {
		request request
		want    string
	}{
		"all is there by the due time": {
			request: request{history: madeUp(60, func(d day) { scatter(d, -600) })},
			want:    "{kind: schedule}",
		},
		"one file, at any time": {
			request: request{history: madeUp(60, func(d day) { d.add(d.random.IntN(4000), "all") })},
			want:    "{kind: event}",
		},
		"parts trickle in": {
			request: request{history: madeUp(60, trickle)},
			want:    "{kind: event, quiet: 10m}",
		},
		"a marker ends them": {
			request: request{history: madeUp(60, endedByMarker)},
			want:    "{kind: readiness, until: marker}",
		},
		"always four parts, far apart": {
			request: request{history: madeUp(60, fourPartsFarApart)},
			want:    "{kind: readiness, until: {chunks: 4}}",
		},
		"only a schedule, and never past 01:30": {
			request: request{only: plan.Schedule, history: madeUp(60, func(d day) { d.add(20+d.number%8*10, "all") })},
			want:    "{kind: schedule, offset: 1h30m}",
		},
		"only a schedule, and one day in ten is a day late": {
			request: request{only: plan.Schedule, history: madeUp(60, everyTenthADayLate)},
			want:    "{kind: schedule, lookback: 1}",
		},
		"the source declares its chunks": {
			request: request{scenario: "zaman", set: []string{"sources.meters.subscribers=5"}},
			want:    "{kind: readiness, until: manifest}",
		},
	}
	for name, test := range tests {
		got := search(t, test.request).Recommended
		if got.Flag != test.want || got.Misses() {
			t.Errorf("%s: got %s with %+v, want %s", name, got.Flag, got.Train, test.want)
		}
	}
}

func TestLostNotificationsNeedLooking(t *testing.T) {
	testtool.Slow(t, "it simulates hundreds of triggers")

	lossy := request{history: madeUp(20, trickle), set: []string{"sources.notifications.lost=0.2"}}
	got := search(t, lossy).Recommended
	if got.Train.Looks == 0 || got.Misses() {
		t.Errorf("got %s with %+v, want a trigger that looks and misses nothing", got.Flag, got.Train)
	}
}

func TestMaxDelayComesBeforeCost(t *testing.T) {
	history := madeUp(60, func(d day) {
		d.add(0, "first")
		d.add(50, "second")
	})

	tests := []struct {
		maxDelay calendar.Span
		want     string
		warns    bool
	}{
		{maxDelay: tune.NoMaxDelay, want: "{kind: event, quiet: 1h}"},
		{maxDelay: calendar.Hour, want: "{kind: event}"},
		{maxDelay: calendar.Minute, want: "{kind: event}", warns: true},
	}
	for _, test := range tests {
		got := search(t, request{history: history, only: plan.Event, maxDelay: test.maxDelay})
		if got.Recommended.Flag != test.want {
			t.Errorf("within %s: got %s, want %s", test.maxDelay, got.Recommended.Flag, test.want)
		}
		if mentions(got.Warnings, "keeps the mean delay within") != test.warns {
			t.Errorf("within %s: got the warnings %q", test.maxDelay, got.Warnings)
		}
	}
}

func TestFrontIsTrueAndHasNoHindsight(t *testing.T) {
	r := request{history: madeUp(50, func(d day) { scatter(d, 0) })}
	got := search(t, r)
	if !slices.Contains(got.Front, got.Recommended) || len(got.Front) < 5 || len(got.Warnings) > 0 {
		t.Fatalf("a front of %d, with the warnings %q", len(got.Front), got.Warnings)
	}

	wantMention(t, []string{got.Train}, "34 periods (2026-01-01 to 2026-02-03)")
	wantMention(t, []string{got.Holdout}, "15 periods (2026-02-04 to 2026-02-18)")
	wantMention(t, got.Notes, "1 period (2026-02-19), which may still be filling")

	for _, c := range got.Front {
		wantTally(t, r, c.Flag, "calendar.to=2026-02-03", c.Train)
		wantTally(t, r, c.Flag, "calendar={from: 2026-02-04, to: 2026-02-18}", c.Holdout)

		for _, other := range got.Front {
			if other != c && isAsGood(other.Train, c.Train) {
				t.Errorf("%s beats %s", other.Flag, c.Flag)
			}
		}
	}
}

// wantTally fails unless a simulation of its own gives the tally that the search reported, without hindsight.
func wantTally(t *testing.T, r request, triggers, bounds string, want sink.Tally) {
	t.Helper()

	scenario, err := r.load(triggers, bounds)
	if err != nil {
		t.Fatal(err)
	}
	result, err := scenario.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}

	if result.Hindsight {
		t.Errorf("%s rests on hindsight", triggers)
	}
	if result.Tally != want {
		t.Errorf("%s with %s: a simulation gives %+v, not %+v", triggers, bounds, result.Tally, want)
	}
}

func isAsGood(a, b sink.Tally) bool {
	return a.Missing <= b.Missing && a.Stale <= b.Stale &&
		a.Runs <= b.Runs && a.Looks <= b.Looks && a.DelaySeconds <= b.DelaySeconds
}

func TestWarnsOfASourceThatBecomesLate(t *testing.T) {
	// From day 80, the files come once a week.
	history := madeUp(105, func(d day) {
		if d.number < 80 {
			d.add(d.random.IntN(60), "all")
		} else {
			d.add((7-d.number%7)*minutesADay, "all")
		}
	})

	got := search(t, request{history: history, only: plan.Schedule})
	wantMention(t, got.Warnings, "changed its habits on 2026-03-22")
	wantMention(t, got.Warnings, "does worse on the held-out part: it misses")
	wantMention(t, []string{got.Sentence}, "not safe")
}

func TestWarnsOfMoreChunks(t *testing.T) {
	history := madeUp(80, func(d day) {
		parts := 2
		if d.number >= 40 {
			parts = 8
		}
		for part := range parts {
			d.addPart(-10, part)
		}
	})

	got := search(t, request{history: history})
	wantMention(t, got.Warnings, "on 2026-02-10: a typical period went from 2 chunks to 8 chunks")
}

func TestWarnsOfAShortHistory(t *testing.T) {
	got := search(t, request{history: madeUp(9, trickle)})
	wantMention(t, got.Warnings, "too short")
}

func TestAnAbsentPeriodDoesNotStallItsFollowers(t *testing.T) {
	history := madeUp(60, func(d day) {
		if d.number != 20 {
			trickle(d)
		}
	})
	chainedTasks := "tasks=[{name: load}, {name: balance, after: [load, balance@-1]}]"

	got := search(t, request{history: history, set: []string{chainedTasks}})
	if tally := got.Whole.Tally; tally.Missing > 0 || tally.Unfinished > 0 {
		t.Errorf("%s leaves %+v", got.Recommended.Flag, tally)
	}
	for _, c := range got.Front {
		if strings.Contains(c.Flag, "marker") {
			t.Errorf("%s waits for a marker that the source never writes", c.Flag)
		}
	}
}

func TestAnOutageAtTheEndIsLeftOut(t *testing.T) {
	history := madeUp(60, func(d day) {
		switch {
		case d.number < 40:
			d.add(60, "all")
		case d.number == 59:
			d.add(-30, "all")
		}
	})

	got := search(t, request{history: history})
	wantMention(t, got.Notes, "for which nothing arrived")
	if got.Recommended.Holdout.Runs == 0 {
		t.Errorf("the held-out part has no runs: %+v", got.Recommended.Holdout)
	}
}
