package main

// A run keeps within the limits of a server where it can. Where it cannot, it ends with the cause, and never hangs.

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/internal/testtool"
)

// inAccount returns the settings of a server whose clients are in an account with these limits.
func inAccount(limits string) string {
	account := "{users: [{user: u, password: p}], jetstream {" + limits + "}}"
	return "jetstream: true\naccounts {A " + account + "}\nno_auth_user: u"
}

func TestARunKeepsWithinTheServersLimits(t *testing.T) {
	testtool.Slow(t, "it runs a large history under each limit")
	t.Parallel()
	commands := [][]string{
		{"run", "--scenario", "../../examples/orders.yaml", "--format", "json"},
		{"compare", "--scenario", "olay", "--seeds", "4", "--format", "json"},
	}
	var wanted []string
	for _, args := range commands {
		wanted = append(wanted, resultInMemory(t, args...))
	}

	for _, settings := range []string{
		"jetstream {limits {max_request_batch: 100}}",
		"jetstream {limits {max_request_batch: 3, max_ack_pending: 1, duplicate_window: 5s}}",
		"jetstream {limits {default_max_consumers: 4}}",
		inAccount("max_consumers: 5, max_bytes_required: true"),
	} {
		c := startNodes(t, 1, settings)
		for _, workers := range []string{"2", "0"} {
			if workers == "0" {
				c.startWorker(t)
			}
			for i, args := range commands {
				output := startHatbus(t, args, "--server", c.url, "--workers", workers).exits(0)
				if result(output) != wanted[i] {
					t.Errorf("with %s, %q gives another result:\n%.2000s", settings, args, output)
				}
			}
		}
	}
}

func TestTheServersRefusalIsSaidAtOnce(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		inAccount("max_consumers: 3"):            "at least four consumers",
		inAccount("disk_max_stream_bytes: 1000"): "a stream of 64 MiB",
		"max_subscriptions: 6":                   "about ten subscriptions",
		"max_control_line: 90":                   "max_control_line",
	} {
		output := start(t, "hatbus", "run", "--server", startNodes(t, 1, settings).url).exits(2)
		wantWords(t, output, want)
		if strings.Contains(output, "Waiting") {
			t.Errorf("with %s, the run waited:\n%s", settings, output)
		}
	}
}

// announceAs relays connections to a server, and changes the version in each INFO. The server sends one as its
// greeting, and another soon after.
func announceAs(t *testing.T, version, address string) string {
	t.Helper()
	listener := need(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })

	versionField := regexp.MustCompile(`"version":"[^"]*"`)
	relay := func(client net.Conn) {
		server := need(net.Dial("tcp", address))
		defer server.Close()
		go func() {
			from := bufio.NewReader(server)
			for {
				line, err := from.ReadString('\n')
				if err != nil {
					return
				}
				if strings.HasPrefix(line, "INFO ") {
					line = versionField.ReplaceAllString(line, `"version":"`+version+`"`)
				}
				_, _ = io.WriteString(client, line)
			}
		}()
		_, _ = io.Copy(server, client)
	}

	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

func TestAnOldServerIsRefused(t *testing.T) {
	testtool.Slow(t, "it runs several commands against a server")
	t.Parallel()
	address := startNodes(t, 1, "").nodes[0].address
	for _, command := range []string{"run", "worker"} {
		output := start(t, "hatbus", command, "--server", announceAs(t, "2.9.25", address)).exits(2)
		wantWords(t, output, "runs NATS 2.9.25", "2.10 or later")
	}
	start(t, "hatbus", "run", "--server", announceAs(t, "2.10.0", address)).exits(0)
}

// The run connects to a leaf node, and JetStream is in the hub's domain.
// The test grants the permissions that the error advises, and no more.
func TestTheAdviceOnPermissionsWorks(t *testing.T) {
	testtool.Slow(t, "it runs a large history through a leaf node")
	t.Parallel()
	leafPort := freeAddress()
	startNodes(t, 1, fmt.Sprintf("jetstream {domain: hub}\nleafnodes {listen: %q}", leafPort))

	history := writeFile(t, "arrivals.csv", largeHistory())

	// run starts a new leaf node, whose user u has these permissions, and runs the history through it.
	leaves := 0
	run := func(domain, publish, subscribe string) *process {
		leaves++
		leaf := startNodes(t, 1, fmt.Sprintf(`server_name: leaf%d
			jetstream: false
			leafnodes {remotes: [{url: "nats://%s"}]}
			no_auth_user: free
			authorization {users: [
				{user: free, password: p},
				{user: u, password: p, permissions: {publish: [%s], subscribe: [%s]}}
			]}`,
			leaves, leafPort, publish, subscribe))

		hub := need(jetstream.NewWithDomain(connectTo(t, leaf.url).conn, "hub"))
		eventually(t, "the leaf node reaches the hub", func() bool {
			_, err := hub.AccountInfo(t.Context())
			return err == nil
		})

		context := fmt.Sprintf(`{"url": %q, "user": "u", "password": "p",
			"jetstream_domain": %q, "inbox_prefix": "_MINE"}`, leaf.url, domain)
		return start(t, "hatbus", "run", "--arrivals", history, "--context", writeFile(t, "hub.json", context))
	}

	// quote turns the subjects in a sentence into the items of a list of the server's configuration.
	quote := func(sentence string) string {
		subjects := regexp.MustCompile(`\S+\.>`).FindAllString(sentence, -1)
		return `"` + strings.Join(subjects, `", "`) + `"`
	}

	denied := run("hub", `"hatbus.>", "_HATBUS.>", "$JS.API.>", "$JS.ACK.>", "$JS.FC.>", "$O.>"`, `">"`)
	advice := denied.await(`let this user publish to (.*), and subscribe to (.*)`)
	wantWords(t, denied.exits(2), "$JS.hub.API.>", "_MINE.>")
	run("hub", quote(advice[1]), quote(advice[2])).exits(0)

	wantWords(t, run("elsewhere", `">"`, `">"`).exits(2), "no JetStream under $JS.elsewhere.API")
}

func TestAConsumersErrorEndsTheRun(t *testing.T) {
	t.Parallel()
	t.Run("it is deleted", func(t *testing.T) {
		run := start(t, "hatbus", "run", "--workers", "0", "--listen", "127.0.0.1:0")
		c := connectTo(t, run.await(`hatbus worker -s (\S+)`)[1])
		c.awaitOffer(t)

		// The run may end, and its server with it, before the reply.
		_ = c.conn.PublishRequest("$JS.API.CONSUMER.DELETE.HATBUS.sink", "unheard", nil)
		wantWords(t, run.exits(2), "the consumer sink or its stream was deleted")
	})

	t.Run("it refuses a request", func(t *testing.T) {
		c := startCluster(t, 1, "")
		run := start(t, "hatbus", "run", "--workers", "0", "--server", c.url)
		c.awaitOffer(t)

		stream := need(c.js.Stream(t.Context(), c.streams(t)[0].Config.Name))
		config := need(stream.Consumer(t.Context(), "sink")).CachedInfo().Config
		config.MaxRequestExpires = time.Millisecond
		need(stream.UpdateConsumer(t.Context(), config))
		wantWords(t, run.exits(2), "consumer sink", "Exceeded MaxRequestExpires")
		c.wantStreams(t)
	})

	t.Run("the stream refuses an event", func(t *testing.T) {
		c := startCluster(t, 1, "")
		run := start(t, "hatbus", "run", "--workers", "0", "--server", c.url)
		c.awaitOffer(t)

		config := c.streams(t)[0].Config
		config.Discard = jetstream.DiscardNew
		config.MaxMsgs = 1
		need(c.js.UpdateStream(t.Context(), config))
		c.startWorker(t)
		wantWords(t, run.exits(2), "the stream refused an event", "maximum messages exceeded")
	})
}
