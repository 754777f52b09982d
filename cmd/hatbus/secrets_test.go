package main

// No password or token is printed, whole or in part, wherever on the command line it was put.

import (
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatbus/hatbus/internal/testtool"
)

// secretPieces are the parts of the test's secrets. No message has them otherwise.
var secretPieces = []string{"Zq7", "Xw9"}

// addressesWithSecrets returns the ways to write a secret. They lead to a listener that hangs up.
func addressesWithSecrets(t *testing.T) []string {
	t.Helper()
	listener := need(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()

	at := listener.Addr().String()
	return []string{
		"postgres://u:Zq7Xw9@" + at + "/db",
		"postgresql://u:Zq7" + strings.Repeat("Xw9", 90) + "@" + at + "/db",
		"postgres://u:Zq7/\"ü@Xw9@" + at + "/db",
		"postgres://u@" + at + "/db?sslmode=disable&password=Zq7Xw9",
		"postgres://u:Zq7Xw9",
		"postgres:/etl:Zq7Xw9@" + at + "/db",
		"host=127.0.0.1 user=u password='Zq7 Xw9' dbname=db",
		"Pwd=Zq7Xw9;Server=127.0.0.1",
		"etl:Zq7,Xw9@" + at,
		"nats://u:Zq7Xw9@" + at,
		"nats://Zq7Xw9@" + at,
		"nats://Zq7/Xw9@" + at,
		"nats://" + at + "?token=Zq7Xw9",
		"sqlite:postgres://u:Zq7Xw9@" + at + "/db",
	}
}

// runKeepingSecrets runs a command in an empty folder, and returns its output.
func runKeepingSecrets(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "hatbus", args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, quickExit}
	output, err := cmd.CombinedOutput()
	if status := cmd.ProcessState.ExitCode(); status != 0 && status != 2 || strings.Contains(string(output), "goroutine ") {
		t.Fatalf("%q: %v\n%s", args, err, output)
	}

	for _, piece := range secretPieces {
		if strings.Contains(string(output), piece) {
			t.Errorf("%q shows its secret:\n%s", args, output)
		}
	}
	return string(output)
}

func TestNoSecretIsShownFromAnArgument(t *testing.T) {
	testtool.Slow(t, "it runs a command for every argument and address")
	t.Parallel()
	for _, address := range addressesWithSecrets(t) {
		for _, line := range []string{
			"%", "help %", "completion %", "cutover %", "cutover open % --ledger l.db", "run %", "run --%", "run -p%", "run ---%",
			"schema %", "scenarios %", "waves %", "worker -s % --log-level debug", "__complete run --seed % --",
			"reconcile % % --table t", "sync % sqlite:copy.db --table t --method full --log-level debug",
		} {
			args := strings.Fields(line)
			for i := range args {
				args[i] = strings.Replace(args[i], "%", address, 1)
			}
			runKeepingSecrets(t, args...)
		}
	}
}

// Each flag meets two of the forms, in turn.
func TestNoSecretIsShownFromAFlag(t *testing.T) {
	testtool.Slow(t, "it runs a command for every flag")
	t.Parallel()
	addresses := addressesWithSecrets(t)
	arguments := map[string][]string{
		"reconcile": {"a.csv", "b.csv"},
		"sync":      {"sqlite:a.db", "sqlite:b.db", "--table", "t", "--method", "full"},
		"waves":     {"."},
	}

	turn := 0
	for _, cmd := range newRoot().Commands() {
		if cmd.Name() == "compare" {
			continue // it shares its flags with run
		}
		forEachFlag(cmd, func(flag *pflag.Flag) {
			for range 2 {
				turn++
				value := "--" + flag.Name + "=" + addresses[turn%len(addresses)]
				runKeepingSecrets(t, slices.Concat([]string{cmd.Name(), value}, arguments[cmd.Name()])...)
			}
		})
	}
}

func forEachFlag(cmd *cobra.Command, visit func(*pflag.Flag)) {
	cmd.LocalFlags().VisitAll(visit)
	cmd.InheritedFlags().VisitAll(visit)
}

func TestNoSecretIsShownFromElsewhere(t *testing.T) {
	t.Parallel()
	scenario := writeFile(t, "s.yaml", `{sources: [{arrivals: "s3://key:Zq7Xw9@bucket/orders"}], triggers: [{kind: event}]}`)
	wantWords(t, runKeepingSecrets(t, "run", "--scenario", scenario), "bucket")
	wantWords(t, runKeepingSecrets(t, "run", "--token-file", "Zq7Xw9"), "--token-file", "no such file")
	wantWords(t, runKeepingSecrets(t, "run", "-pZq7Xw9"), "unknown shorthand flag: -p ")
	wantWords(t, runKeepingSecrets(t, "--password", "Zq7Xw9", "run"), "unknown flag: --password")
	wantWords(t, runKeepingSecrets(t, "run", "--context", writeFile(t, "c.json", `{"url": "nats://u:Zq7%Xw9@127.0.0.1:1"}`)), "not a valid URL")
}

func TestAMessageKeepsWhatIsNoSecret(t *testing.T) {
	t.Parallel()
	wantWords(t, runKeepingSecrets(t, "postgres://etl:Zq7Xw9@db/shop"), `unknown command "postgres://etl:[hidden]@db/shop"`)
	wantWords(t, runKeepingSecrets(t, "cutover", "add", "g", "postgres://etl:Zq7Xw9@db/shop", "--ledger", "l.db"),
		"an argument of add holds an address with a password")
	wantWords(t, runKeepingSecrets(t, "reconcile", "postgres://postgres:postgres@127.0.0.1:port/db", "b.csv", "--table", "t"),
		"postgres://postgres@127.0.0.1", "write postgres://USER:PASSWORD@HOST")
	wantWords(t, runKeepingSecrets(t, "host=db password=Zq7Xw9"), `"host=db password=[hidden]" for "hatbus"`)

	// Text for people may mention an address.
	const prose = "see postgres://etl:Zq7Xw9@db/shop" //nolint:gosec // it opens nothing
	ledger := filepath.Join(t.TempDir(), "move.db")
	runKeepingSecrets(t, "cutover", "add", "g", "t", "--ledger", ledger, "--reason", prose)
	wantWords(t, runKeepingSecrets(t, "cutover", "log", "--ledger", ledger), "see postgres://etl:[hidden]@db/shop")
	wantWords(t, runKeepingSecrets(t, "compare", "--in-memory", "--seeds", "1", "--format", "json", "--set", "description="+prose),
		"see postgres://etl:[hidden]@db/shop")

	// A column may be called password.
	left := writeFile(t, "left.csv", "id,password\n1,a\n")
	right := writeFile(t, "right.csv", "id,hash\n1,a\n")
	start(t, "hatbus", "reconcile", left, right, "--key", "id", "--map", "password=hash").exits(0)
}
