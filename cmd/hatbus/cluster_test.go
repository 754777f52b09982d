package main

// Real NATS servers on loopback, alone or in a cluster, for the tests of a shared server.

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// natsServer is the main of a stock nats-server on a configuration file. It runs in a process that a test can kill.
func natsServer() {
	options := need(server.ProcessConfigFile(os.Args[1]))
	s := need(server.NewServer(options))
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

func freeAddress() string {
	listener := need(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// node is one server.
type node struct {
	*process
	name    string
	address string
	folder  string
}

func (n *node) configPath() string { return filepath.Join(n.folder, "server.conf") }

func (n *node) start(t *testing.T) {
	t.Helper()
	n.process = start(t, "nats-server", n.configPath())
	n.await("Server is ready")
	go n.readAll()
}

// cluster is one server or more. conn and js are a client of the test's own, if it has one.
type cluster struct {
	nodes []*node
	url   string
	conn  *client.Conn
	js    jetstream.JetStream
}

// startNodes starts servers whose configuration ends in these settings. They have JetStream, unless those mention it.
func startNodes(t *testing.T, count int, settings string) *cluster {
	t.Helper()
	if !strings.Contains(settings, "jetstream") {
		settings += "\njetstream: true"
	}

	var routes []string
	for range count {
		routes = append(routes, "nats://"+freeAddress())
	}

	c := &cluster{}
	var urls []string
	for i := range count {
		n := &node{name: fmt.Sprint("n", i), address: freeAddress(), folder: t.TempDir()}
		config := fmt.Sprintf("server_name: %s\nlisten: %q\nstore_dir: %q\n%s\n", n.name, n.address, n.folder, settings)
		if count > 1 {
			listen := strings.TrimPrefix(routes[i], "nats://")
			config += fmt.Sprintf("cluster {name: test, listen: %q, routes: %s}\n", listen, need(json.Marshal(routes)))
		}
		if err := os.WriteFile(n.configPath(), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}

		n.start(t)
		c.nodes = append(c.nodes, n)
		urls = append(urls, "nats://"+n.address)
	}

	c.url = strings.Join(urls, ",")
	return c
}

// startCluster is startNodes with a client, which connects again whenever a server comes back.
func startCluster(t *testing.T, count int, settings string) *cluster {
	t.Helper()
	c := startNodes(t, count, settings)
	c.connect(t, client.MaxReconnects(-1), client.ReconnectWait(20*time.Millisecond))
	return c
}

// connectTo returns a client of a server that the test has started in another way.
func connectTo(t *testing.T, url string) *cluster {
	t.Helper()
	c := &cluster{url: url}
	c.connect(t)
	return c
}

func (c *cluster) connect(t *testing.T, options ...client.Option) {
	t.Helper()
	c.conn = need(client.Connect(c.url, options...))
	t.Cleanup(c.conn.Close)
	c.js = need(jetstream.New(c.conn))
}

// streams lists the streams, and asks again for as long as the cluster is electing a leader.
func (c *cluster) streams(t *testing.T) []*jetstream.StreamInfo {
	t.Helper()
	var all []*jetstream.StreamInfo

	eventually(t, "the servers list their streams", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 6*time.Second)
		defer cancel()

		all = nil
		list := c.js.ListStreams(ctx)
		for info := range list.Info() {
			all = append(all, info)
		}
		return list.Err() == nil
	})
	return all
}

func (c *cluster) wantStreams(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, info := range c.streams(t) {
		got = append(got, info.Config.Name)
	}

	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the server has the streams %q, want %q", got, want)
	}
}

// leader returns the node that leads a run's stream, or else the first node.
func (c *cluster) leader(t *testing.T) *node {
	t.Helper()
	for _, info := range c.streams(t) {
		for _, n := range c.nodes {
			if info.Cluster != nil && info.Cluster.Leader == n.name {
				return n
			}
		}
	}
	return c.nodes[0]
}

// startWorker returns once a process with one worker is waiting for work.
func (c *cluster) startWorker(t *testing.T) *process {
	t.Helper()
	p := start(t, "hatbus", "worker", "--server", c.url, "--workers", "1")
	p.await("^Waiting for work")
	return p
}

// awaitOffer returns once a run offers its work, by when it has made its stream and its consumers.
func (c *cluster) awaitOffer(t *testing.T) {
	t.Helper()
	offers := need(c.conn.SubscribeSync("_HATBUS.offer"))
	need(offers.NextMsgWithContext(t.Context()))
}
