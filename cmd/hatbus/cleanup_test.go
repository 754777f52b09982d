package main

// However a command ends, it leaves no temporary file, folder or stream.

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

// closedPipe returns the writing end of a pipe whose reader has gone.
func closedPipe(t *testing.T) *os.File {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = writer.Close() })

	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	return writer
}

func TestAClosedPipeLeavesNothing(t *testing.T) {
	testtool.Slow(t, "it runs a server and several commands")
	t.Parallel()
	server := startCluster(t, 1, "")
	source := testtool.SQLite(t)
	source.Do("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
	sync := "sync " + source.Where + " " + testtool.SQLite(t).Where + " --table t --method full"

	for _, line := range []string{
		"compare --seeds 300 --format csv",
		"compare --seeds 300 --format csv --in-memory",
		"compare --seeds 300 --format csv --server " + server.url,
		"run --hold --server " + server.url,
		"run --format json",
		"tune --allow event --arrivals " + exampleHistory,
		sync,
		sync + " --follow",
		"reconcile " + source.Where + " " + source.Where + " --table t",
		"waves ../../examples/ssis",
		"scenarios",
	} {
		var complaints bytes.Buffer
		temp := t.TempDir()
		cmd := exec.CommandContext(t.Context(), "hatbus", strings.Fields(line)...)
		cmd.Env = []string{"TMPDIR=" + temp, quickExit}
		cmd.Stdout = closedPipe(t)
		cmd.Stderr = &complaints
		err := cmd.Run()

		if cmd.ProcessState.ExitCode() != 141 || strings.Contains(complaints.String(), "hatbus:") {
			t.Errorf("%s: got %v, want exit status 141 and no error:\n%s", line, err, &complaints)
		}
		if left := entries(t, temp); len(left) > 0 {
			t.Errorf("%s left %q", line, left)
		}
	}
	server.wantStreams(t)
}

func TestAKilledServerLeavesNothing(t *testing.T) {
	t.Parallel()
	source := testtool.SQLite(t)
	source.Do("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")

	for _, signal := range []os.Signal{syscall.SIGKILL, syscall.SIGQUIT} {
		held, _ := hold(t, "run")
		sync := []string{"sync", source.Where, testtool.SQLite(t).Where}
		following := startHatbus(t, sync, "--table", "t", "--method", "full", "--follow")
		following.await("^Following until")

		for _, p := range []*process{held, following} {
			p.send(signal)
			p.readAll()
			if left := entries(t, p.temp); len(left) > 0 {
				t.Errorf("after %v, %s left %q", signal, p.cmd, left)
			}
		}
	}
}

func TestAKilledWriterLeavesNoDraft(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has files that get their name later")
	}

	// The view does not answer, so the list of differences is never complete.
	source := testtool.Postgres(t).Create(t)
	source.Do("CREATE VIEW t AS SELECT 1 AS id FROM pg_sleep(3600)")
	folder := t.TempDir()
	out := filepath.Join(folder, "out.csv")
	p := start(t, "hatbus", "reconcile", source.Where, source.Where, "--table", "t", "--out", out)

	files := fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid)
	isDraft := func(name string) bool {
		target, _ := os.Readlink(filepath.Join(files, name))
		return strings.HasPrefix(target, folder+"/")
	}
	eventually(t, "a draft is open", func() bool { return slices.ContainsFunc(entries(t, files), isDraft) })

	p.send(syscall.SIGKILL)
	p.readAll()
	if left := slices.Concat(entries(t, folder), entries(t, p.temp)); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}
