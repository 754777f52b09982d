package testtool

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Cron is Debian's cron daemon, on a clock that stands still until the test moves it.
//
// It needs no privileges, and runs none of the machine's own jobs: fakechroot gives it a folder of the test's as its
// root, and fakeroot lets it believe that it can change its user.
type Cron struct {
	program   string
	libraries []string
	root      string
	pid       int
	tb        testing.TB
}

// NewCron returns the daemon that "make cron" installs, not yet started. Without it, it skips the test as Find does.
func NewCron(tb testing.TB) *Cron {
	tb.Helper()
	Slow(tb, "it runs cron")

	c := &Cron{program: filepath.Join(checkout(tb), "bin", "cron", "usr", "sbin", "cron"), root: tb.TempDir(), tb: tb}
	libraries := []string{"fakechroot/libfakechroot.so", "libfakeroot/libfakeroot-sysv.so", "faketime/libfaketime.so.1"}
	for _, library := range libraries {
		found, err := filepath.Glob("/usr/lib/*/" + library)
		must(tb, err)
		if len(found) == 0 || !exists(c.program) {
			missing(tb, "cron", `run "make cron"`)
		}
		c.libraries = append(c.libraries, found[0])
	}
	return c
}

func (c *Cron) path(name string) string { return filepath.Join(c.root, name) }

// write replaces a file in one step, since the daemon may be reading it.
func (c *Cron) write(name, content string) {
	c.tb.Helper()
	must(c.tb, os.MkdirAll(filepath.Dir(c.path(name)), 0o700))
	must(c.tb, os.WriteFile(c.path("draft"), []byte(content), 0o600))
	must(c.tb, os.Rename(c.path("draft"), c.path(name)))
}

// setClock also makes each sleep short.
func (c *Cron) setClock(at time.Time) {
	c.tb.Helper()
	c.write("clock", fmt.Sprintf("%d x5000\n", at.Unix()))
}

// Start runs a crontab until the test ends, on a machine whose time and zone are those of now.
func (c *Cron) Start(crontab string, now time.Time) {
	c.tb.Helper()
	c.setClock(now)
	clock := []string{
		"FAKETIME_TIMESTAMP_FILE=" + c.path("clock"),
		"FAKETIME_FMT=%s",
		"FAKETIME_NO_CACHE=1",
		"FAKETIME_SHARED=" + c.shareClock(),
	}

	heartbeat := `* * * * * date +\%s >>` + c.path("minutes")
	c.write("var/spool/cron/crontabs/tester", strings.Join(slices.Concat(clock, []string{heartbeat, crontab}), "\n"))
	c.write("etc/passwd", fmt.Sprintf("tester:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), c.root))
	c.write("etc/pam.d/cron", "auth required pam_permit.so\naccount required pam_permit.so\n"+
		"session required pam_permit.so\n")
	c.write("var/run/crond.pid", "")
	c.write("run/crond.reboot", "")
	must(c.tb, os.Mkdir(c.path("tmp"), 0o700))

	env := slices.Concat(clock, []string{
		"TZ=" + now.Location().String(),
		"LD_PRELOAD=" + strings.Join(c.libraries, ":"),
		"FAKECHROOT_BASE=" + c.root,
		"FAKECHROOT_EXCLUDE_PATH=/bin:/dev:/lib:/lib64:/proc:/usr:" + filepath.Dir(c.root),
	})
	probe := exec.CommandContext(c.tb.Context(), "/bin/cat", "/etc/passwd")
	probe.Env = env
	if seen, err := probe.Output(); !strings.HasPrefix(string(seen), "tester:") {
		c.tb.Fatalf("fakechroot does not hide the machine's own files, so cron is not started: %v", err)
	}

	daemon := exec.CommandContext(c.tb.Context(), c.program, "-f")
	daemon.Env = env
	daemon.Stderr = os.Stderr
	must(c.tb, daemon.Start())
	c.pid = daemon.Process.Pid
	// The end of the test's context kills it.
	c.tb.Cleanup(func() { _ = daemon.Wait() })

	// The daemon takes the minute in which it starts for done, so the clock may move only once it sleeps.
	c.await("cron to start", func() bool {
		state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", c.pid)) // a daemon that has ended never sleeps
		pid, _ := os.ReadFile(c.path("var/run/crond.pid"))
		return len(pid) > 0 && strings.Contains(string(state), ") S ")
	})
}

// shareClock returns the names of some shared memory that lasts as long as the test. Without it, libfaketime would
// leave some behind for each job.
func (c *Cron) shareClock() string {
	c.tb.Helper()
	holder := exec.CommandContext(c.tb.Context(), "faketime", "now", "sh", "-c", `echo "$FAKETIME_SHARED"; exec cat`)
	input, err := holder.StdinPipe()
	must(c.tb, err)
	output, err := holder.StdoutPipe()
	must(c.tb, err)

	holder.Cancel = input.Close
	must(c.tb, holder.Start())
	c.tb.Cleanup(func() { _ = holder.Wait() })

	names, err := bufio.NewReader(output).ReadString('\n')
	must(c.tb, err)
	return strings.TrimSpace(names)
}

// Visit moves the clock to a minute. It returns once the daemon has woken, hasRun holds, and no job is left running.
func (c *Cron) Visit(minute time.Time, hasRun func() bool) {
	c.tb.Helper()
	c.setClock(minute)

	c.await(fmt.Sprint("the jobs of ", minute.UTC()), func() bool {
		minutes, _ := os.ReadFile(c.path("minutes")) // it is not there before the first job
		if !strings.HasSuffix(string(minutes), fmt.Sprintln(minute.Unix())) || !hasRun() {
			return false
		}

		jobs, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", c.pid, c.pid))
		must(c.tb, err)
		return len(jobs) == 0
	})
}

func (c *Cron) await(what string, holds func() bool) {
	c.tb.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	ticks := time.Tick(5 * time.Millisecond)

	for !holds() {
		if time.Now().After(deadline) {
			c.tb.Fatalf("gave up waiting for %s", what)
		}
		<-ticks
	}
}
