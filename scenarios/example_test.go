package scenarios_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/workers"
)

func Example() {
	scenario, err := scenarios.Load("olay", scenarios.Options{Set: []string{"write=append"}})
	if err != nil {
		log.Fatal(err)
	}
	// With a bus from bus.Open in place of nil, the events travel over NATS.
	result, err := scenario.Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Tally.Runs, "runs,", result.Tally.Partial, "partial,", result.Rows.Extra, "extra rows")
	// Output: 16 runs, 4 partial, 400 extra rows
}

// usualSize runs a period once it has nine tenths of the rows of the fullest
// one so far, and runs whatever is there three months after the due time.
type usualSize struct {
	fullest int64
	ran     map[int]bool
}

func (u *usualSize) Start(c *orchestrator.Control) {
	for period := range c.Periods() {
		c.Wake(c.Due(period).AddDate(0, 3, 0), period)
	}
}

func (u *usualSize) Notified(c *orchestrator.Control, n orchestrator.Notice) {
	rows := c.Heard(n.Period).Rows
	u.fullest = max(u.fullest, rows)

	if rows*10 >= u.fullest*9 {
		u.ran[n.Period] = true
		c.Fire(n.Period, "it has the usual size")
	}
}

func (u *usualSize) Woken(c *orchestrator.Control, period int) {
	if !u.ran[period] {
		c.Fire(period, "it has waited long enough")
	}
}

// A trigger of your own meets the same arrivals as the built-in ones. This one
// survives the subscribers who leave, where a fixed threshold waits for ever.
func Example_trigger() {
	for _, with := range []scenarios.Options{
		{},
		{NewTrigger: func() orchestrator.Trigger { return &usualSize{ran: map[int]bool{}} }},
	} {
		scenario, err := scenarios.Load("sabit_esik", with)
		if err != nil {
			log.Fatal(err)
		}
		result, err := scenario.Run(context.Background(), nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Tally.Runs, "runs,", result.Tally.Missing, "missing")
	}
	// Output:
	// 8 runs, 4 missing
	// 13 runs, 0 missing
}

// settled runs a period once its listing has shown nothing new for 45 days.
// It has no fields, since the orchestrator keeps each period's check for it.
type settled struct{}

var _ orchestrator.Watcher = settled{}

func (settled) Start(*orchestrator.Control)                         {}
func (settled) Notified(*orchestrator.Control, orchestrator.Notice) {}
func (settled) Woken(*orchestrator.Control, int)                    {}

// Changed sets the period's one check, or moves it if it is set already.
func (settled) Changed(c *orchestrator.Control, change orchestrator.Change) {
	if change.Via == orchestrator.Listings && change.NewData {
		c.CheckAt(c.Now().AddDate(0, 0, 45), change.Period)
	}
}

func (settled) Check(c *orchestrator.Control, period int) {
	c.Fire(period, "nothing new has come for 45 days")
}

func (settled) WaitsFor(*orchestrator.Control, int) (orchestrator.Reason, bool) {
	return orchestrator.Reason{Text: "it waits for 45 days with nothing new"}, true
}

// A trigger that implements orchestrator.Watcher is told of every change, also
// of those that only a listing shows. Here every notification is lost, so the
// scenario's own event trigger never runs, and the watcher runs each month once.
func Example_watcher() {
	lost := []string{"sources.sayac.notifications.lost=1"}
	for _, with := range []scenarios.Options{
		{Set: lost},
		{Set: lost, NewTrigger: func() orchestrator.Trigger { return settled{} }},
	} {
		scenario, err := scenarios.Load("olay", with)
		if err != nil {
			log.Fatal(err)
		}
		result, err := scenario.Run(context.Background(), nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Tally.Runs, "runs,", result.Tally.Partial, "partial,", result.Tally.Missing, "missing")
	}
	// Output:
	// 0 runs, 0 partial, 12 missing
	// 12 runs, 0 partial, 0 missing
}

// A task of your own decides how long each attempt takes, and whether it fails.
func Example_task() {
	scenario, err := scenarios.Load("hazirlik", scenarios.Options{Tasks: map[string]workers.Task{
		"al": func(a workers.Attempt) (time.Duration, bool) {
			return time.Duration(a.Chunks) * time.Hour, a.Period == "2026-11"
		},
	}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := scenario.Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Tally.Failed, "failed,", result.Tally.Blocked, "blocked")
	fmt.Println(result.Periods[11].WaitsFor)
	// Output:
	// 1 failed, 5 blocked
	// tuketim needs ayikla of 2026-11, which never ran
}
