package live

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

const (
	// longestLag is how late a turn may be taken. A later one shows that the process was frozen or that the clock has
	// jumped, which counts as a stop.
	longestLag = calendar.Minute
	// longestSleep bounds the time until a jump of the clock is noticed.
	longestSleep = 30 * time.Second
	// leastBetweenSnapshots is in bytes of entries. A large state waits until the entries are half its size.
	leastBetweenSnapshots = 256 << 10
)

// Journal stores a pipeline's records in order.
type Journal interface {
	// Append returns once the record would outlast a crash. After an error it may or may not be there.
	Append(record []byte, isSnapshot bool) error
	// Position grows with each record.
	Position() uint64
	// Trim may drop the records up to a position.
	Trim(upTo uint64)
}

// Options connect a Driver with the world.
type Options struct {
	Journal Journal
	// Now is the wall clock. It may jump.
	Now func() time.Time
	// OnTurn is called for each turn once it is stored, and must not call the driver.
	OnTurn func(*Turn)

	// Local names the worker in this process, which gets every attempt. It is empty if others do the work.
	Local string
	// IsClear reports whether the commands of this machine's earlier processes have all gone.
	IsClear func() bool
	// Lease is how long an outside worker may go on without an answer. MayGrant reports whether this process is sure
	// that no other has taken its place.
	Lease    time.Duration
	MayGrant func() bool
	// Epoch is higher than that of each driver that the journal has had before.
	Epoch uint64
}

// Driver takes a pipeline's turns on the wall clock. Its methods may be called at the same time.
// Once a write to the journal has failed, its state may be ahead of what is stored, and it takes no more turns.
type Driver struct {
	options Options
	// woken tells Run that the next turn may be due earlier, or that the driver has failed.
	woken chan struct{}

	mutex sync.Mutex
	p     *Pipeline
	err   error
	// sinceSnapshot counts the bytes of the entries after the last snapshot, and snapshotSize that one's.
	sinceSnapshot int
	snapshotSize  int
	// heardAt holds when each outside worker last reported. One that has not is taken to have done so at startedAt.
	heardAt   map[string]time.Time
	startedAt time.Time
	// refusals holds why a worker will not run a task, by the task's name.
	refusals map[string]string
}

func newDriver(p *Pipeline, options Options) *Driver {
	return &Driver{
		options:   options,
		woken:     make(chan struct{}, 1),
		p:         p,
		heardAt:   map[string]time.Time{},
		startedAt: time.Now(),
		refusals:  map[string]string{},
	}
}

// CheckFirstStart refuses a definition that cannot start with what is there.
func CheckFirstStart(d *Definition, there Listing) error {
	return d.checkMarkers(there, func(string) bool { return false })
}

// Begin starts a pipeline that has no journal yet. What is there counts as done.
func Begin(d *Definition, there Listing, options Options) (*Driver, error) {
	p, turn, err := begin(d, there)
	if err != nil {
		return nil, err
	}

	driver := newDriver(p, options)
	err = driver.commitEdit(turn)
	return driver, err
}

// Reopen takes over a pipeline that Recover has returned. It is stopped, as of when its last process was
// known to be alive, until Start is called.
func Reopen(p *Pipeline, aliveAt calendar.Time, options Options) (*Driver, error) {
	d := newDriver(p, options)
	d.sinceSnapshot = p.entryBytes
	d.snapshotSize = p.snapshotBytes

	before := p.At
	turn := p.newTurn(d.nextInstant())
	turn.stop(aliveAt, before)
	err := d.finish(turn, before)
	return d, err
}

func (d *Driver) now() calendar.Time { return calendar.Time(d.options.Now().UnixMilli()) }

// nextInstant never goes back, and gives each turn an instant of its own, as a rehearsal does.
func (d *Driver) nextInstant() calendar.Time { return max(d.now(), d.p.At+1) }

// Run takes the turns that time brings, until ctx ends or the journal fails.
func (d *Driver) Run(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()

	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case <-d.woken:
		}

		pause, err := d.keepTime()
		if err != nil {
			return err
		}
		timer.Reset(pause)
	}
}

// keepTime takes what turns are due, and returns how long it may be until the next.
func (d *Driver) keepTime() (pause time.Duration, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	if err := d.catchUp(d.now() + 1); err != nil {
		return 0, err
	}

	lost, pause := d.findLost()
	if len(lost) > 0 {
		err = d.takeTurn(func(t *Turn) {
			for _, id := range lost {
				t.end(id, Lost, "its worker has gone")
			}
		})
	}

	if next := d.p.nextTurn(); next < d.now().Add(calendar.SpanOf(pause)) {
		pause = next.Time().Sub(d.options.Now())
	}
	return pause, err
}

// catchUp takes the turns that are due before an instant, each at its own.
func (d *Driver) catchUp(before calendar.Time) error {
	for d.err == nil && d.p.nextTurn() < before {
		due := d.p.nextTurn()
		last := d.p.At

		if before.Sub(due) <= longestLag {
			d.err = d.finish(d.p.newTurn(due), last)
			continue
		}

		turn := d.p.newTurn(before - 1)
		turn.stop(due, last)
		turn.note(Fact{Kind: Started})
		d.err = d.finish(turn, last)
	}
	return d.err
}

// takeTurn takes one turn now, with the facts that note gives it. The caller holds the mutex.
func (d *Driver) takeTurn(note func(*Turn)) error {
	at := d.nextInstant()
	if err := d.catchUp(at); err != nil {
		return err
	}

	last := d.p.At
	turn := d.p.newTurn(at)
	note(turn)
	d.err = d.finish(turn, last)

	d.wake()
	return d.err
}

func (d *Driver) lockedTurn(note func(*Turn)) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.takeTurn(note)
}

func (d *Driver) wake() {
	select {
	case d.woken <- struct{}{}:
	default:
	}
}

// finish plays a turn and stores it. One in which nothing has happened leaves the pipeline at its last instant.
func (d *Driver) finish(t *Turn, last calendar.Time) error {
	if err := t.play(); err != nil {
		return err
	}
	d.assignLocally(t)
	if t.isEmpty() {
		d.p.At = last
		return nil
	}

	t.index(d.options.Journal.Position())
	size, err := d.store(&Record{Entry: &t.Entry})
	if err != nil {
		return err
	}
	d.options.OnTurn(t)

	d.sinceSnapshot += size
	if d.sinceSnapshot < max(leastBetweenSnapshots, d.snapshotSize/2) {
		return nil
	}
	return d.storeSnapshot(nil)
}

// commitEdit stores the first turn under a definition. Only a snapshot can hold what that has changed.
func (d *Driver) commitEdit(t *Turn) error {
	d.assignLocally(t)

	t.index(d.options.Journal.Position())

	// What was there at the start is in the snapshot, and may be long.
	entry := t.Entry
	entry.Facts = nil
	if err := d.storeSnapshot(&entry); err != nil {
		return err
	}

	d.options.OnTurn(t)
	return nil
}

// storeSnapshot takes the entry of an edit, or nil.
func (d *Driver) storeSnapshot(edit *Entry) error {
	journal := d.options.Journal
	unneeded := d.p.dropOldBases()

	snapshot, err := d.p.snapshot(journal.Position(), edit != nil)
	if err != nil {
		return err
	}
	d.snapshotSize, err = d.store(&Record{Entry: edit, Snapshot: snapshot})
	if err != nil {
		return err
	}

	d.sinceSnapshot = 0
	if unneeded > 0 {
		journal.Trim(unneeded)
	}
	return nil
}

func (d *Driver) store(record *Record) (size int, err error) {
	record.Version = Version
	record.After = d.options.Journal.Position()
	data, err := json.Marshal(record)
	if err != nil {
		return 0, err
	}
	return len(data), d.options.Journal.Append(data, record.Snapshot != nil)
}

// Start ends the stop in which a pipeline is reopened. The ticks that it has missed then follow catchup.
func (d *Driver) Start() error {
	return d.lockedTurn(func(t *Turn) {
		if t.p.IsStopped {
			t.note(Fact{Kind: Started})
		}
	})
}

// Stop lets nothing more start. The attempts that workers have go on.
func (d *Driver) Stop() error {
	return d.lockedTurn(func(t *Turn) { t.stop(t.Entry.At, t.Entry.At-1) })
}

// Definition returns the one in force.
func (d *Driver) Definition() *Definition {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.p.definition
}

// RefusedError is an edit or an order that has changed nothing, because of what it asks for.
type RefusedError struct{ error }

// IsRefusal reports whether an error has left the driver at work.
func IsRefusal(err error) bool { return errors.As(err, &RefusedError{}) }

// Edit goes on under another definition. there has what its new sources hold.
func (d *Driver) Edit(next *Definition, there Listing) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	at := d.nextInstant()
	if err := d.catchUp(at); err != nil {
		return err
	}

	// The journal holds no more than the text. The commands and the folder may still be new.
	if old := d.p.definition; next.Text == old.Text && next.IsDry == old.IsDry {
		d.p.definition = next
		return nil
	}
	if err := d.p.CheckEdit(next, there); err != nil {
		return RefusedError{err}
	}

	defer d.wake()
	edited, turn, err := d.p.edited(next, there, at)
	if err == nil {
		d.p = edited
		err = d.commitEdit(turn)
	}
	d.err = err
	return err
}
