package main

import (
	"context"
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

// natsServer is a stock nats-server on a configuration file, in a process that a test can kill.
func natsServer() {
	s := need(server.NewServer(need(server.ProcessConfigFile(os.Args[1]))))
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

func need[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func freeAddress() string {
	listener := need(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// node is one server.
type node struct {
	*process
	name, address, folder string
}

func (n *node) start(t *testing.T) {
	t.Helper()
	n.process = start(t, "nats-server", filepath.Join(n.folder, "server.conf"))
	n.await("Server is ready")
	go n.readAll()
}

// cluster is some servers on loopback, with a client of the test's own.
type cluster struct {
	nodes []*node
	url   string
	conn  *client.Conn
	js    jetstream.JetStream
}

// startNodes starts servers whose configuration ends in these settings, with JetStream unless they mention it.
func startNodes(t *testing.T, count int, settings string) *cluster {
	t.Helper()
	c := &cluster{}
	var urls, routes []string
	for range count {
		routes = append(routes, "nats://"+freeAddress())
	}
	for i := range count {
		n := &node{name: fmt.Sprint("n", i), address: freeAddress(), folder: t.TempDir()}
		config := fmt.Sprintf("server_name: %s\nlisten: %q\nstore_dir: %q\n%s\n", n.name, n.address, n.folder, settings)
		if !strings.Contains(settings, "jetstream") {
			config += "jetstream: true\n"
		}
		if count > 1 {
			config += fmt.Sprintf("cluster {name: test, listen: %q, routes: %q}\n", strings.TrimPrefix(routes[i], "nats://"), routes)
		}
		if err := os.WriteFile(filepath.Join(n.folder, "server.conf"), []byte(strings.ReplaceAll(config, `" "`, `", "`)), 0o600); err != nil {
			t.Fatal(err)
		}
		n.start(t)
		c.nodes, urls = append(c.nodes, n), append(urls, "nats://"+n.address)
	}
	c.url = strings.Join(urls, ",")
	return c
}

func startCluster(t *testing.T, count int, settings string) *cluster {
	t.Helper()
	c := startNodes(t, count, settings)
	c.conn = need(client.Connect(c.url, client.MaxReconnects(-1), client.ReconnectWait(20*time.Millisecond)))
	t.Cleanup(c.conn.Close)
	c.js = need(jetstream.New(c.conn))
	return c
}

// streams asks again for as long as the cluster is choosing a leader. Each try takes its own time.
func (c *cluster) streams(t *testing.T) (all []*jetstream.StreamInfo) {
	t.Helper()
	for retry, deadline := time.Tick(100*time.Millisecond), time.Now().Add(patience); time.Now().Before(deadline); <-retry {
		ctx, cancel := context.WithTimeout(t.Context(), 6*time.Second)
		list := c.js.ListStreams(ctx)
		all = nil
		for info := range list.Info() {
			all = append(all, info)
		}
		if cancel(); list.Err() == nil {
			return all
		}
	}
	t.Fatal("the servers do not list their streams")
	return nil
}

func (c *cluster) wantStreams(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, info := range c.streams(t) {
		got = append(got, info.Config.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the server has the streams %q, want %q", got, want)
	}
}

// leader returns the node that leads a run's stream, or else the first.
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

func (c *cluster) worker(t *testing.T) *process {
	t.Helper()
	p := start(t, "hatbus", "worker", "--server", c.url, "--workers", "1")
	p.await("^Waiting for work")
	return p
}
