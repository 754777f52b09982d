package live

// This file hands the attempts to workers, and decides when one is lost.
//
// A worker reports what it has, and is told what it should have. So a report or an answer may be lost or repeated,
// and a worker goes on with a new driver as it did with the old one. Each answer renews the worker's lease, when that
// lapses its commands are killed, and only some time after that does the driver take them for lost.

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

const (
	// LocalPrefix starts the name of a worker in the process of a serve. That has no lease: its commands end with it.
	LocalPrefix = "serve/"
	// mostPerAnswer bounds the offers and the jobs in one answer, so that it fits a message.
	mostPerAnswer = 64
	// clearCheck is how often the driver asks whether the commands of an earlier process have gone.
	clearCheck = 20 * time.Millisecond
)

// Report is what a worker has of one pipeline.
type Report struct {
	Worker string `json:"worker"`
	// TakenOver is that of the last answer. It tells the pipeline from an earlier one of its name.
	TakenOver calendar.Time `json:"taken_over"`
	Running   []uint64      `json:"running,omitempty"`
	Ended     []End         `json:"ended,omitempty"`
	// Takes lists the offers that it accepts. Refuses says, by task, why it will not run some.
	Takes   []uint64          `json:"takes,omitempty"`
	Refuses map[string]string `json:"refuses,omitempty"`
}

// End is how a worker's attempt has ended.
type End struct {
	ID      uint64  `json:"id"`
	Outcome Outcome `json:"outcome"`
	Cause   string  `json:"cause,omitempty"`
}

// Assignments answer a Report. They also say that its ends are in the journal.
type Assignments struct {
	TakenOver calendar.Time `json:"taken_over"`
	Epoch     uint64        `json:"epoch"`
	// Lease counts from when the report was sent.
	Lease  time.Duration `json:"lease"`
	Offers []Offer       `json:"offers,omitempty"`
	Start  []Job         `json:"start,omitempty"`
	Stop   []uint64      `json:"stop,omitempty"`
	// HasMore is set if another report would bring more to start.
	HasMore bool `json:"has_more,omitempty"`
}

// Offer is an attempt that no worker has.
type Offer struct {
	ID   uint64 `json:"id"`
	Task string `json:"task"`
	// Command is a hash.
	Command string `json:"command"`
}

// Job is an attempt that a worker is to run.
type Job struct {
	Offer
	// Periods has the labels of all that it covers. Start and End bound them, on the calendar's wall clock.
	Periods []string      `json:"periods"`
	Start   string        `json:"start"`
	End     string        `json:"end"`
	Run     int           `json:"run"`
	Try     int32         `json:"try"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// HasInputs is set if it reads a source.
	HasInputs bool `json:"has_inputs,omitempty"`
}

// ErrNotLeading is the answer of a driver that cannot be sure that no other has taken its place.
var ErrNotLeading = errors.New("this serve cannot reach its journal")

// Sync takes in a worker's report.
func (d *Driver) Sync(report *Report) (*Assignments, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	if report.Worker != d.options.Local {
		if !d.options.MayGrant() {
			return nil, ErrNotLeading
		}
		d.heardAt[report.Worker] = time.Now()
	}

	answer := &Assignments{TakenOver: d.p.plan.TakenOver, Epoch: d.options.Epoch, Lease: d.options.Lease}
	if report.TakenOver != answer.TakenOver {
		answer.HasMore = true
		return answer, d.err
	}

	if len(report.Ended)+len(report.Takes) > 0 {
		_ = d.takeTurn(func(t *Turn) { t.takeReport(report) }) // an error is kept in d.err
	}
	if d.err != nil {
		return nil, d.err
	}

	for task, why := range report.Refuses {
		d.refusals[task] = report.Worker + " " + why
	}
	d.assign(report, answer)
	return answer, nil
}

func (t *Turn) takeReport(report *Report) {
	p := t.p
	for _, end := range report.Ended {
		// The end of an attempt that has been taken for lost comes too late.
		if open := p.Open[end.ID]; open != nil && open.Worker == report.Worker {
			t.end(end.ID, end.Outcome, end.Cause)
		}
	}

	for _, id := range report.Takes {
		if open := p.Open[id]; open != nil && p.isOnOffer(open) {
			t.note(Fact{Kind: Taken, Attempt: id, Worker: report.Worker})
		}
	}
}

func (p *Pipeline) isOnOffer(open *openAttempt) bool {
	return open.Worker == "" && !open.IsCancelled && !p.IsStopped
}

// assignLocally gives all that is on offer to the worker in this process. That saves a write for each attempt.
func (d *Driver) assignLocally(t *Turn) {
	if d.options.Local == "" {
		return
	}

	var offered []uint64
	for id, open := range t.p.Open {
		if t.p.isOnOffer(open) {
			offered = append(offered, id)
		}
	}

	slices.Sort(offered)
	for _, id := range offered {
		t.note(Fact{Kind: Taken, Attempt: id, Worker: d.options.Local})
	}
}

func (d *Driver) assign(report *Report, answer *Assignments) {
	p := d.p
	isRunning := map[uint64]bool{}
	for _, id := range report.Running {
		isRunning[id] = true
		if open := p.Open[id]; open == nil || open.IsCancelled || open.Worker != report.Worker {
			answer.Stop = append(answer.Stop, id)
		}
	}

	for _, open := range p.openAttempts() {
		_, isRefused := report.Refuses[open.Task]
		switch {
		case p.isOnOffer(open) && !isRefused && len(answer.Offers) < mostPerAnswer:
			answer.Offers = append(answer.Offers, p.offerOf(open))
		case open.Worker != report.Worker || isRunning[open.ID]:
		case open.IsCancelled:
			// The worker has never started it, and says so when it is told to stop it.
			answer.Stop = append(answer.Stop, open.ID)
		case len(answer.Start) < mostPerAnswer:
			delete(d.refusals, open.Task)
			answer.Start = append(answer.Start, p.jobOf(open))
		default:
			answer.HasMore = true
		}
	}
}

func (p *Pipeline) offerOf(open *openAttempt) Offer {
	return Offer{ID: open.ID, Task: open.Task, Command: p.definition.Hashes[p.names.tasks.indexes[open.Task]]}
}

func (p *Pipeline) jobOf(open *openAttempt) Job {
	in := p.plan.Calendar
	periods := slices.Collect(byperiod.Each(open.Earlier, open.Period))
	onWall := func(t calendar.Time) string { return t.Time().In(in.Zone()).Format(time.RFC3339) }

	return Job{
		Offer:     p.offerOf(open),
		Periods:   mapped(periods, in.Label),
		Start:     onWall(in.Start(periods[0])),
		End:       onWall(in.End(open.Period)),
		Run:       open.Run,
		Try:       open.Try,
		Timeout:   p.definition.Timeouts[p.names.tasks.indexes[open.Task]].Duration(),
		HasInputs: len(open.Write.Saw) > 0,
	}
}

// Inputs lists what an attempt that has not ended is to read.
func (d *Driver) Inputs(id uint64) ([]Input, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	open := d.p.Open[id]
	if open == nil {
		return nil, errors.New("the attempt has ended")
	}
	return d.p.inputsOf(open), nil
}

// findLost lists the attempts that are sure to be running no more, and says when to look again.
func (d *Driver) findLost() (lost []uint64, pause time.Duration) {
	// The guardian needs a moment to kill a command whose lease has lapsed.
	patience := d.options.Lease + d.options.Lease/4
	pause = longestSleep

	for id, open := range d.p.Open {
		var left time.Duration
		switch {
		case open.Worker == "" && open.IsCancelled:
		case open.Worker == "" || open.Worker == d.options.Local:
			continue
		case !strings.HasPrefix(open.Worker, LocalPrefix):
			left = patience - time.Since(d.lastHeardOf(open.Worker))
		case !d.options.IsClear():
			left = clearCheck
		}

		if left > 0 {
			pause = min(pause, left)
		} else {
			lost = append(lost, id)
		}
	}

	for worker, heardAt := range d.heardAt {
		if time.Since(heardAt) > patience {
			delete(d.heardAt, worker)
		}
	}
	slices.Sort(lost)
	return lost, pause
}

func (d *Driver) lastHeardOf(worker string) time.Time {
	if heardAt, ok := d.heardAt[worker]; ok {
		return heardAt
	}
	return d.startedAt
}

// Running counts the attempts that workers have.
func (d *Driver) Running() (count int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	for _, open := range d.p.Open {
		if open.Worker != "" {
			count++
		}
	}
	return count
}
