package examples

import (
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
)

// naiveCron is a trigger that leaves the clock changes to a cron library. Each tick runs the day before it.
type naiveCron struct {
	ticks cron.Schedule
	zone  *time.Location
}

func (n naiveCron) Start(control *orchestrator.Control) {
	n.wakeAtNextTick(control, control.Due(0).Add(-time.Second))
}

func (naiveCron) Notified(*orchestrator.Control, orchestrator.Notice) {}

func (n naiveCron) Woken(control *orchestrator.Control, period int) {
	control.Fire(period, "cron")
	n.wakeAtNextTick(control, control.Now())
}

func (n naiveCron) wakeAtNextTick(control *orchestrator.Control, after time.Time) {
	tick := n.ticks.Next(after.In(n.zone))
	period := tick.YearDay() - control.Due(0).In(n.zone).YearDay()
	if period < control.Periods() {
		control.Wake(tick, period)
	}
}

func TestNaiveCronLosesOneDayAndDoublesAnother(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	ticks, err := cron.ParseStandard("30 2 * * *")
	if err != nil {
		t.Fatal(err)
	}

	newTrigger := func() orchestrator.Trigger { return naiveCron{ticks: ticks, zone: berlin} }
	tally := run(t, "clock-change", scenarios.Options{NewTrigger: newTrigger}).Tally
	if tally.Missing != 1 || tally.Duplicate != 1 {
		t.Errorf("got %+v, want one day lost and one doubled", tally)
	}
}

func TestScheduleRunsEachDayOnceAcrossClockChanges(t *testing.T) {
	berlinStarts := map[string]string{
		"2026-03-28": "2026-03-29T01:00:00Z",
		"2026-10-24": "2026-10-25T01:30:00Z",
	}
	cases := []struct {
		name    string
		options scenarios.Options
		// starts gives, by period, when the runs at a clock change start.
		starts map[string]string
	}{
		{name: "cron", starts: berlinStarts},
		{name: "due time", options: scenarios.Options{Triggers: []string{"schedule"}}, starts: berlinStarts},
		{
			name: "01:30 in New York",
			options: scenarios.Options{
				Timezone: "America/New_York",
				Due:      "+1d 01:30",
				To:       "2026-11-03",
				Set:      []string{"triggers.cron=30 1 * * *"},
			},
			starts: map[string]string{"2026-10-31": "2026-11-01T06:30:00Z"},
		},
	}

	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			result := run(t, "clock-change", c.options)
			tally := result.Tally
			if tally.Runs != tally.Periods || tally.Missing != 0 || tally.Duplicate != 0 {
				t.Errorf("got %+v, want one whole run a day", tally)
			}

			starts := map[string]string{}
			for _, started := range result.Runs {
				starts[started.Period] = started.StartedAt.String()
			}
			for period, want := range c.starts {
				if starts[period] != want {
					t.Errorf("%s starts at %q, want %s", period, starts[period], want)
				}
			}
		})
	}
}
