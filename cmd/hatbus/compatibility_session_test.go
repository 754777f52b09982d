package main_test

// The compatibility tests are also compiled in the release's source, to record its promises.
// So they have a package of their own, and use no helper of the other tests.

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/internal/testtool/compat"
)

// session runs commands in a folder that starts with a copy of testdata/release/input, and collects facts.
type session struct {
	t       *testing.T
	release compat.Release
	folder  string
	facts   []string
}

// newSession compares its facts with a file of promises when the test ends.
func newSession(t *testing.T, promises string) *session {
	t.Helper()
	s := &session{t: t, release: compat.Find(t), folder: t.TempDir()}
	s.must(os.CopyFS(s.folder, os.DirFS(filepath.Join(s.release.Folder, "input"))))
	t.Cleanup(func() {
		if !t.Failed() && !t.Skipped() {
			s.release.Check(t, promises, s.facts)
		}
	})
	return s
}

func (s *session) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) path(name string) string { return filepath.Join(s.folder, name) }

func (s *session) read(name string) []byte {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	s.must(err)
	return data
}

func (s *session) write(name string, data []byte) {
	s.t.Helper()
	s.must(os.WriteFile(s.path(name), data, 0o600))
}

func (s *session) sqlite(name string) *testtool.Database {
	return testtool.Open(s.t, "sqlite:"+s.path(name))
}

// command splits a line at its spaces. The program is the release's while recording, and otherwise this test binary.
func (s *session) command(line string) *exec.Cmd {
	program := "hatbus"
	if s.release.Recording() {
		program = s.release.Program
	}

	cmd := exec.CommandContext(s.t.Context(), program, strings.Fields(line)...)
	cmd.Dir = s.folder
	cmd.Env = []string{"HOME=" + s.folder, "TMPDIR=" + s.t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// run demands an exit status, and returns the standard output.
func (s *session) run(status int, line string) []byte {
	s.t.Helper()
	var complaints bytes.Buffer
	cmd := s.command(line)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("hatbus %s: got %v, want exit status %d:\n%s", line, err, status, &complaints)
	}
	return output
}

// noteFields adds the fields of a JSON document to the facts.
func (s *session) noteFields(name string, document []byte) {
	s.t.Helper()
	facts, err := compat.JSONFields(name, document)
	s.must(err)
	s.facts = append(s.facts, facts...)
}

// noteValues adds those values of a JSON document whose paths match a pattern.
func (s *session) noteValues(name string, document []byte, pattern string) {
	s.t.Helper()
	facts, err := compat.JSONValues(name, document)
	s.must(err)

	wanted := regexp.MustCompile("^" + regexp.QuoteMeta(name) + " (" + pattern + "): ")
	facts = slices.DeleteFunc(facts, func(fact string) bool { return !wanted.MatchString(fact) })
	if len(facts) == 0 {
		s.t.Fatalf("%s has nothing like %s:\n%s", name, pattern, document)
	}
	s.facts = append(s.facts, facts...)
}

// held is the stream of a run that has ended.
type held struct {
	messages  []*jetstream.RawStreamMsg
	consumers []string
}

// hold runs a command with --hold, reads its stream, and ends it.
func (s *session) hold(line string) held {
	s.t.Helper()
	cmd := s.command(line + " --hold --listen 127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	s.must(err)
	s.must(cmd.Start())

	holding := regexp.MustCompile(`nats -s (nats://\S+) `)
	lines := bufio.NewScanner(stderr)
	var said strings.Builder
	for lines.Scan() {
		said.WriteString(lines.Text() + "\n")
		if match := holding.FindStringSubmatch(lines.Text()); match != nil {
			stream := s.readStream(match[1])
			s.must(cmd.Process.Signal(os.Interrupt))
			s.must(cmd.Wait())
			return stream
		}
	}
	s.t.Fatalf("hatbus %s held no server (%v):\n%s", line, cmd.Wait(), &said)
	return held{}
}

func (s *session) readStream(url string) held {
	s.t.Helper()
	conn, err := nats.Connect(url)
	s.must(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	s.must(err)
	stream, err := js.Stream(s.t.Context(), "HATBUS")
	s.must(err)

	var found held
	state := stream.CachedInfo().State
	for sequence := state.FirstSeq; sequence <= state.LastSeq; sequence++ {
		msg, err := stream.GetMsg(s.t.Context(), sequence)
		s.must(err)
		found.messages = append(found.messages, msg)
	}

	names := stream.ConsumerNames(s.t.Context())
	for name := range names.Name() {
		found.consumers = append(found.consumers, name)
	}
	s.must(names.Err())
	return found
}
