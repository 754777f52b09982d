//go:build linux

package servetest

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

var givenProgram = flag.String("hatbus", "", "the absolute path of the program to test, instead of a new build")

// roleVariable makes this test binary one of the programs that the tests need beside hatbus.
const roleVariable = "SERVETEST_ROLE"

// atOnce is how many tests run at the same time, unless -parallel says. They mostly wait for other processes.
const atOnce = "8"

var buildFolder string

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "nats-server":
		runNATS(os.Args[1])
	case "disk":
		holdDisk(os.Args[1])
	default:
		must(flag.Set("test.parallel", atOnce))
		buildFolder = need(os.MkdirTemp("", "servetest-"))
		m.Run()
		must(os.RemoveAll(buildFolder))
	}
}

// program returns the path of hatbus, which has the race detector if this binary has.
var program = sync.OnceValue(func() string {
	if *givenProgram != "" {
		return *givenProgram
	}

	// Reading the folder makes Go's cache of test results depend on its files.
	const source = "../../.."
	need(os.ReadDir(source))

	path := filepath.Join(buildFolder, "hatbus")
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", path}
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, source)...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("cannot build hatbus: %v\n%s", err, output))
	}
	return path
})

// runNATS is the main of a stock nats-server.
func runNATS(configuration string) {
	s := need(server.NewServer(need(server.ProcessConfigFile(configuration))))
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

// holdDisk mounts a small disk in this process's own namespace, and keeps it until standard input closes.
func holdDisk(path string) {
	must(syscall.Mount("tmpfs", path, "tmpfs", 0, "size=48m"))
	fmt.Fprintln(os.Stderr, "mounted")
	need(io.Copy(io.Discard, os.Stdin))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func need[T any](value T, err error) T {
	must(err)
	return value
}
