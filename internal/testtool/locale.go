package testtool

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// AddLocales compiles locales such as ja_JP for this server alone, and restarts it. It then knows them as ja_JP.UTF-8.
// Without their sources it gives up as Find does.
func (s *Server) AddLocales(tb testing.TB, names ...string) {
	tb.Helper()
	const install = `install the locales' sources, as with "apt-get install locales"`
	localedef := Find(tb, "localedef", install)
	folder := filepath.Join(s.process.Dir, "locales")
	must(tb, os.MkdirAll(folder, 0o755)) //nolint:gosec // the server's user must read it
	for _, name := range names {
		compile := exec.Command(localedef, "-i", name, "-f", "UTF-8", filepath.Join(folder, name+".UTF-8")) //nolint:gosec // running it is the point
		if output, err := compile.CombinedOutput(); err != nil {
			giveUp(tb, "cannot compile the locale %s (%v: %s): %s", name, err, output, install)
		}
	}

	start := s.start
	s.start = func(port string) *exec.Cmd {
		cmd := start(port)
		cmd.Env = append(cmd.Env, "LOCPATH="+folder)
		return cmd
	}
	s.Restart(tb, syscall.SIGINT)
}
