//go:build linux

package servetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve"
	"github.com/hatbus/hatbus/internal/live/folder"
	"github.com/hatbus/hatbus/sink"
)

func TestRerunPauseAndResume(t *testing.T) {
	s := newSite(t)
	file := loading(`mkdir only && `+notePeriod+` && rmdir only`) + "max_runs: 1\n"
	v := s.serve(file)

	backfill := []string{"rerun", "orders", "--from", day(5), "--to", day(3)}
	s.wantIn(s.run(append(backfill, "--dry-run")...), "3 periods", "would run, 1 at a time")
	s.wantIn(s.run(backfill...), "will run")
	v.awaitRuns(3)
	s.awaitLines("ran", day(5), day(4), day(3))
	s.wantIn(s.exits(2, "rerun", "orders", "--from", day(1), "--to", day(2)), "is before")
	s.wantIn(s.exits(2, "rerun", "order", "--from", day(1)), "orders")

	s.wantIn(s.run("pause", "orders"), "is paused")
	v.push(day(1))
	v.kill()
	v = s.serve(file)
	s.wantIn(s.run("pause", "orders"), "paused already")
	s.wantIn(s.run("status"), "orders is paused", day(1))
	v.awaitRuns(3)

	s.wantIn(s.run("resume", "orders"), "is resumed")
	p := v.awaitRuns(4)
	s.awaitLines("ran", day(5), day(4), day(3), day(1))
	s.wantReplay("orders.yaml", v.state, p.Runs)
}

// This is the field case V1: a tick that passes during a stop runs, or is counted as skipped.
func TestMissedTicksFollowCatchup(t *testing.T) {
	t.Parallel()

	for _, catchup := range []string{"all", "latest", "none"} {
		t.Run(catchup, func(t *testing.T) {
			s := newSite(t)
			file := ticking(catchup, "true")
			v := s.serve(file)
			v.kill()
			s.awaitSeconds(3)

			v = s.serve(file)
			p := v.awaitStatus("it has caught up", func(p serve.Pipeline) bool {
				return isAtRest(p) && p.Live.NextTick > p.Live.AsOf
			})
			ticks := ticksOf(p)
			if p.Tally.Runs+p.Tally.SkippedTicks != ticks || (p.Tally.SkippedTicks == 0) != (catchup == "all") {
				t.Errorf("of %d ticks, %d have run and %d were skipped", ticks, p.Tally.Runs, p.Tally.SkippedTicks)
			}
		})
	}
}

// ticksOf counts the whole seconds after a pipeline's first start and before its next tick.
func ticksOf(p serve.Pipeline) int64 {
	return p.Live.NextTick.Time().Unix() - p.Live.Since.Time().Unix() - 1
}

const noteAlert = "alert: {command: 'echo $HATBUS_ALERT $HATBUS_ALERT_STATE $HATBUS_PERIOD $HATBUS_TASK >> alerts'}\n"

func TestAlertIsRaisedOnceAndMended(t *testing.T) {
	s := newSite(t)
	file := loading("test -e go") + "    retries: 1\n" + noteAlert
	v := s.serve(file)
	v.push(day(1))
	raised := "failed raised " + day(1) + " load"
	s.awaitLines("alerts", raised)

	s.wantIn(s.run("status"), "Needs attention: orders has 1 failed job (load of "+day(1)+")",
		"hatbus logs orders "+day(1), "hatbus rerun orders --from "+day(1))
	s.exits(1, "status", "--fail-on", "failed")
	s.wantIn(v.call(http.MethodGet, "/metrics", ""), `hatbus_alerts{pipeline="orders",kind="failed"} 1`+"\n")

	v.stop()
	s.serve(file)
	s.write("go", "")
	s.run("rerun", "orders", "--from", day(1))
	s.awaitLines("alerts", raised, "failed mended "+day(1)+" load")
	s.wantIn(s.run("status"), "Nothing needs attention")
}

func TestAlertThatCannotBeSentIsShown(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading("false") + "alert: {command: 'exit 7'}\n")
	v.push(day(1))

	v.awaitStatus("there is a problem", func(p serve.Pipeline) bool { return len(p.Live.Problems) > 0 })
	s.wantIn(s.run("status"), "exit status 7", "no one was told")
}

func TestEdits(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading("echo old >> ran; " + untilGo))
	v.push(day(1))
	s.awaitLines("ran", "old")

	edited := loading("echo new >> ran")
	s.write("orders.yaml", edited)
	v.says("is in force")
	s.write("go", "")
	v.awaitRuns(1)
	ran := []string{"old"}

	for cause, broken := range map[string]string{
		"comand":        strings.Replace(edited, "command", "comand", 1),
		"cannot change": strings.Replace(edited, "every: day", "every: hour", 1),
		"nowhere":       strings.Replace(edited, "inbox/", "nowhere/", 1),
		"name has":      strings.Replace(edited, "name: orders", "name: others", 1),
	} {
		s.write("orders.yaml", broken)
		v.awaitStatus("the edit is refused for "+cause, func(p serve.Pipeline) bool {
			return len(p.Live.Problems) == 1 && strings.Contains(p.Live.Problems[0], cause)
		})

		v.push(day(1))
		ran = append(ran, "new")
		v.awaitRuns(len(ran))
		s.awaitLines("ran", ran...)
	}

	s.write("orders.yaml", edited)
	v.awaitStatus("the refusal is gone", func(p serve.Pipeline) bool { return len(p.Live.Problems) == 0 })
	s.drop(day(2), "a.csv", "a")
	v.awaitRuns(len(ran) + 1)

	v.stop()
	s.write("orders.yaml", strings.Replace(edited, "every: day", "every: hour", 1))
	s.wantIn(s.exits(2, "serve", "orders.yaml", "--http", "127.0.0.1:0"), "cannot change")
}

func TestStateIsReplayed(t *testing.T) {
	s := newSite(t)
	s.drop(day(9), "a.csv", "a")
	file := loading(`test $HATBUS_RUN$HATBUS_TRY != 21`) + "    retries: 1\n"
	v := s.serve(strings.Replace(file, "+2d", "+5d", 1))
	for i, period := range []string{day(3), day(2), day(3), day(1)} {
		s.drop(period, fmt.Sprint(i, ".csv"), "a")
		v.awaitRuns(i + 1)
	}

	var status struct{ Pipelines []struct{ Runs []sink.Run } }
	must(json.Unmarshal([]byte(s.run("status", "--format", "json")), &status))
	from := []string{"--scenario", "orders.yaml", "--state", v.state}

	for _, stop := range []func(){func() {}, v.kill} {
		stop()
		s.wantReplay("orders.yaml", v.state, status.Pipelines[0].Runs)

		compare := append([]string{"compare", "--trigger", "event", "--trigger", "{kind: event, quiet: 1h}"}, from...)
		s.wantIn(s.run(compare...), "quiet")

		// To tune on, periods would have to fall due while the test runs.
		s.wantIn(s.exits(2, append([]string{"tune"}, from...)...), "4 arrivals in 4 days", "too short")
	}

	s.write("others.yaml", strings.Replace(s.read("orders.yaml"), "name: orders", "name: others", 1))
	s.wantIn(s.exits(2, "run", "--scenario", "others.yaml", "--state", v.state), "no record")
	s.serve(s.read("orders.yaml")).awaitRuns(4)
}

func TestHealthAndMetrics(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading("true"))
	v.push(day(1))
	v.awaitRuns(1)

	if status, answer := v.request(http.MethodGet, "/healthz", ""); status != http.StatusOK || answer != "ok\n" {
		t.Errorf("/healthz answers %d: %s", status, answer)
	}
	_, metrics := v.request(http.MethodGet, "/metrics", "", bearer(v.endpoint.ReadToken)...)
	s.wantIn(metrics, "hatbus_journal_up 1\n", "# TYPE hatbus_runs gauge\n", `hatbus_runs{pipeline="orders"} 1`+"\n",
		`hatbus_last_run_timestamp_seconds{pipeline="orders"} `)
}

func TestFolderOfAnotherServeIsRefused(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading("true"))

	sameAddress := strings.TrimPrefix(v.endpoint.URL, "http://")
	s.wantIn(s.exits(2, "serve", "orders.yaml", "--http", sameAddress), "another serve has the state folder")
	s.wantIn(s.exits(2, "serve", "orders.yaml", "--http", sameAddress, "--state", "other"), "cannot open the port")
	s.wantIn(s.run("status"), "Nothing needs attention")
}

func TestDamagedJournalIsRefused(t *testing.T) {
	t.Parallel()
	const stream = folder.Default + "/journal/jetstream/$G/streams/HATBUS_JOURNAL/"

	for name, damage := range map[string]func(*site){
		"its description is cut": func(s *site) { s.write(stream+"meta.inf", "{") },
		"its records are gone":   func(s *site) { must(os.RemoveAll(s.path(stream + "msgs"))) },
		"its records are zeros":  func(s *site) { s.write(stream+"msgs/1.blk", strings.Repeat("\x00", 4096)) },
		"it is gone":             func(s *site) { must(os.RemoveAll(s.path(folder.Default + "/journal"))) },
		"its end is cut off": func(s *site) {
			records := s.read(stream + "msgs/1.blk")
			s.write(stream+"msgs/1.blk", records[:strings.LastIndex(records, day(1))])
		},
		"a byte has changed": func(s *site) {
			s.write(stream+"msgs/1.blk", strings.Replace(s.read(stream+"msgs/1.blk"), `"arrived"`, `"arrivet"`, 1))
		},
	} {
		ends := map[string]func(*served){" after a stop": (*served).stop, " after a kill": (*served).kill}
		for after, end := range ends {
			t.Run(name+after, func(t *testing.T) {
				s := newSite(t)
				v := s.serve(loading("true"))
				v.push(day(1))
				v.awaitRuns(1)
				end(v)
				damage(s)

				s.exits(2, "run", "--scenario", "orders.yaml", "--state", v.state)
				v = s.startServe(v.state, "orders.yaml")
				s.await("serve ends or is ready", func() bool { return v.hasEnded() || v.isReady() })
				if v.isReady() {
					t.Fatal("serve has started")
				}
				v.exits(2)
				s.wantIn(v.output(), "damaged")
			})
		}
	}
}
