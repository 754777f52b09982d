//go:build linux

package servetest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/live"
)

func TestFullDisk(t *testing.T) {
	t.Parallel()

	for name, stateOn := range map[string]func(*site, disk) string{
		"serve sees it coming": func(_ *site, d disk) string { return d.path("state") },
		"the embedded server meets it": func(s *site, d disk) string {
			d.holdStreams(s.path("state"))
			return "state"
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			d := s.needDisk()
			s.write("orders.yaml", loading(notePeriod+"; "+untilGo))
			v := s.startServe(stateOn(s, d), "orders.yaml").ready()
			v.push(day(1))
			s.awaitLines("ran", day(1))

			// A file's last page may have room for some more records.
			d.fill()
			counted := 1
			s.await("a push is refused", func() bool {
				body := fmt.Sprintf(`{"period": %q, "object": "%d%s"}`, day(1), counted, strings.Repeat("x", 1000))
				status, _ := v.request(http.MethodPost, notifyRoute, body, bearer(v.endpoint.Token)...)
				if status == http.StatusOK {
					counted++
				}
				return status == http.StatusServiceUnavailable
			})

			v.says("nothing starts until the journal can be written again")
			s.wantIn(s.run("status", "--state", v.state), "needs attention", "no space")
			s.wantIn(v.call(http.MethodGet, "/metrics", ""), "hatbus_journal_up 0\n")
			if status, _ := v.request(http.MethodGet, "/healthz", ""); status != http.StatusServiceUnavailable {
				t.Errorf("/healthz answers %d on a full disk", status)
			}

			// The command that runs may end, and no other starts.
			s.drop(day(2), "a.csv", "a")
			s.write("go", "")
			s.awaitSeconds(3)
			s.awaitLines("ran", day(1))

			d.free()
			v.says("The journal can be written again")
			s.await("the file is read", func() bool { return strings.Contains(s.read("ran"), day(2)) })
			p := v.awaitRuns(min(counted, 2) + 1)
			if first := v.attempts("orders", day(1))[0]; first.Outcome != live.Success {
				t.Errorf("the command that ran meanwhile has the outcome %q", first.Outcome)
			}
			for _, period := range p.Periods {
				if period.Label == day(1) && period.Chunks < counted {
					t.Errorf("%d pushes were acknowledged, and %d are left", counted, period.Chunks)
				}
			}
			s.wantReplay("orders.yaml", v.state, p.Runs)
			v.stop()
		})
	}
}

func TestOutputWaitsForRoom(t *testing.T) {
	s := newSite(t)
	d := s.needDisk()
	s.write("orders.yaml", loading(notePeriod+"; "+untilGo+"; echo printed; echo done >> ran; "+
		"until test -e end; do sleep 0.02; done"))
	v := s.startServe(d.path("state"), "orders.yaml").ready()
	v.push(day(1))
	s.awaitLines("ran", day(1))

	d.fill()
	s.write("go", "")
	s.awaitLines("ran", day(1), "done")
	s.wantIn(s.exits(2, "pause", "orders", "--state", v.state), "is full")
	v.says("nothing starts")

	d.free()
	v.says("The journal can be written again")
	s.write("end", "")
	v.awaitRuns(1)
	s.wantIn(s.run("logs", "orders", day(1), "--state", v.state), "printed\n")
}
