//go:build linux

package servetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/sink"
)

// keepObjects is a command that keeps what it was told to read.
const keepObjects = `cp "$HATBUS_OBJECTS" objects; ` + notePeriod

func (s *site) inputs() (inputs []live.Input) {
	for _, line := range s.lines("objects") {
		var input live.Input
		must(json.Unmarshal([]byte(line), &input))
		inputs = append(inputs, input)
	}
	return inputs
}

// wantObjects takes each as NAME@VERSION, in the order of the names.
func (s *site) wantObjects(want ...string) {
	s.t.Helper()
	var got []string
	for _, input := range s.inputs() {
		got = append(got, fmt.Sprintf("%s@%d", input.Object[strings.LastIndex(input.Object, "/")+1:], input.Version))
	}

	slices.Sort(got)
	if !slices.Equal(got, want) {
		s.t.Errorf("the command was told to read %q, want %q", got, want)
	}
}

func (v *served) connect(token string, options ...nats.Option) *nats.Conn {
	conn := need(nats.Connect(v.endpoint.NATS, append(options, nats.Token(token), nats.NoReconnect())...))
	v.site.t.Cleanup(conn.Close)
	return conn
}

const notifySubject = "hatbus.orders.notify.pushed"

func TestFirstStartThenLateAndRewrittenFiles(t *testing.T) {
	s := newSite(t)
	s.drop(day(3), "a.csv", "a")
	s.drop(day(4), "a.csv", "a")
	v := s.serve(loading(keepObjects))
	v.says("took 2 periods as done")
	v.awaitRuns(0)

	s.drop(day(3), "late.csv", "b")
	v.awaitRuns(1)
	s.wantObjects("a.csv@1", "late.csv@1")

	s.drop(day(3), "late.csv", "corrected")
	s.drop(day(3), ".late.csv.crc", "a side file")
	v.awaitRuns(2)
	s.wantObjects("a.csv@1", "late.csv@2")

	// A restart reads what has come meanwhile, and nothing else.
	v.stop()
	s.drop(day(3), "b.csv", "b")
	p := s.serve(loading(keepObjects)).awaitRuns(3)
	s.awaitLines("ran", day(3), day(3), day(3))
	if p.Runs[1].Outcome != sink.Partial {
		t.Errorf("the run before the last file is %s", p.Runs[1].Outcome)
	}
}

// This is the field case V6.
func TestMarkerWaitsForAFileThatGrows(t *testing.T) {
	s := newSite(t)
	file := strings.NewReplacer("50ms", "2s", "kind: event", "kind: readiness, until: marker, sources: [files]")
	v := s.serve(file.Replace(loading(keepObjects)))

	s.drop(day(1), "a.csv", "")
	s.drop(day(1), "_SUCCESS", "")
	upload := need(os.OpenFile(s.path("inbox/dt="+day(1)+"/a.csv"), os.O_WRONLY, 0))
	const size = 150
	written := 0
	s.await("the upload ends", func() bool {
		written += need(upload.WriteString("x"))
		return written == size
	})
	must(upload.Close())

	v.awaitRuns(1)
	if inputs := s.inputs(); len(inputs) != 1 || inputs[0].Bytes != size || inputs[0].Version != 1 {
		t.Errorf("got %+v, want the whole file as its first version", inputs)
	}
}

func s3Event(key string) string {
	return fmt.Sprintf(`{"Records": [{"eventSource": "aws:s3", "eventName": "ObjectCreated:Put",
		"eventTime": "%sT00:00:00Z", "s3": {"bucket": {"name": "lake"},
		"object": {"key": %q, "size": 7, "eTag": "e", "sequencer": "01"}}}]}`, day(0), key)
}

func TestPushes(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(keepObjects), "--listen", "127.0.0.1:0")
	sender := v.connect(v.endpoint.NotifyToken)
	overHTTP := func(body string) string {
		_, answer := v.request(http.MethodPost, notifyRoute, body, bearer(v.endpoint.NotifyToken)...)
		return answer
	}
	overNATS := func(body string) string {
		return string(need(sender.Request(notifySubject, []byte(body), patience)).Data)
	}

	notify := []string{"notify", "orders", "pushed", "--period", day(1), "--object", "cli", "--rows", "3", "--id", "1"}
	s.wantIn(s.run(notify...), "counted")
	s.wantIn(s.run(notify...), "was known")
	v.awaitRuns(1)

	runs := 1
	for i, send := range []func(string) string{overHTTP, overNATS} {
		own := fmt.Sprintf(`{"period": %q, "object": "own-%d", "id": "1"}`, day(1), i)
		for _, body := range []string{own, s3Event(fmt.Sprintf("dt%%3D%s/s3+%d", day(1), i))} {
			s.wantIn(send(body), `"counted":1`)
			s.wantIn(send(body), `"repeated":1`)
			runs++
			v.awaitRuns(runs)
		}

		s.wantIn(send(`{"perod": "x"}`), `"error"`, "perod")
		s.wantIn(send(`{"period": "soon"}`), `"error"`, "soon")
		s.wantIn(send(fmt.Sprintf(`{"period": %q, "rows": -1}`, day(1))), `"error"`, "rows")
		s.wantIn(send(fmt.Sprintf(`{"period": %q}}`, day(1))), `"error"`)
		s.wantIn(send(""), `"error"`)
	}

	// For a watched source a notification is a hint, and its object is not there (V5).
	s.wantIn(s.run("notify", "orders", "files", "--period", day(1), "--object", "gone.csv"), "is watched")
	s.wantIn(s.exits(2, "notify", "orders", "pushd", "--period", day(1)), "pushed")
	s.wantIn(s.run("notify", "orders", "pushed", "--period", "2001-01-01"), "will not be read")

	v.awaitRuns(runs)
	s.wantObjects("cli@1", "own-0@1", "own-1@1", "s3 0@1", "s3 1@1")
}

func TestWatchedBucket(t *testing.T) {
	s := newSite(t)
	lake := testtool.S3(t)
	lake.Create(t, "lake")
	lake.Put(t, "lake", "orders/dt="+day(2)+"/a.csv", "a")
	file := strings.Replace(loading(keepObjects), "inbox/,", `"s3://lake/orders/", list_every: 1h,`, 1)
	s.write("orders.yaml", file)

	s.env = append(s.env, testtool.S3Env(lake.URL, testtool.S3Stranger, lake.Secret)...)
	s.wantIn(s.exits(2, "serve", "orders.yaml", "--http", "127.0.0.1:0"), "the source files", "s3://lake")

	s.env = append(s.env, lake.Env()...)
	v := s.serve(file)
	v.says("took 1 period as done")

	// The event names another object than the listing finds.
	const name = "$(touch x) ; y.csv"
	key := "orders/dt=" + day(1) + "/" + name
	for i, content := range []string{"first", "second"} {
		lake.Put(t, "lake", key, content)
		v.call(http.MethodPost, "/api/v1/pipelines/orders/sources/files/notify",
			s3Event("orders/dt="+day(1)+"/gone.csv"))
		v.awaitRuns(i + 1)
		s.wantObjects(fmt.Sprint(name, "@", i+1))
	}
	if path := s.inputs()[0].Path; path != "s3://lake/"+key {
		t.Errorf("the object's path is %q", path)
	}
}

func TestNamesStayText(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(keepObjects))

	names := []string{"$(touch x) ; y.csv", "-n \"'\n\x1b[31m.csv", "`touch x`"}
	s.drop(day(1), names[0], "a")
	v.awaitRuns(1)
	s.drop(day(1), names[1], "a")
	v.awaitRuns(2)
	s.run("notify", "orders", "pushed", "--period", day(1), "--object", names[2])
	v.awaitRuns(3)

	s.wantObjects(names[0]+"@1", names[1]+"@1", names[2]+"@1")
	for _, input := range s.inputs() {
		if input.Source == "files" && s.read(input.Path) != "a" {
			t.Errorf("there is no file %q", input.Path)
		}
	}
	if _, err := os.Stat(s.path("x")); err == nil {
		t.Error("a shell has read a name")
	}
	if v.stop(); strings.Contains(v.output(), "\x1b") {
		t.Error("serve has printed a name's control character")
	}
}

func TestSourceThatFailsIsNotEmpty(t *testing.T) {
	s := newSite(t)
	v := s.serve(strings.Replace(loading(keepObjects), "settle:", "list_every: 1s, settle:", 1))
	s.drop(day(1), "a.csv", "a")
	v.awaitRuns(1)

	must(os.Rename(s.path("inbox"), s.path("away")))
	v.awaitStatus("the source fails", func(p serve.Pipeline) bool { return len(p.Live.FailingSources) == 1 })
	s.wantIn(s.run("status"), "Needs attention", "the source files cannot be listed")
	s.wantIn(s.exits(2, "status", "--fail-on", "missing"), "cannot be judged")

	s.run("rerun", "orders", "--from", day(1))
	v.awaitRuns(2)
	s.wantObjects("a.csv@1")

	s.write("away/dt="+day(1)+"/b.csv", "b")
	must(os.Rename(s.path("away"), s.path("inbox")))
	v.says("can be listed again")
	v.awaitRuns(3)
	s.wantObjects("a.csv@1", "b.csv@1")
	s.wantIn(s.run("status", "--fail-on", "missing"), "Nothing needs attention")
}
