package main

// The embedded server: its port, its store, and how a signal ends it.

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// startLongRun returns once the server is up for a run that would take minutes.
func startLongRun(t *testing.T, args ...string) *process {
	t.Helper()
	longRun := []string{
		"run", "--arrivals", exampleHistory, "--to", "2226-01-01",
		"--trigger", "{kind: schedule, lookback: 5}", "--log-level", "info",
	}

	p := startHatbus(t, longRun, args...)
	p.await("--in-memory gives the same result sooner")
	p.await("the bus is up")
	return p
}

func TestHeldRunEndsOnASignal(t *testing.T) {
	t.Parallel()
	for _, ending := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(ending.String(), func(t *testing.T) {
			t.Parallel()
			if ending == syscall.SIGHUP && signal.Ignored(ending) {
				// Under nohup hatbus would ignore the signal too. It does not inherit a handler.
				signal.Notify(make(chan os.Signal, 1), ending)
			}
			run, _ := hold(t, "run", "--arrivals", exampleHistory, "--to", "2026-03-02")
			if made := entries(t, run.temp); len(made) != 0 {
				t.Fatalf("the server keeps the temporary files %q, which a kill would leave behind", made)
			}
			run.send(ending)
			run.exits(0)
		})
	}
}

func TestCtrlCBeforeTheEnd(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(*testing.T) *process{
		"at full speed": func(t *testing.T) *process {
			t.Helper()
			return startLongRun(t)
		},
		"waiting for a subscriber": func(t *testing.T) *process {
			t.Helper()
			run := start(t, "hatbus", "run", "--pace", "1h", "--hold", "--listen", "127.0.0.1:0")
			run.await("^The run begins when you subscribe")
			return run
		},
		"between two instants": func(t *testing.T) *process {
			t.Helper()
			run := start(t, "hatbus", "run", "--pace", "1h", "--listen", "127.0.0.1:0")
			url := run.await(`^  nats -s (nats://127\.0\.0\.1:\d+) sub`)[1]
			nats(t, url, "sub", "hatbus.>").await(`Received .*clock\.start`)
			return run
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := begin(t)
			run.send(os.Interrupt)
			output := run.exits(2)
			if !strings.HasSuffix(output, "\nhatbus: interrupted before the end, so there is no result\n") ||
				strings.Contains(output, "WARN") || strings.Contains(output, "ERROR") {
				t.Errorf("the end is not clean:\n%s", output)
			}
		})
	}
}

func TestNoPortIsOpenedUnlessAskedFor(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("this test reads /proc")
	}

	for want, args := range map[int][]string{0: nil, 1: {"--listen", "127.0.0.1:0"}} {
		run := startLongRun(t, args...)

		files := fmt.Sprintf("/proc/%d/fd", run.cmd.Process.Pid)
		sockets := 0
		for _, name := range entries(t, files) {
			target, _ := os.Readlink(filepath.Join(files, name)) // a file that has been closed since is no socket
			if strings.HasPrefix(target, "socket:") {
				sockets++
			}
		}
		if sockets != want {
			t.Errorf("with %q the process has %d sockets, want %d", args, sockets, want)
		}
		run.send(os.Interrupt)
		run.exits(2)
	}
}

func TestWhatAHeldRunUsesIsRefused(t *testing.T) {
	t.Parallel()
	store := filepath.Join(t.TempDir(), "store")
	held, url := hold(t, "run", "--store", store)
	address := strings.TrimPrefix(url, "nats://")

	got := start(t, "hatbus", "run", "--listen", address).exits(2)
	want := "hatbus: cannot open the port: listen tcp " + address + ": bind: address already in use; " +
		"stop what uses it, or choose another with --listen (127.0.0.1:0 is any free one)\n"
	if got != want {
		t.Errorf("with the port taken:\ngot  %swant %s", got, want)
	}

	got = start(t, "hatbus", "run", "--store", store).exits(2)
	want = "hatbus: the store " + store + " is in use by another hatbus: " +
		"stop that one, or give --store another folder\n"
	if got != want {
		t.Errorf("with the store taken:\ngot  %swant %s", got, want)
	}

	held.send(os.Interrupt)
	held.exits(0)
	start(t, "hatbus", "run", "--store", store).exits(0)
}
