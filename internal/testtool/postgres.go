package testtool

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Server is a PostgreSQL server on the loopback address, which lasts as long as the test.
type Server struct {
	// URL is that of its superuser. Every user needs a password, and the URL holds one.
	URL string
	// Programs is the folder of the server's programs.
	Programs string

	folder  string
	process *exec.Cmd
	start   func(port string) *exec.Cmd
	port    string
}

// PostgresVersions are the oldest and the newest version that sync is tested on.
var PostgresVersions = []int{15, 18}

// Postgres starts a server of any version, with settings such as wal_level=replica. With none installed it gives up as
// Find does.
func Postgres(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	return startPostgres(tb, postgresPrograms(tb), settings)
}

// PostgresOf starts a server of one major version, as Postgres does.
func PostgresOf(tb testing.TB, version int, settings ...string) *Server {
	tb.Helper()
	// These are the folders of "make postgres", for another user and for root, and Debian's.
	for _, folder := range []string{filepath.Join(checkout(tb), "bin", "postgres"), "/opt/hatbus/postgres", "/usr/lib/postgresql"} {
		programs := filepath.Join(folder, strconv.Itoa(version), "bin")
		if _, err := os.Stat(filepath.Join(programs, "initdb")); err == nil {
			return startPostgres(tb, programs, settings)
		}
	}
	giveUp(tb, `PostgreSQL %d is not installed: run "make postgres"`, version)
	return nil
}

func startPostgres(tb testing.TB, programs string, settings []string) *Server {
	tb.Helper()
	// The folder of TempDir lies in one that another user cannot enter.
	folder, err := os.MkdirTemp("", "hatbus-postgres-") //nolint:usetesting // see above
	must(tb, err)
	tb.Cleanup(func() { must(tb, os.RemoveAll(folder)) })
	owner := postgresOwner(tb, folder)
	command := func(program string, arguments ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(programs, program), arguments...) //nolint:gosec // running it is the point
		cmd.Dir = folder
		cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "LOCPATH=" + folder}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
		return cmd
	}

	password := rand.Text()
	must(tb, os.WriteFile(filepath.Join(folder, "password"), []byte(password), 0o644)) //nolint:gosec // only the owner can enter the folder
	initdb := command("initdb", "--pgdata=data", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}
	s := &Server{Programs: programs, folder: folder, start: func(port string) *exec.Cmd {
		arguments := []string{"-D", "data", "-p", port, "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off", "--full_page_writes=off",
			"--shared_buffers=32MB", "--dynamic_shared_memory_type=mmap", "--wal_level=logical", "--max_replication_slots=64"}
		for _, setting := range settings {
			arguments = append(arguments, "--"+setting)
		}
		return command("postgres", arguments...)
	}}
	// Another process may take the port between its choice and the server's start.
	for attempt := 1; ; attempt++ {
		s.port = freePort(tb)
		s.process = s.start(s.port)
		log, ready := serve(tb, s.process)
		if ready {
			s.URL = fmt.Sprintf("postgres://postgres:%s@%s/postgres?sslmode=disable", password, net.JoinHostPort("127.0.0.1", s.port))
			return s
		}
		if attempt == 3 {
			tb.Fatalf("PostgreSQL did not start:\n%s", log)
		}
	}
}

// Restart stops the server, in good order with SIGINT or as in a crash with SIGQUIT, and starts it again.
func (s *Server) Restart(tb testing.TB, signal syscall.Signal) {
	tb.Helper()
	must(tb, s.process.Process.Signal(signal))
	_ = s.process.Wait() // how it ended does not matter
	s.process = s.start(s.port)
	if log, ready := serve(tb, s.process); !ready {
		tb.Fatalf("PostgreSQL did not start again:\n%s", log)
	}
}

// Create makes an empty database.
func (s *Server) Create(tb testing.TB) *Database {
	tb.Helper()
	name := "d" + strings.ToLower(rand.Text())
	admin := Open(tb, s.URL)
	admin.Do("CREATE DATABASE " + name)
	must(tb, admin.Close())
	return Open(tb, strings.Replace(s.URL, "/postgres?", "/"+name+"?", 1))
}

// AddLocale compiles a locale, such as ja_JP, for this server alone, and returns its name.
func (s *Server) AddLocale(tb testing.TB, language string) string {
	tb.Helper()
	const install = `install the locales' sources, as with "apt-get install locales"`
	localedef := Find(tb, "localedef", install)
	if _, err := os.Stat("/usr/share/i18n/locales/" + language); err != nil {
		giveUp(tb, "there is no locale %s: %s", language, install)
	}

	name := language + ".UTF-8"
	compile := exec.Command(localedef, "--inputfile", language, "--charmap", "UTF-8", filepath.Join(s.folder, name)) //nolint:gosec // running it is the point
	if output, err := compile.CombinedOutput(); err != nil {
		tb.Fatalf("localedef: %v\n%s", err, output)
	}
	return name
}

// postgresPrograms returns the folder of the server's programs, which Debian keeps off PATH.
func postgresPrograms(tb testing.TB) string {
	tb.Helper()
	if _, err := exec.LookPath("initdb"); err != nil {
		if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
			return filepath.Dir(slices.Max(found))
		}
	}
	initdb, err := filepath.EvalSymlinks(Find(tb, "initdb", `install PostgreSQL, as with "apt-get install postgresql"`))
	must(tb, err)
	return filepath.Dir(initdb)
}

// postgresOwner gives the folder to another user if this one is root, as whom the server refuses to run.
func postgresOwner(tb testing.TB, folder string) *syscall.Credential {
	tb.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	must(tb, err)
	uid, err := strconv.Atoi(nobody.Uid)
	must(tb, err)
	gid, err := strconv.Atoi(nobody.Gid)
	must(tb, err)
	must(tb, os.Chown(folder, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(tb, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// serve starts the server, and reads its log until it is ready or has ended.
func serve(tb testing.TB, server *exec.Cmd) (log string, ready bool) {
	tb.Helper()
	stderr, err := server.StderrPipe()
	must(tb, err)
	must(tb, server.Start())
	tb.Cleanup(func() {
		// SIGQUIT is the shutdown that waits for no client and writes nothing.
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	var said strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if fmt.Fprintln(&said, lines.Text()); strings.Contains(lines.Text(), "ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return said.String(), true
		}
	}
	return said.String(), false
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
