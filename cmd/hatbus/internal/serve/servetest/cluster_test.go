//go:build linux

package servetest

// This file has the things that fail: a cluster of three NATS servers, and a small disk.

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

type cluster struct {
	site  *site
	url   string
	nodes [3]*process
}

// freeAddress returns one below the ports that the system hands out, so that it stays free while its server is down.
func freeAddress() string {
	for {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10_000+rand.IntN(20_000)))
		if err == nil {
			must(listener.Close())
			return listener.Addr().String()
		}
	}
}

func (s *site) startCluster() *cluster {
	s.t.Helper()
	c := &cluster{site: s}

	var routes, urls []string
	for range c.nodes {
		routes = append(routes, "nats://"+freeAddress())
		urls = append(urls, "nats://"+freeAddress())
	}
	c.url = strings.Join(urls, ",")

	for i := range c.nodes {
		s.write(fmt.Sprintf("n%d.conf", i), fmt.Sprintf(
			"server_name: n%d\nlisten: %q\njetstream {store_dir: n%[1]d, sync_interval: always}\n"+
				"cluster {name: test, listen: %[3]q, routes: %s}\n",
			i, strings.TrimPrefix(urls[i], "nats://"), strings.TrimPrefix(routes[i], "nats://"),
			need(json.Marshal(routes))))
		c.startNode(i)
	}
	return c
}

func (c *cluster) startNode(i int) {
	c.site.t.Helper()
	c.nodes[i] = need(c.site.launch(c.site.inRole("nats-server", fmt.Sprintf("n%d.conf", i))))
	c.nodes[i].says("Server is ready")
}

func (s *site) startWorker(url string, args ...string) *process {
	return s.start(append([]string{"worker", "--server", url, "--scenario"}, args...)...)
}

// disk is the path of a small file system.
type disk string

// newDisk needs no privileges: a process mounts it in a user namespace, and the others reach it through that process.
func (s *site) newDisk() (disk, error) {
	s.t.Helper()
	mountPoint := need(os.MkdirTemp(s.outputs, "disk-"))

	cmd := s.inRole("disk", mountPoint)
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	need(cmd.StdinPipe())

	holder, err := s.launch(cmd)
	if err != nil {
		return "", err
	}
	s.await("the disk is mounted", func() bool { return holder.output() != "" })
	if output := holder.output(); !strings.HasPrefix(output, "mounted") {
		holder.kill()
		must(os.Remove(holder.log))
		return "", fmt.Errorf("%.100s", output)
	}
	return disk(fmt.Sprintf("/proc/%d/root%s", cmd.Process.Pid, mountPoint)), nil
}

// needDisk skips the test on a system that gives its users no namespaces.
func (s *site) needDisk() disk {
	s.t.Helper()
	d, err := s.newDisk()
	if err != nil {
		s.t.Skipf("a full disk needs a user namespace, which this system refuses: %v", err)
	}
	return d
}

func (d disk) path(name string) string { return filepath.Join(string(d), name) }

// fill leaves not a byte.
func (d disk) fill() {
	filler := need(os.Create(d.path("filler")))
	defer filler.Close()

	for block := make([]byte, 1<<20); ; {
		_, err := filler.Write(block)
		if errors.Is(err, syscall.ENOSPC) {
			return
		}
		must(err)
	}
}

func (d disk) free() { must(os.Remove(d.path("filler"))) }

// holdStreams puts only the embedded server's files on the disk. Serve then sees room in its state folder, as it does
// under a quota, and the server itself meets the error.
func (d disk) holdStreams(state string) {
	must(os.MkdirAll(filepath.Join(state, "journal"), 0o700))
	must(os.Mkdir(d.path("jetstream"), 0o700))
	must(os.Symlink(d.path("jetstream"), filepath.Join(state, "journal", "jetstream")))
}
