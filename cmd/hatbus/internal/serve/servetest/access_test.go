//go:build linux

package servetest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hatbus/hatbus/internal/live/folder"
)

func TestHTTPRefuses(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(notePeriod), "--allow-host", "hatbus.example")
	const one = "/api/v1/pipelines/orders"
	full := bearer(v.endpoint.Token)

	want := func(want int, method, route, body string, headers ...string) {
		t.Helper()
		if status, answer := v.request(method, route, body, headers...); status != want {
			t.Errorf("%s %s with %q: got %d, want %d: %.200s", method, route, headers, status, want, answer)
		}
	}
	wantRefusals := func(method, route, body string, tokenOfOtherKind string) {
		t.Helper()
		want(http.StatusUnauthorized, method, route, body)
		want(http.StatusUnauthorized, method, route, body, bearer("")...)
		want(http.StatusUnauthorized, method, route, body, bearer(v.endpoint.Token[1:])...)
		want(http.StatusForbidden, method, route, body, bearer(tokenOfOtherKind)...)
		for _, header := range [][]string{
			{"Host", "other.example"}, {"Origin", "https://other.example"},
			{"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		} {
			want(http.StatusForbidden, method, route, body, slices.Concat(full, header)...)
		}
	}

	attempts := one + "/periods/" + day(1) + "/attempts"
	reads := []string{"/", "/metrics", folder.Route(), one, one + "/record", attempts, attempts + "/1/log"}
	for _, route := range reads {
		wantRefusals(http.MethodGet, route, "", v.endpoint.NotifyToken)
	}

	period := fmt.Sprintf(`{"period": %q}`, day(1))
	for route, body := range map[string]string{
		notifyRoute:     period,
		one + "/rerun":  fmt.Sprintf(`{"from": %q}`, day(1)),
		one + "/cancel": period,
		one + "/pause":  "",
		one + "/resume": "",
	} {
		wantRefusals(http.MethodPost, route, body, v.endpoint.ReadToken)
		want(http.StatusRequestEntityTooLarge, http.MethodPost, route, body+strings.Repeat(" ", 1<<20+1), full...)
		want(http.StatusUnauthorized, http.MethodPost, route+"?token="+v.endpoint.Token, body)
		if route != notifyRoute {
			want(http.StatusForbidden, http.MethodPost, route, body, bearer(v.endpoint.NotifyToken)...)
		}
	}
	want(http.StatusOK, http.MethodGet, one, "", slices.Concat(full, []string{"Host", "hatbus.example"})...)

	// The link gives a browser a cookie, with which only serve's own pages may act.
	v.client.Jar = need(cookiejar.New(nil))
	want(http.StatusUnauthorized, http.MethodGet, "/?token="+v.endpoint.NotifyToken, "")
	want(http.StatusOK, http.MethodGet, "/?token="+v.endpoint.Token, "")
	want(http.StatusForbidden, http.MethodPost, one+"/pause", "")
	want(http.StatusOK, http.MethodPost, one+"/resume", "", "Origin", v.endpoint.URL)

	if p := v.awaitRuns(0); p.Live.IsPaused {
		t.Error("a request that was refused has paused the pipeline")
	}
}

func TestNATSRefuses(t *testing.T) {
	s := newSite(t)
	v := s.serve(loading(notePeriod), "--listen", "127.0.0.1:0")

	for _, token := range []string{"", "wrong", v.endpoint.ReadToken} {
		if _, err := nats.Connect(v.endpoint.NATS, nats.Token(token)); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("with the token %q: got %v", token, err)
		}
	}

	denials := make(chan error, 1)
	sender := v.connect(v.endpoint.NotifyToken, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		denials <- err
	}))
	wantDenial := func(subject string) {
		t.Helper()
		s.await(subject+" is denied", func() bool { return len(denials) > 0 })
		s.wantIn((<-denials).Error(), "Permissions Violation", subject)
	}
	for _, subject := range []string{"_HATBUS.live1.orders.sync", "_HATBUS.journal.of.orders", "$JS.API.INFO"} {
		must(sender.Publish(subject, nil))
		wantDenial(subject)
	}
	for _, subject := range []string{"hatbus.>", "_HATBUS.>"} {
		need(sender.SubscribeSync(subject))
		wantDenial(subject)
	}

	// Serve answers only to an inbox.
	watcher := v.connect(v.endpoint.Token)
	elsewhere := need(watcher.SubscribeSync("elsewhere"))
	must(watcher.Flush())
	must(sender.PublishRequest(notifySubject, "elsewhere", []byte("{}")))
	need(sender.Request(notifySubject, []byte("{}"), patience))
	must(watcher.Flush())
	if count, _, _ := elsewhere.Pending(); count > 0 {
		t.Error("serve has published where the sender may not")
	}

	if limit := sender.MaxPayload(); limit > 1<<20 {
		t.Errorf("the server takes messages of %d bytes", limit)
	}
	v.awaitRuns(0)
}

func TestEventsTravelAndSecretsDoNot(t *testing.T) {
	const secret = "the-password-in-a-command"
	s := newSite(t)
	file := loading("false "+secret) + "alert: {command: echo " + secret + " >> alerts}\n"
	v := s.serve(file, "--listen", "127.0.0.1:0", "--workers", "0", "--log-level", "debug")

	watcher := v.connect(v.endpoint.Token)
	all := need(watcher.SubscribeSync(">"))
	must(watcher.Flush())

	s.write("token", v.endpoint.Token)
	worker := s.startWorker(v.endpoint.NATS, "orders.yaml", "--token-file", "token")
	v.push(day(1))
	s.awaitLines("alerts", secret)
	s.write("orders.yaml", file+"keep: 30d\n")
	v.says("is in force")
	must(watcher.Flush())

	var traffic strings.Builder
	for count, _, _ := all.Pending(); count > 0; count-- {
		msg := need(all.NextMsg(patience))
		fmt.Fprintln(&traffic, msg.Subject, msg.Header, string(msg.Data))
	}
	s.wantIn(traffic.String(), "_HATBUS.journal.of.orders ", "hatbus.orders.source.", "hatbus.orders.task.")

	places := map[string]string{
		"the bus":    traffic.String(),
		"status":     s.run("status", "--format", "json"),
		"the record": v.call(http.MethodGet, folder.Route("orders", "record"), ""),
	}
	if mode := need(os.Stat(s.path(folder.EndpointOf(v.state)))).Mode(); mode != 0o600 {
		t.Errorf("endpoint.json has the mode %v", mode)
	}

	worker.stop()
	v.stop()
	places["the output"] = v.output() + worker.output()
	must(filepath.WalkDir(s.path(v.state+"/journal"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			places["the journal"] += s.read(path)
		}
		return err
	}))
	s.wantIn(places["the journal"], day(1))

	for place, text := range places {
		for _, hidden := range []string{secret, v.endpoint.Token, v.endpoint.NotifyToken, v.endpoint.ReadToken} {
			if strings.Contains(text, hidden) {
				t.Errorf("%s has %s", place, hidden)
			}
		}
	}
}

// writeCertificate writes cert.pem and key.pem for the loopback address, and returns what trusts them.
func (s *site) writeCertificate() *tls.Config {
	public, private, err := ed25519.GenerateKey(nil)
	must(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate := need(x509.CreateCertificate(rand.Reader, template, template, public, private))

	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	key := need(x509.MarshalPKCS8PrivateKey(private))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	roots := x509.NewCertPool()
	roots.AddCert(need(x509.ParseCertificate(certificate)))
	return &tls.Config{RootCAs: roots}
}

func TestTLS(t *testing.T) {
	s := newSite(t)
	trusting := s.writeCertificate()
	v := s.serve(loading(notePeriod),
		"--cert", "cert.pem", "--key", "key.pem", "--listen", "127.0.0.1:0", "--workers", "0")
	v.client.Transport = &http.Transport{TLSClientConfig: trusting, DisableKeepAlives: true}

	s.write("token", v.endpoint.Token)
	s.startWorker(v.endpoint.NATS, "orders.yaml", "--token-file", "token", "--tlsca", "cert.pem")
	s.run("notify", "orders", "pushed", "--period", day(1))
	v.awaitRuns(1)
	s.awaitLines("ran", day(1))

	if !v.connect(v.endpoint.NotifyToken, nats.Secure(trusting)).TLSRequired() {
		t.Error("NATS does not require TLS")
	}
	v.endpoint.URL = strings.Replace(v.endpoint.URL, "https:", "http:", 1)
	if status, _ := v.request(http.MethodGet, "/healthz", ""); status == http.StatusOK {
		t.Error("the API answers without TLS")
	}
}
