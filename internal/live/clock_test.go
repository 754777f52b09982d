package live_test

// These tests run the driver's own loop, under the fake clock of package synctest.

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

func wallNow() calendar.Time { return calendar.TimeOf(time.Now()) }

// pass moves the fake clock, and lets all happen that is due by then.
func pass(span time.Duration) {
	<-time.After(span)
	synctest.Wait()
}

// run starts a driver on the wall clock, which stops with the test.
func run(t *testing.T, text string, options live.Options) *live.Driver {
	t.Helper()
	definition, err := live.Load(live.File{Path: "orders.yaml", Text: text}, nil, wallNow())
	must(t, err)

	options.Now = time.Now
	if options.OnTurn == nil {
		options.OnTurn = func(*live.Turn) {}
	}
	driver, err := live.Begin(definition, nil, options)
	must(t, err)

	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	go func() {
		if err := driver.Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	return driver
}

func TestAYearOfHoursIsAsRehearsed(t *testing.T) {
	testtool.Slow(t, "it takes a year of hours")
	const text = `
calendar: {every: hour, timezone: Europe/Berlin, due: +20m, from: 2026-01-01T00, to: 2026-12-31T23}
sources: [{name: orders, push: true, arrivals: history.csv}]
triggers: [{kind: schedule, cron: "30 2 * * *", covers: interval}, {kind: event, quiet: 10m}]
overlap: merge
tasks:
  - {name: load, command: ./load, retries: 5}
  - {name: mart, after: [load], command: ./mart, retries: 5}
`
	quickly := func(task, period string, try int, start calendar.Time) (calendar.Span, live.Outcome) {
		length, outcome := byLuck(task, period, try, start)
		return 1 + length/50, outcome
	}

	// Each hour has a file soon after its end, and some have one more that is up to three days late.
	d := newDice(1)
	var arrivals []live.Found
	history := []byte("period,arrived_at,object,bytes\n")
	first := calendar.TimeOf(time.Date(2025, time.December, 31, 23, 0, 0, 0, time.UTC))
	for hour := range calendar.Span(365 * 24) {
		start := first.Add(hour * calendar.Hour)
		delays := []calendar.Span{calendar.Hour, 3 * calendar.Day}[:1+d.IntN(20)/19]
		for i, delay := range delays {
			found := live.Found{Period: start, Object: live.Object{Name: fmt.Sprint(i, ".csv"), Bytes: 1}}
			found.Modified = start.Add(calendar.Hour + calendar.Span(d.Int64N(int64(delay))))
			arrivals = append(arrivals, found)
			history = fmt.Appendf(history, "%s,%s,%s,1\n", start, found.Modified, found.Name)
		}
	}
	slices.SortFunc(arrivals, func(a, b live.Found) int { return int(a.Modified - b.Modified) })
	want, _ := rehearse(t, t.TempDir(), text, string(history), quickly)

	synctest.Test(t, func(t *testing.T) {
		pass(time.Until(first.Time()))
		woken := make(chan struct{}, 1)
		wake := func(*live.Turn) {
			select {
			case woken <- struct{}{}:
			default:
			}
		}

		file := strings.Replace(text, ", arrivals: history.csv", "", 1)
		driver := run(t, file, live.Options{Journal: &memoryJournal{}, Local: "here", OnTurn: wake})
		go work(t, driver, quickly, woken)

		for _, found := range arrivals {
			pass(time.Until(found.Modified.Time()))
			_, err := driver.Tell("orders", live.News{Arrived: []live.Found{found}})
			must(t, err)
		}
		pass(48 * time.Hour)

		result, _, err := driver.Status()
		must(t, err)
		got := result.(*scenarios.Result)
		if got.Tally != want.Tally || got.Tally.Periods != 365*24 || got.Tally.Partial == 0 {
			t.Errorf("the driver counts %+v, and the rehearsal %+v", got.Tally, want.Tally)
		}
		if !reflect.DeepEqual(got.Runs, want.Runs) {
			t.Errorf("the runs differ (-rehearsed +live):\n%.4000s", cmp.Diff(want.Runs, got.Runs))
		}
	})
}

// work is a worker in the driver's process, until the test ends.
func work(t *testing.T, driver *live.Driver, behave behaviour, woken <-chan struct{}) {
	t.Helper()
	running := map[uint64]*execution{}

	for {
		report := &live.Report{Worker: "here", TakenOver: driver.Definition().Origin.TakenOver}
		for id, e := range running {
			if e.endsAt <= wallNow() {
				report.Ended = append(report.Ended, live.End{ID: id, Outcome: e.outcome})
				delete(running, id)
			} else {
				report.Running = append(report.Running, id)
			}
		}

		answer, err := driver.Sync(report)
		if err != nil {
			t.Error(err)
			return
		}
		for _, job := range answer.Start {
			e := &execution{Job: job}
			length, outcome := behave(job.Task, e.period(), int(job.Try), wallNow())
			e.endsAt = wallNow().Add(length)
			e.outcome = outcome
			running[job.ID] = e
		}

		next := wallNow().Add(calendar.Day)
		for _, e := range running {
			next = min(next, e.endsAt)
		}
		select {
		case <-t.Context().Done():
			return
		case <-woken:
		case <-time.After(time.Until(next.Time())):
		}
	}
}

const lease = 8 * time.Second

// outsider is a worker in another process.
type outsider struct {
	t      *testing.T
	driver *live.Driver
	name   string
}

func (o outsider) sync(report live.Report) *live.Assignments {
	o.t.Helper()
	report.Worker = o.name
	report.TakenOver = o.driver.Definition().Origin.TakenOver
	answer, err := o.driver.Sync(&report)
	must(o.t, err)
	synctest.Wait()
	return answer
}

// take returns the job on offer.
func (o outsider) take() live.Job {
	o.t.Helper()
	offers := o.sync(live.Report{}).Offers
	if len(offers) != 1 {
		o.t.Fatalf("%s is offered %v, want one attempt", o.name, offers)
	}
	return o.sync(live.Report{Takes: []uint64{offers[0].ID}}).Start[0]
}

func withOutsiders(t *testing.T) (driver *live.Driver, a, b outsider) {
	t.Helper()
	options := live.Options{Journal: &memoryJournal{}, Lease: lease, MayGrant: func() bool { return true }}
	driver = run(t, "calendar: {every: day}\n"+onEachEvent+"tasks: [{name: load, command: ./load}]", options)

	_, err := driver.Tell("orders", live.News{Arrived: []live.Found{{Period: wallNow()}}})
	must(t, err)
	return driver, outsider{t, driver, "a"}, outsider{t, driver, "b"}
}

func TestAnAttemptIsLostOnlyAfterItsLeaseHasLapsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		driver, a, b := withOutsiders(t)
		pass(10 * time.Minute)
		job := a.take()
		if taken := b.sync(live.Report{Takes: []uint64{job.ID}}); len(taken.Start) > 0 {
			t.Errorf("two workers have the attempt %d", job.ID)
		}

		for range 10 {
			pass(lease - time.Second)
			a.sync(live.Report{Running: []uint64{job.ID}})
		}
		pass(lease)
		if offers := b.sync(live.Report{}).Offers; len(offers) > 0 {
			t.Fatalf("%v is on offer as the lease ends, before the guardian can have killed its command", offers)
		}

		pass(lease / 2)
		retry := b.take()
		late := a.sync(live.Report{Ended: []live.End{{ID: job.ID, Outcome: live.Success}}})
		if _, status, _ := driver.Status(); retry.Try != 2 || len(late.Start) > 0 || len(status.Running) != 1 {
			t.Errorf("the retry is %+v and %+v run: the end of a lost attempt must not count", retry, status.Running)
		}
	})
}

func TestThreeLossesInARowFailAJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		driver, a, _ := withOutsiders(t)
		for range 3 {
			a.take()
			pass(2 * lease)
		}

		_, status, err := driver.Status()
		must(t, err)
		if len(status.Running) > 0 || len(status.Attention) != 1 ||
			!strings.HasSuffix(status.Attention[0].Message, "it has lost its worker 3 times in a row.") {
			t.Errorf("%+v run, and the alerts are %+v", status.Running, status.Attention)
		}
	})
}
