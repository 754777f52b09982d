package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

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

func (m migration) open(periods ...string) {
	m.Helper()
	for _, period := range periods {
		m.cutover(0, "open", period)
	}
}

func TestAMistypedYearDoesNotOpen(t *testing.T) {
	t.Parallel()
	m := newLedger(t)
	m.cutover(0, "add", "shop", "orders")
	m.cutover(0, "open", "2020-06")
	wantWords(t, m.cutover(1, "open", "2021-07"), "more than a year after 2020-06", "--reason")
	m.cutover(0, "open", "2020-07")
	m.cutover(0, "open", "2021-07")
	m.cutover(0, "open", "2023-01", "--reason", "the move was on hold")
	wantWords(t, m.cutover(0, "log"), "the move was on hold")
}

// The table's name has every character that could end a string, a name or a block of SQL.
func TestThePrintedSQLRuns(t *testing.T) {
	t.Parallel()
	const (
		name   = `it's "$$"; --`
		quoted = `"it's ""$$""; --"`
	)
	m := newLedger(t)
	db := testtool.Postgres(t).Create(t)
	db.Do(fmt.Sprintf(`CREATE SCHEMA old; CREATE TABLE old.%[1]s (id int PRIMARY KEY); INSERT INTO old.%[1]s VALUES (1);
		CREATE SCHEMA mart; CREATE TABLE mart.%[1]s (id int, own text);
		INSERT INTO mart.%[1]s VALUES (1, 'new')`, quoted))

	viewShows := func(want string) {
		t.Helper()
		db.Do(m.cutover(0, "views"))
		db.Want("SELECT * FROM compat."+quoted, want)
	}
	compare := func(status int, period, rightSchema string, more ...string) string {
		t.Helper()
		sameServer := strings.Replace(db.Where, "127.0.0.1", "localhost", 1)
		args := []string{
			"reconcile", db.Where, sameServer, "--table", "old." + quoted, "--right-table", rightSchema + "." + quoted,
			"--period", period, "--as", name,
		}
		return m.do(status, append(args, more...)...)
	}
	reads := func(daysAgo int, downstream string) string {
		day := time.Now().AddDate(0, 0, -daysAgo).Format(time.DateOnly)
		cell := `"old.` + strings.ReplaceAll(name, `"`, `""`) + `"`
		return writeFile(t, "reads.csv", "Table;Last Read;Downstream\r\n"+cell+";"+day+";"+downstream+"\r\n")
	}

	// Prove the table.
	m.cutover(0, "add", "g", name, "--legacy", "old", "--new", "mart", "--needs-signature")
	m.open("2020-01", "2020-02")
	wantWords(t, compare(2, "2020-01", "old"), "compared with itself")
	for _, period := range []string{"2020-01", "2020-02"} {
		compare(0, period, "mart", "--ignore", "own")
		m.cutover(0, "close", period)
	}
	wantWords(t, compare(2, "2020-02", "mart", "--ignore", "own", "--type", "id=text"), `"id" is text and was number`)

	// The view follows a switch once a month opens, and a rollback with --now at once.
	wantWords(t, m.cutover(1, "switch", "g"), "signature")
	m.cutover(0, "sign", "g")
	m.cutover(0, "switch", "g")
	viewShows("1")
	m.open("2020-03")
	viewShows("1,new")
	m.cutover(2, "rollback", "g", "--now")
	m.cutover(0, "rollback", "g", "--now", "--reason", "to see")
	viewShows("1")
	m.cutover(0, "switch", "g")
	m.open("2020-04", "2020-05")

	// The old table stays for as long as anything needs it.
	wantWords(t, m.cutover(1, "retire", name, "--reads", reads(28, "a report")),
		"can still roll back", "30 days", "a report downstream")
	m.open("2020-06")
	m.cutover(1, "rollback", "g")
	wantWords(t, m.cutover(1, "retire", name), "--reads")
	viewShows("1,new")
	wantWords(t, m.cutover(1, "retire", name, "--reads", reads(32, "")), "still owns 2020-03")
	m.cutover(0, "close", "2020-03")

	// It is renamed, and dropped two months later.
	db.Do(m.cutover(0, "retire", name, "--reads", reads(32, "")))
	m.open("2020-07")
	m.cutover(1, "retire", name)
	m.open("2020-08")
	db.Do(m.cutover(0, "retire", name))
	db.Want("SELECT count(*) FROM pg_tables WHERE schemaname = 'old'", "0")
	viewShows("1,new")
}

// Every second command is killed as its journal appears, which is inside its transaction.
func TestTheLedgerSurvivesKills(t *testing.T) {
	testtool.Slow(t, "it kills and restarts many commands")
	t.Parallel()
	m := newLedger(t)

	var taken []string
	for i := range 20 {
		table := fmt.Sprint("table", i, "x")
		p := start(t, "hatbus", "cutover", "add", "g", table, "--ledger", m.path)
		ended := make(chan struct{})
		go func() {
			p.readAll()
			close(ended)
		}()

		if i%2 == 0 {
			killOnSight(p.cmd.Process, m.path+"-journal", ended)
		}
		<-ended

		if p.cmd.Wait() == nil {
			taken = append(taken, table)
		}
		wantWords(t, m.cutover(0, "status"), taken...)
	}
	if len(taken) < 10 {
		t.Errorf("only %q were added", taken)
	}
}

// killOnSight kills a process as soon as a file exists, unless the process ends first.
func killOnSight(process *os.Process, path string, ended <-chan struct{}) {
	for {
		select {
		case <-ended:
			return
		default:
		}

		if _, err := os.Stat(path); err == nil {
			_ = process.Kill() // it may have ended just now
			return
		}
	}
}
