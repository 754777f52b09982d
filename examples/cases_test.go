package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
)

func run(t *testing.T, name string, with scenarios.Options) *scenarios.Result {
	t.Helper()
	scenario, err := scenarios.Load(filepath.Join("cases", name+".yaml"), with)
	if err != nil {
		t.Fatal(err)
	}
	result, err := scenario.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var remedyLine = regexp.MustCompile(`(?m)^# Remedy: --(trigger|set) '?([^'\n]+)'?$`)

// remedies returns the flags that a case's own comments offer.
func remedies(t *testing.T, name string) (all []scenarios.Options) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("cases", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range remedyLine.FindAllStringSubmatch(string(text), -1) {
		if line[1] == "set" {
			all = append(all, scenarios.Options{Set: line[2:]})
		} else {
			all = append(all, scenarios.Options{Triggers: line[2:]})
		}
	}
	if len(all) == 0 {
		t.Fatal("the case offers no remedy")
	}
	return all
}

func TestDamageAndRemedy(t *testing.T) {
	type result = *scenarios.Result
	missing := func(r result) int64 { return r.Tally.Missing }
	for name, c := range map[string]struct {
		damage func(result) int64
		// A drawn case gives a range, and a recorded one an exact figure.
		least, most int64
		// runs is how many the first remedy takes.
		runs int64
	}{
		"late-export":           {missing, 1, 1, 4},
		"slow-supplier":         {missing, 12, 25, 30},
		"noon-run":              {missing, 30, 30, 60},
		"beyond-lookback":       {missing, 1, 1, 4},
		"early-marker":          {missing, 1, 1, 2},
		"trickle":               {func(r result) int64 { return r.Tally.Partial }, 4 * 30, 11 * 30, 30},
		"placeholder":           {func(r result) int64 { return r.Tally.Empty }, 2, 2, 2},
		"repeated-notification": {func(r result) int64 { return int64(r.Rows.Extra) }, 400, 400, 30},
		"lost-notification":     {missing, 1, 8, 30},
		"events-during-a-run":   {missing, 30, 30, 60},
		"row-threshold":         {missing, 2, 12, 30},
		"quiet-source":          {missing, 1, 1, 10},
		"short-day":             {missing, 1, 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.damage(run(t, name, scenarios.Options{})); got < c.least || got > c.most {
				t.Errorf("the damage is %d, want %d to %d", got, c.least, c.most)
			}
			for i, remedy := range remedies(t, name) {
				r := run(t, name, remedy)
				if c.damage(r) != 0 || r.Tally.Missing != 0 || r.Tally.Stale != 0 || i == 0 && r.Tally.Runs != c.runs {
					t.Errorf("%v%v leaves damage %d and %+v", remedy.Triggers, remedy.Set, c.damage(r), r.Tally)
				}
			}
		})
	}
}

func TestContentAfterAPlaceholderIsNoRepeat(t *testing.T) {
	if tally := run(t, "placeholder", scenarios.Options{}).Tally; tally.Runs != 4 || tally.Missing != 0 || tally.Redundant != 0 {
		t.Errorf("got %+v, want a second run that reads the content", tally)
	}
}

func TestRepeatedNotificationsAreRedundant(t *testing.T) {
	if tally := run(t, "repeated-notification", scenarios.Options{Set: []string{"write=merge"}}).Tally; tally.Redundant != 20 {
		t.Errorf("got %+v, want two redundant runs a day", tally)
	}
}

// cronInZone is a cron library left to handle the clock changes itself. It runs yesterday at each tick.
type cronInZone struct {
	cron.Schedule
	zone *time.Location
}

func (z cronInZone) Start(c *orchestrator.Control) { z.next(c, c.Due(0).Add(-time.Second)) }

func (cronInZone) Notified(*orchestrator.Control, orchestrator.Notice) {}

func (z cronInZone) Woken(c *orchestrator.Control, period int) {
	c.Fire(period, "cron")
	z.next(c, c.Now())
}

func (z cronInZone) next(c *orchestrator.Control, after time.Time) {
	tick := z.Next(after.In(z.zone))
	if period := tick.YearDay() - c.Due(0).In(z.zone).YearDay(); period < c.Periods() {
		c.Wake(tick, period)
	}
}

func TestClockChanges(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	ticks, err := cron.ParseStandard("30 2 * * *")
	if err != nil {
		t.Fatal(err)
	}
	naive := run(t, "clock-change", scenarios.Options{NewTrigger: func() orchestrator.Trigger { return cronInZone{ticks, berlin} }})
	if naive.Tally.Missing != 1 || naive.Tally.Duplicate != 1 {
		t.Errorf("a naive cron gives %+v, want one day lost and one doubled", naive.Tally)
	}

	for name, c := range map[string]struct {
		with   scenarios.Options
		starts map[string]string
	}{
		"cron":     {scenarios.Options{}, map[string]string{"2026-03-28": "2026-03-29T01:00:00Z", "2026-10-24": "2026-10-25T01:30:00Z"}},
		"due time": {scenarios.Options{Triggers: []string{"schedule"}}, map[string]string{"2026-03-28": "2026-03-29T01:00:00Z", "2026-10-24": "2026-10-25T01:30:00Z"}},
		"01:30 in New York": {
			scenarios.Options{Timezone: "America/New_York", Due: "+1d 01:30", To: "2026-11-03", Set: []string{"triggers.cron=30 1 * * *"}},
			map[string]string{"2026-10-31": "2026-11-01T06:30:00Z"},
		},
	} {
		r := run(t, "clock-change", c.with)
		if r.Tally.Runs != r.Tally.Periods || r.Tally.Missing != 0 || r.Tally.Duplicate != 0 {
			t.Errorf("%s: got %+v, want one whole run a day", name, r.Tally)
		}
		for _, run := range r.Runs {
			if want, ok := c.starts[run.Period]; ok && run.StartedAt.String() != want {
				t.Errorf("%s: %s starts at %s, want %s", name, run.Period, run.StartedAt, want)
			}
		}
	}
}
