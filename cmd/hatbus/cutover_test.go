package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

// TestWalkThrough runs the manual's commands. A line that follows one must be part of its output.
func TestWalkThrough(t *testing.T) {
	t.Parallel()
	script := regexp.MustCompile("(?s)```console\n(.*?)```").FindSubmatch(need(os.ReadFile("../../docs/guides/cutover.md")))[1]
	folder, output := t.TempDir()+"/", ""
	place := strings.NewReplacer("examples/", "../../examples/", "new.db", folder+"new.db", "stale.db", folder+"stale.db", "move.db", folder+"move.db")
	for line := range strings.Lines(string(script)) {
		command, isCommand := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		if !isCommand {
			wantWords(t, output, command)
			continue
		}
		words := csv.NewReader(strings.NewReader(place.Replace(command)))
		words.Comma = ' '
		if args := need(words.Read()); args[0] == "sqlite3" {
			testtool.Open(t, "sqlite:"+args[1]).Do(args[2])
		} else {
			p := start(t, args[0], args[1:]...)
			p.readAll()
			if _, output = p.cmd.Wait(), p.output.String(); p.cmd.ProcessState.ExitCode() > 1 {
				t.Fatalf("%s:\n%s", command, output)
			}
		}
	}
}

// migration is a ledger, and the command line for it.
type migration struct {
	*testing.T
	path string
}

func (m migration) do(status int, args ...string) string {
	m.Helper()
	return start(m.T, "hatbus", append(args, "--ledger", m.path)...).exits(status)
}

func (m migration) cutover(status int, args ...string) string {
	m.Helper()
	return m.do(status, append([]string{"cutover"}, args...)...)
}

func TestAMistypedYearDoesNotOpen(t *testing.T) {
	t.Parallel()
	m := migration{t, filepath.Join(t.TempDir(), "ledger.db")}
	m.cutover(0, "add", "shop", "orders")
	m.cutover(0, "open", "2020-06")
	wantWords(t, m.cutover(1, "open", "2021-07"), "more than a year after 2020-06", "--reason")
	m.cutover(0, "open", "2020-07")
	m.cutover(0, "open", "2021-07")
	m.cutover(0, "open", "2023-01", "--reason", "the move was on hold")
	wantWords(t, m.cutover(0, "log"), "the move was on hold")
}

func TestThePrintedSQLRuns(t *testing.T) {
	t.Parallel()
	const name, quoted = `it's "$$"; --`, `"it's ""$$""; --"`
	db, m := testtool.Postgres(t).Create(t), migration{t, filepath.Join(t.TempDir(), "ledger.db")}
	db.Do(fmt.Sprintf(`CREATE SCHEMA old; CREATE SCHEMA mart; CREATE TABLE old.%[1]s (id int PRIMARY KEY); CREATE TABLE mart.%[1]s (id int, own text);
		INSERT INTO old.%[1]s VALUES (1); INSERT INTO mart.%[1]s VALUES (1, 'new')`, quoted))
	viewsShow := func(want string) {
		t.Helper()
		db.Do(m.cutover(0, "views"))
		db.Want("SELECT * FROM compat."+quoted, want)
	}
	month := 0
	months := func(count int) {
		for range count {
			month++
			m.cutover(0, "open", fmt.Sprintf("2020-%02d", month))
		}
	}
	prove := func(status int, period, right string, more ...string) string {
		return m.do(status, append([]string{"reconcile", db.Where, strings.Replace(db.Where, "127.0.0.1", "localhost", 1), "--table", "old." + quoted, "--right-table", right + "." + quoted,
			"--period", period, "--as", name}, more...)...)
	}
	m.cutover(0, "add", "g", name, "--legacy", "old", "--new", "mart", "--needs-signature")
	months(2)
	wantWords(t, prove(2, "2020-01", "old"), "compared with itself")
	for _, period := range []string{"2020-01", "2020-02"} {
		prove(0, period, "mart", "--ignore", "own")
		m.cutover(0, "close", period)
	}
	wantWords(t, prove(2, "2020-02", "mart", "--ignore", "own", "--type", "id=text"), `"id" is text and was number`)
	wantWords(t, m.cutover(1, "switch", "g"), "signature")
	m.cutover(0, "sign", "g")
	m.cutover(0, "switch", "g")
	viewsShow("1")
	months(1)
	viewsShow("1,new")
	m.cutover(2, "rollback", "g", "--now")
	m.cutover(0, "rollback", "g", "--now", "--reason", "to see")
	viewsShow("1")
	m.cutover(0, "switch", "g")
	months(2)

	reads := func(daysAgo int, downstream string) string {
		return writeFile(t, "reads.csv", fmt.Sprintf("Table;Last Read;Downstream\r\n\"old.%s\";%s;%s\r\n", strings.ReplaceAll(name, `"`, `""`), time.Now().AddDate(0, 0, -daysAgo).Format(time.DateOnly), downstream))
	}
	wantWords(t, m.cutover(1, "retire", name, "--reads", reads(28, "a report")), "can still roll back", "30 days", "a report downstream")
	months(1)
	m.cutover(1, "rollback", "g")
	wantWords(t, m.cutover(1, "retire", name), "--reads")
	viewsShow("1,new")
	wantWords(t, m.cutover(1, "retire", name, "--reads", reads(32, "")), "still owns 2020-03")
	m.cutover(0, "close", "2020-03")
	db.Do(m.cutover(0, "retire", name, "--reads", reads(32, "")))
	months(1)
	m.cutover(1, "retire", name)
	months(1)
	db.Do(m.cutover(0, "retire", name))
	db.Want("SELECT count(*) FROM pg_tables WHERE schemaname = 'old'", "0")
	viewsShow("1,new")
}

// Each command is killed as its journal appears, which is inside its transaction.
func TestTheLedgerSurvivesKills(t *testing.T) {
	t.Parallel()
	m, taken := migration{t, filepath.Join(t.TempDir(), "ledger.db")}, []string{}
	for i := range 20 {
		table := fmt.Sprint("table", i, "x")
		p, ended := start(t, "hatbus", "cutover", "add", "g", table, "--ledger", m.path), make(chan struct{})
		go func() {
			p.readAll()
			close(ended)
		}()
		for running := true; running; {
			select {
			case <-ended:
				running = false
			default:
				if _, err := os.Stat(m.path + "-journal"); err == nil && i%2 == 0 {
					_ = p.cmd.Process.Kill()
				}
			}
		}
		if p.cmd.Wait() == nil {
			taken = append(taken, table)
		}
		wantWords(t, m.cutover(0, "status"), taken...)
	}
	if len(taken) < 10 {
		t.Errorf("only %q were added", taken)
	}
}
