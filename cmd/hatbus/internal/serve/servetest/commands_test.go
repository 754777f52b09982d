//go:build linux

package servetest

import (
	"strings"
	"syscall"
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve"
	"github.com/hatbus/hatbus/internal/live"
)

func TestEnvironment(t *testing.T) {
	s := newSite(t)
	s.env = append(s.env, "HATBUS_TOKEN=chosen-by-the-user", "INHERITED=yes")
	file := strings.Replace(loading("env > env"), "every: day", "every: day, timezone: Europe/Istanbul", 1)
	s.write("below/orders.yaml", strings.Replace(file, "inbox/", "../inbox/", 1))
	v := s.startServe("state", "below/orders.yaml").ready()

	v.push(day(2))
	v.awaitRuns(1)
	env := s.read("below/env")
	s.wantIn(env, "HATBUS_PIPELINE=orders\n", "HATBUS_TASK=load\n", "HATBUS_RUN=1\n", "HATBUS_TRY=1\n",
		"INHERITED=yes\n",
		"HATBUS_PERIOD="+day(2)+"\n", "HATBUS_PERIODS="+day(2)+"\n", "HATBUS_OBJECTS=/",
		"HATBUS_PERIOD_START="+day(2)+"T00:00:00+03:00\n", "HATBUS_PERIOD_END="+day(1)+"T00:00:00+03:00\n")
	if v.endpoint.Token != "chosen-by-the-user" || strings.Contains(env, v.endpoint.Token) {
		t.Errorf("the token is %q, and the command has got:\n%s", v.endpoint.Token, env)
	}
}

// stubborn is a command that notes TERM, and goes on.
const stubborn = `trap 'echo TERM >> ran' TERM; ` + notePeriod + `; while :; do sleep 0.1; done`

func TestTimeoutSendsTermThenKill(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(stubborn) + "    timeout: 2s\n")
	v.push(day(1))

	if p := v.awaitRuns(1); !p.Runs[0].Failed {
		t.Error("the run has not failed")
	}
	s.awaitLines("ran", day(1), "TERM")
	v.wantOutcomes(day(1), live.TimedOut)
}

func TestCancelSendsTermThenKill(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(stubborn) + "    retries: 2\n  - {name: mart, after: [load], command: echo mart >> ran}\n")
	v.push(day(1))
	s.awaitLines("ran", day(1))

	s.wantIn(s.run("cancel", "orders", day(1)), "load is being stopped")
	p := v.awaitRuns(1)
	s.awaitLines("ran", day(1), "TERM")
	v.wantOutcomes(day(1), live.CalledOff)
	s.wantReplay("orders.yaml", v.state, p.Runs)
}

func TestLogsFollow(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(`echo first; `+untilGo+`; printf '\033[2Jsecond' >&2; test $HATBUS_TRY = 2`) +
		"    retries: 1\n  - {name: mart, after: [load], command: echo third}\n")
	follower := s.start("logs", "orders", day(1), "--follow")
	v.push(day(1))
	follower.says("first")

	s.write("go", "")
	follower.exits(0)
	s.wantIn(follower.output(), "second\n== load has failed: exit status 1", "try 2", "third\n== mart has succeeded")
	if strings.Contains(follower.output(), "\x1b") {
		t.Error("logs has passed on a control character")
	}

	v.stop()
	s.serve(s.read("orders.yaml"))
	if got := s.run("logs", "orders", day(1), "load", "--raw"); got != strings.Repeat("first\n\x1b[2Jsecond", 2) {
		t.Errorf("after a restart the log is %q", got)
	}
	s.wantIn(s.exits(2, "logs", "orders", day(1), "lod"), "load")
}

func TestLogIsBounded(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(`echo begin; head -c 500000000 /dev/zero; echo end; sleep 1000 &`))
	v.push(day(1))
	v.awaitRuns(1)
	v.wantOutcomes(day(1), live.Success)

	log := s.run("logs", "orders", day(1), "--raw")
	if !strings.HasPrefix(log, "begin\n") || !strings.HasSuffix(log, "end\n") || len(log)>>20 != 9 {
		t.Errorf("the log has %d bytes, from %.20q to %q", len(log), log, log[max(len(log)-20, 0):])
	}
}

func TestFirstInterruptWaitsAndStartsNothing(t *testing.T) {
	s := newSite(t)
	file := loading(notePeriod+"; "+untilGo) + "  - {name: mart, after: [load], command: echo mart >> ran}\n"
	v := s.serve(file)
	v.push(day(1))
	s.awaitLines("ran", day(1))

	v.send(syscall.SIGINT)
	v.says("waiting for 1 command")
	v.push(day(2))
	s.write("go", "")
	v.exits(0)
	s.awaitLines("ran", day(1))
	s.wantIn(s.exits(2, "status"), "no serve is running")

	v = s.serve(file)
	v.awaitRuns(2)
	v.wantOutcomes(day(1), live.Success, live.Success)
	v.wantOutcomes(day(2), live.Success, live.Success)
}

func TestSecondInterruptKills(t *testing.T) {
	s := newSite(t)
	file := loading(`trap '' TERM; ` + notePeriod + "; " + untilGo)
	v := s.serve(file)
	v.push(day(1))
	s.awaitLines("ran", day(1))

	v.send(syscall.SIGINT)
	v.says("waiting for 1 command")
	v.send(syscall.SIGINT)
	v.exits(2)
	if left := s.living(); len(left) > 0 {
		t.Errorf("serve has left %v", left)
	}

	s.write("go", "")
	v = s.serve(file)
	v.awaitRuns(1)
	v.wantOutcomes(day(1), live.Lost, live.Success)
}

// This is the field case V3. A loss uses up no retry, but the third in a row fails the job.
func TestKilledRunGivesUpTheOnlySlot(t *testing.T) {
	s := newSite(t)
	file := loading(notePeriod+"; test $HATBUS_PERIOD = "+day(2)+" || sleep 1000") + "max_runs: 1\n"
	v := s.serve(file)
	v.push(day(1))
	v.push(day(2))

	var ran []string
	for range 3 {
		ran = append(ran, day(1))
		s.awaitLines("ran", ran...)
		v.kill()
		v = s.serve(file)
	}

	v.awaitRuns(2)
	s.awaitLines("ran", append(ran, day(2))...)
	v.wantOutcomes(day(1), live.Lost, live.Lost, live.Lost)
	s.wantIn(s.run("status"), "1 failed job", lostThrice)
}

func TestWorkersLimitsTheCommands(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(`mkdir only && sleep 0.1 && rmdir only`), "--workers", "1")
	s.run("rerun", "orders", "--from", day(4), "--to", day(1))

	if p := v.awaitRuns(4); p.Tally.Failed > 0 {
		t.Error("two commands have run at once")
	}
}

func TestDryRunRunsNothing(t *testing.T) {
	s := newSite(t)
	file := loading(notePeriod) + "  - {name: mart, after: [load]}\nalert: {command: echo alert >> ran}\n"
	v := s.serve(file, "--dry-run")
	s.drop(day(1), "a.csv", "a")
	s.run("notify", "orders", "pushed", "--period", "2001-01-01")
	p := v.awaitRuns(1)
	v.stop()

	s.wantIn(v.output(), "in a dry run", "alert: ")
	s.awaitLines("ran")
	s.wantReplay("orders.yaml", v.state, p.Runs)

	v = s.serve(loading(notePeriod))
	v.says("dry run count as done")
	v.push(day(2))
	v.awaitStatus("the push is read", func(p serve.Pipeline) bool { return len(p.Runs) > 1 && isAtRest(p) })
	s.awaitLines("ran", day(2))
}
