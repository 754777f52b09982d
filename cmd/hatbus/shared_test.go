package main

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/internal/testtool"
)

func wantWords(t *testing.T, output string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(output, word) {
			t.Errorf("want %q in:\n%s", word, output)
		}
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// largeHistory has 600 arrivals, in more than 32 KiB.
func largeHistory() string {
	history := bytes.NewBufferString("arrived_at,period,object\n")
	for i := range 600 {
		day := time.Date(2026, 1, 1+i/10, 0, 0, 0, 0, time.UTC)
		fmt.Fprintf(history, "%s,%s,%040d\n", day.Add(time.Duration(20+i*7%30)*time.Hour).Format(time.RFC3339), day.Format(time.DateOnly), i)
	}
	return history.String()
}

// The server's messages are as small as hatbus takes, and the history is too large for one.
func TestRunsShareAServerAndItsWorkers(t *testing.T) {
	testtool.Slow(t, "it runs many scenarios on one server")
	t.Parallel()
	c := startCluster(t, 1, "max_payload: 32768")
	c.worker(t)
	recorded := []string{"--arrivals", writeFile(t, "arrivals.csv", largeHistory()), "--timezone", "Europe/Berlin", "--due", "+1d 02:30"}
	commands := [][]string{
		{"run", "--scenario", "tam"}, {"run", "--scenario", "tam", "--seed", "5"}, {"run", "--scenario", "../../examples/orders.yaml"},
		{"run", "--scenario", "goc", "--to", "2026-01-20", "--set", "migration.tables=45", "--set", "migration.models=45"},
		{"compare", "--seeds", "5", "--trigger", "{kind: readiness, timeout: 0s, on_timeout: run}", "--trigger", `{kind: schedule, cron: "0 2 1 * *"}`},
		append([]string{"run", "--trigger", "readiness"}, recorded...), append([]string{"tune", "--allow", "schedule,event"}, recorded...),
	}
	var running []*process
	for _, args := range commands {
		running = append(running, start(t, "hatbus", append(args, "--format", "json", "--server", c.url, "--workers", "0")...))
	}
	for i, args := range commands {
		if got, want := running[i].exits(0), start(t, "hatbus", append(args, "--format", "json", "--in-memory")...).exits(0); result(got) != result(want) {
			t.Errorf("%q differs on a shared server:\n%.2000s", args, got)
		}
	}
	c.wantStreams(t)
}

func TestOnlyWhatAKilledRunLeftIsRemoved(t *testing.T) {
	testtool.Slow(t, "it starts and kills several runs on a server")
	t.Parallel()
	c := startCluster(t, 1, "")
	killed := start(t, "hatbus", "run", "--server", c.url, "--workers", "0")
	need(need(c.conn.SubscribeSync("_HATBUS.offer")).NextMsgWithContext(t.Context()))
	killed.send(os.Kill)
	left := c.streams(t)[0].Config
	stream := need(c.js.Stream(t.Context(), left.Name))
	if consumer := need(stream.Consumer(t.Context(), "al")).CachedInfo().Config; left.MaxAge == 0 || consumer.InactiveThreshold == 0 {
		t.Errorf("messages expire after %v, and consumers after %v", left.MaxAge, consumer.InactiveThreshold)
	}
	expired := map[string]string{"hatbus.lease": "2020-01-01T00:00:00Z"}
	for name, metadata := range map[string]map[string]string{"HATBUS_alive": left.Metadata, "HATBUS_foreign": nil, "HATBUS_full": expired, "OTHER": expired} {
		need(c.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Subjects: []string{"hatbus." + name}, Metadata: metadata}))
	}
	need(c.js.Publish(t.Context(), "hatbus.HATBUS_full", nil))
	// This is what time does to it.
	killed.readAll()
	left.Metadata = expired
	need(c.js.UpdateStream(t.Context(), left))
	if err := stream.Purge(t.Context()); err != nil {
		t.Fatal(err)
	}

	held := start(t, "hatbus", "run", "--server", c.url, "--hold")
	name := held.await(`^Holding (HATBUS_olay-\w+) at`)[1]
	wantWords(t, nats(t, c.url, "stream", "subjects", name).exits(0), "sink.tally")
	held.send(os.Interrupt)
	held.exits(0)
	c.wantStreams(t, "HATBUS_alive", "HATBUS_foreign", "HATBUS_full", "OTHER")
}

func TestAServerThatWillNotDo(t *testing.T) {
	testtool.Slow(t, "it starts a server for each case")
	t.Parallel()
	permit := func(publish, subscribe string) string {
		return fmt.Sprintf(`authorization {users: [{user: u, password: secret, permissions: {publish: %s, subscribe: %s}}]}`, publish, subscribe)
	}
	for settings, want := range map[string]string{
		"jetstream: false":                            "has no JetStream",
		"jetstream {max_file_store: 1000000}":         "out of storage",
		"max_payload: 4096":                           "max_payload of 4096",
		"authorization {token: other}":                "check the token",
		permit(`{deny: "hatbus.*.task.>"}`, `">"`):    `denies a subject`,
		permit(`{deny: "$JS.API.CONSUMER.>"}`, `">"`): `denies a subject`,
		permit(`">"`, `"_INBOX.>"`):                   `denies a subject`,
		// These are the permissions of the manual.
		permit(`["hatbus.>", "_HATBUS.>", "$JS.API.>", "$JS.ACK.>", "$JS.FC.>", "$O.>"]`, `["_HATBUS.>", "_INBOX.>"]`): "",
	} {
		c := startNodes(t, 1, settings)
		output := start(t, "hatbus", "run", "--server", strings.Replace(c.url, "//", "//u:secret@", 1)).exits(min(len(want), 2))
		if wantWords(t, output, want); strings.Contains(output, "secret") {
			t.Errorf("the password is shown:\n%s", output)
		}
	}
	wantWords(t, start(t, "hatbus", "worker", "--server", freeAddress()).exits(2), "cannot connect", "that the server runs")
}

func TestTLSAndContexts(t *testing.T) {
	testtool.Slow(t, "it starts servers, and runs a scenario for each way to connect")
	t.Parallel()
	// This has a certificate for 127.0.0.1.
	web := httptest.NewTLSServer(nil)
	web.Close()
	file := func(kind string, data []byte) string {
		return writeFile(t, "pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
	}
	certificate, key := file("CERTIFICATE", web.Certificate().Raw), file("PRIVATE KEY", need(x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)))
	c := startNodes(t, 1, fmt.Sprintf("tls {cert_file: %q, key_file: %q}\nauthorization {token: secret}", certificate, key))
	wantWords(t, start(t, "hatbus", "run", "--server", c.url).exits(2), "--tlsca")
	start(t, "hatbus", "run", "--server", c.url, "--tlsca", certificate, "--token-file", writeFile(t, "token", "\ufeffsecret\r\n")).exits(0)
	start(t, "hatbus", "run", "--context", writeFile(t, "staging.json", fmt.Sprintf(`{"url": %q, "ca": %q, "token": "secret"}`, c.url, certificate))).exits(0)
	wantWords(t, start(t, "hatbus", "run", "--context", "nowhere").exits(2), "nats context ls")
}

func TestWorkersOfAnEmbeddedServer(t *testing.T) {
	t.Parallel()
	wantWords(t, start(t, "hatbus", "run", "--listen", "0.0.0.0:0").exits(2), "--token-file")
	token := writeFile(t, "token", "secret\n")
	run := start(t, "hatbus", "compare", "--format", "json", "--listen", "127.0.0.1:0", "--token-file", token, "--workers", "0")
	url := run.await(`hatbus worker -s (\S+)`)[1]
	wantWords(t, start(t, "hatbus", "worker", "-s", url, "--token-file", writeFile(t, "token", "wrong")).exits(2), "check the token")
	start(t, "hatbus", "worker", "-s", url, "--token-file", token)
	if got := run.exits(0); strings.Contains(got, "secret") || result(got) != start(t, "hatbus", "compare", "--format", "json", "--in-memory").exits(0) {
		t.Errorf("got another result, or the token:\n%.2000s", got)
	}
}

func TestAWorkerOfAnotherProtocolRefuses(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 1, "")
	worker, refusals := c.worker(t), need(c.conn.SubscribeSync("_HATBUS.later.refusal"))
	if err := c.conn.Publish("_HATBUS.offer", []byte(`{"protocol": 3, "id": "later", "brief": {"of": "another form"}}`)); err != nil {
		t.Fatal(err)
	}
	worker.await("Refused the run later: the run speaks version 3 of the protocol and the worker version 2")
	wantWords(t, string(need(refusals.NextMsgWithContext(t.Context())).Data), "version 2")
}
