package main

// Runs and workers on a shared NATS.

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/internal/testtool"
)

// largeHistory has 600 arrivals, in more than 32 KiB. It is too large for an offer, and so needs the object store.
func largeHistory() string {
	var history strings.Builder
	history.WriteString("arrived_at,period,object\n")

	for i := range 600 {
		day := time.Date(2026, 1, 1+i/10, 0, 0, 0, 0, time.UTC)
		arrival := day.Add(time.Duration(20+i*7%30) * time.Hour)
		fmt.Fprintf(&history, "%s,%s,%040d\n", arrival.Format(time.RFC3339), day.Format(time.DateOnly), i)
	}
	return history.String()
}

// The server has the lowest max_payload that hatbus takes, and the history is too large for one message.
func TestRunsShareAServerAndItsWorkers(t *testing.T) {
	testtool.Slow(t, "it runs many scenarios on one server")
	t.Parallel()
	c := startCluster(t, 1, "max_payload: 32768")
	c.startWorker(t)

	history := writeFile(t, "arrivals.csv", largeHistory())
	recorded := []string{"--arrivals", history, "--timezone", "Europe/Berlin", "--due", "+1d 02:30"}
	commands := [][]string{
		strings.Fields("run --scenario tam"),
		strings.Fields("run --scenario tam --seed 5"),
		strings.Fields("run --scenario ../../examples/orders.yaml"),
		strings.Fields("run --scenario goc --to 2026-01-20 --set migration.tables=45 --set migration.models=45"),
		{
			"compare", "--seeds", "5",
			"--trigger", "{kind: readiness, timeout: 0s, on_timeout: run}",
			"--trigger", `{kind: schedule, cron: "0 2 1 * *"}`,
		},
		append([]string{"run", "--trigger", "readiness"}, recorded...),
		append([]string{"tune", "--allow", "schedule,event"}, recorded...),
	}

	var running []*process
	for _, args := range commands {
		running = append(running, startHatbus(t, args, "--format", "json", "--server", c.url, "--workers", "0"))
	}

	for i, args := range commands {
		got := running[i].exits(0)
		if result(got) != resultInMemory(t, append(args, "--format", "json")...) {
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
	c.awaitOffer(t)
	killed.send(os.Kill)
	killed.readAll()

	left := c.streams(t)[0].Config
	stream := need(c.js.Stream(t.Context(), left.Name))
	consumer := need(stream.Consumer(t.Context(), "al")).CachedInfo().Config
	if left.MaxAge == 0 || consumer.InactiveThreshold == 0 {
		t.Errorf("messages expire after %v, and consumers after %v", left.MaxAge, consumer.InactiveThreshold)
	}

	// Each of these streams lacks one mark of an abandoned one.
	expiredLease := map[string]string{"hatbus.lease": "2020-01-01T00:00:00Z"}
	for name, metadata := range map[string]map[string]string{
		"HATBUS_alive":   left.Metadata,
		"HATBUS_foreign": nil,
		"HATBUS_full":    expiredLease,
		"OTHER":          expiredLease,
	} {
		config := jetstream.StreamConfig{Name: name, Subjects: []string{"hatbus." + name}, Metadata: metadata}
		need(c.js.CreateStream(t.Context(), config))
	}
	need(c.js.Publish(t.Context(), "hatbus.HATBUS_full", nil))

	// Time would do this to the killed run's stream: its lease and its messages expire.
	left.Metadata = expiredLease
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

// withPermissions returns the settings of a server whose one user, u, has these permissions.
func withPermissions(publish, subscribe string) string {
	permissions := fmt.Sprintf("{publish: %s, subscribe: %s}", publish, subscribe)
	return "authorization {users: [{user: u, password: secret, permissions: " + permissions + "}]}"
}

func TestAServerThatWillNotDo(t *testing.T) {
	testtool.Slow(t, "it starts a server for each case")
	t.Parallel()

	runOn := func(settings string, status int) string {
		url := strings.Replace(startNodes(t, 1, settings).url, "//", "//u:secret@", 1)
		output := start(t, "hatbus", "run", "--server", url).exits(status)
		if strings.Contains(output, "secret") {
			t.Errorf("the password is shown:\n%s", output)
		}
		return output
	}

	wantWords(t, runOn("jetstream: false", 2), "has no JetStream")
	wantWords(t, runOn("jetstream {max_file_store: 1000000}", 2), "out of storage")
	wantWords(t, runOn("max_payload: 4096", 2), "max_payload of 4096")
	wantWords(t, runOn("authorization {token: other}", 2), "check the token")
	wantWords(t, runOn(withPermissions(`{deny: "hatbus.*.task.>"}`, `">"`), 2), "denies a subject")
	wantWords(t, runOn(withPermissions(`{deny: "$JS.API.CONSUMER.>"}`, `">"`), 2), "denies a subject")
	wantWords(t, runOn(withPermissions(`">"`, `"_INBOX.>"`), 2), "denies a subject")

	// The permissions that the manual lists are enough.
	publish := `["hatbus.>", "_HATBUS.>", "$JS.API.>", "$JS.ACK.>", "$JS.FC.>", "$O.>"]`
	runOn(withPermissions(publish, `["_HATBUS.>", "_INBOX.>"]`), 0)

	noServer := start(t, "hatbus", "worker", "--server", freeAddress()).exits(2)
	wantWords(t, noServer, "cannot connect", "that the server runs")
}

// loopbackCertificate returns the files of a certificate for 127.0.0.1 and of its key. Package httptest has them.
func loopbackCertificate(t *testing.T) (certificate, key string) {
	t.Helper()
	web := httptest.NewTLSServer(nil)
	web.Close()

	writePEM := func(kind string, data []byte) string {
		return writeFile(t, "pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
	}
	keyData := need(x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey))
	return writePEM("CERTIFICATE", web.Certificate().Raw), writePEM("PRIVATE KEY", keyData)
}

func TestTLSAndContexts(t *testing.T) {
	testtool.Slow(t, "it starts servers, and runs a scenario for each way to connect")
	t.Parallel()
	certificate, key := loopbackCertificate(t)
	settings := fmt.Sprintf("tls {cert_file: %q, key_file: %q}\nauthorization {token: secret}", certificate, key)
	c := startNodes(t, 1, settings)

	wantWords(t, start(t, "hatbus", "run", "--server", c.url).exits(2), "--tlsca")

	windowsToken := writeFile(t, "token", "\ufeffsecret\r\n")
	start(t, "hatbus", "run", "--server", c.url, "--tlsca", certificate, "--token-file", windowsToken).exits(0)

	context := fmt.Sprintf(`{"url": %q, "ca": %q, "token": "secret"}`, c.url, certificate)
	start(t, "hatbus", "run", "--context", writeFile(t, "staging.json", context)).exits(0)

	wantWords(t, start(t, "hatbus", "run", "--context", "nowhere").exits(2), "nats context ls")
}

func TestWorkersOfAnEmbeddedServer(t *testing.T) {
	t.Parallel()
	wantWords(t, start(t, "hatbus", "run", "--listen", "0.0.0.0:0").exits(2), "--token-file")

	token := writeFile(t, "token", "secret\n")
	args := []string{"compare", "--format", "json"}
	run := startHatbus(t, args, "--listen", "127.0.0.1:0", "--token-file", token, "--workers", "0")
	url := run.await(`hatbus worker -s (\S+)`)[1]

	wrongToken := writeFile(t, "token", "wrong")
	wantWords(t, start(t, "hatbus", "worker", "-s", url, "--token-file", wrongToken).exits(2), "check the token")

	start(t, "hatbus", "worker", "-s", url, "--token-file", token)
	got := run.exits(0)
	if strings.Contains(got, "secret") || result(got) != resultInMemory(t, args...) {
		t.Errorf("got another result, or the token:\n%.2000s", got)
	}
}

func TestAWorkerOfAnotherProtocolRefuses(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 1, "")
	worker := c.startWorker(t)
	refusals := need(c.conn.SubscribeSync("_HATBUS.later.refusal"))

	const offer = `{"protocol": 999, "id": "later", "brief": {"of": "another form"}}`
	if err := c.conn.Publish("_HATBUS.offer", []byte(offer)); err != nil {
		t.Fatal(err)
	}

	reason := worker.await(`Refused the run later: (the run speaks version 999 .* the worker version \d+)`)[1]
	refusal := need(refusals.NextMsgWithContext(t.Context()))
	wantWords(t, string(refusal.Data), reason)
}
