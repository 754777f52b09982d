//go:build linux || darwin

package guardian

import (
	"testing"
	"time"
)

func TestALapsedLeaseStartsNothing(t *testing.T) {
	dir := t.TempDir()
	g := start(t, dir)
	c := shell(dir, "true")
	c.Lease = g.NewLease()
	expect(t, begin(t.Context(), g, c), lost(causeLeaseLapsed))

	// The answer to this renewal takes as long as the span that it grants.
	granted := c.Lease.Renew()
	asked := time.Now()
	expect(t, begin(t.Context(), g, shell(dir, "sleep 0.05")), success)
	granted(time.Since(asked) - time.Millisecond)
	expect(t, begin(t.Context(), g, c), lost(causeLeaseLapsed))

	c.Lease.Renew()(time.Hour)
	granted(time.Nanosecond)
	expect(t, begin(t.Context(), g, c), success)
}

func TestALapseKillsOnlyTheCommandsOfThatLease(t *testing.T) {
	const span = 500 * time.Millisecond
	g := start(t, t.TempDir())
	beginUnder := func(lease *Lease) (*witness, <-chan Outcome) {
		w := newWitness(t)
		c := shell(w.dir, stubborn)
		c.Grace = time.Hour
		c.Lease = lease
		running := begin(t.Context(), g, c)
		w.line()
		return w, running
	}

	renewed := g.NewLease()
	renewed.Renew()(span)
	survivor, _ := beginUnder(renewed)
	renewed.Renew()(time.Hour)

	neglected := g.NewLease()
	neglected.Renew()(span)
	victim, running := beginUnder(neglected)
	renewed.Renew()(time.Hour)

	expect(t, running, Outcome{End: Lost, Status: statusKilled, Cause: causeLeaseLapsed})
	victim.mustBeGone()
	if survivor.allGone() {
		t.Error("the command of the renewed lease was killed")
	}
}

func TestALeaseLapsesWhileTheWorkerIsStopped(t *testing.T) {
	w := newWitness(t)
	open := newGate(t, w.dir)

	// The output is far more than the pipe to the stopped worker holds.
	script := opening + `trap '' TERM; echo >&3; read x <gate; yes & wait`
	worker := startWorker(t, w.dir, 500*time.Millisecond, script)
	w.line()
	worker.stop(t)
	open()

	w.awaitGone()
	worker.resume(t, "lost: "+causeLeaseLapsed)
}
