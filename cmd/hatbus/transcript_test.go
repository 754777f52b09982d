package main

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "regenerate the transcripts in testdata")

const exampleHistory = "../../examples/arrivals.csv"

// quickExit keeps the race detector from waiting a second before each process exits.
const quickExit = "GORACE=atexit_sleep_ms=0"

// TestMain puts this test binary on PATH as hatbus, so that tests run the real main.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hatbus": main, "nats-server": natsServer})
}

// TestTranscripts runs the scripts in testdata, each in a folder that has the example
// history as arrivals.csv. After a change to the output, run "make golden" and read the diff.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"example":    copyExample,
			"exits":      exits,
			"unquote-go": unquoteGo,
			"sql":        runSQL,
			"sql-file":   runSQLFile,
		},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, quickExit)
			history, err := os.ReadFile(exampleHistory)
			if err != nil {
				return err
			}
			return os.WriteFile(env.WorkDir+"/arrivals.csv", history, 0o600)
		},
	})
}

// exits STATUS PROGRAM ARG... runs a program and demands that exit status, which -update
// never changes. It adds the command and its output to the file "session", with "! "
// before each line of standard error.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARG...")
	}

	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}

	stdout := ts.ReadFile("stdout")
	stderr := ts.ReadFile("stderr")
	if status == 2 && (stdout != "" || stderr == "") {
		ts.Fatalf("a refusal must give a message and no result")
	}

	entry := "$ " + commandLine(args[1:]) + "\n"
	for line := range strings.Lines(stderr) {
		entry += "! " + line
	}
	entry += stdout
	if status != 0 {
		entry += fmt.Sprintf("[exit status %d]\n", status)
	}

	if before, err := os.ReadFile(ts.MkAbs("session")); err == nil {
		entry = string(before) + "\n" + entry
	}
	ts.Check(os.WriteFile(ts.MkAbs("session"), []byte(entry), 0o600))
}

var plainWord = regexp.MustCompile(`^[\pL\w.,:=/-]+$`)

func commandLine(args []string) string {
	var line []string
	for _, arg := range args {
		if !plainWord.MatchString(arg) {
			arg = "'" + arg + "'"
		}
		line = append(line, arg)
	}
	return strings.Join(line, " ")
}

// example NAME copies that folder of examples/ into the script's folder.
func copyExample(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS("../../examples/"+args[0])))
}

// unquote-go FILE... turns escapes such as \x1b and \r into their bytes, which a script could not show.
func unquoteGo(ts *testscript.TestScript, _ bool, files []string) {
	escaper := strings.NewReplacer("\n", `\n`, `"`, `\"`)
	for _, file := range files {
		literal := `"` + escaper.Replace(ts.ReadFile(file)) + `"`
		text, err := strconv.Unquote(literal)
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o600))
	}
}

// sql FILE STATEMENTS writes to a SQLite database.
func runSQL(ts *testscript.TestScript, _ bool, args []string) {
	db, err := sql.Open("sqlite", ts.MkAbs(args[0]))
	ts.Check(err)
	_, err = db.Exec(args[1])
	ts.Check(errors.Join(err, db.Close()))
}

// sql-file DATABASE FILE does the same for the statements in a file.
func runSQLFile(ts *testscript.TestScript, negated bool, args []string) {
	runSQL(ts, negated, []string{args[0], ts.ReadFile(args[1])})
}
