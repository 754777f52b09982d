package main_test

// A program that reads the release's output keeps working: each JSON field stays and keeps its kind, each CSV column
// stays in its place, and each event keeps its subject. The inputs are chosen so that the optional fields show.

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

// fieldsOf runs a command with --format json, and notes its fields under a name.
func (s *session) fieldsOf(name string, status int, line string) {
	s.t.Helper()
	s.noteFields(name, s.run(status, line+" --format json"))
}

// simulations have between them every field of a result, and every kind of event.
var simulations = []string{
	"--scenario degisiklik",
	"--scenario silme --set tasks.al.crash=0.5",
	"--scenario artimli --explain 2026-01",
	"--scenario troubled.yaml --explain 2026-03-02",
	"--scenario troubled.yaml --to 2026-03-03 --set sources.refunds.draw.chunks=150",
	"--scenario sabit_esik",
	"--scenario recorded.yaml",
	"--scenario migration.yaml",
}

func TestCompatibleJSONOfSimulations(t *testing.T) {
	testtool.Slow(t, "it runs every simulating command")
	t.Parallel()
	s := newSession(t, "json-simulations.txt")
	for _, flags := range simulations {
		s.fieldsOf("run", 0, "run --in-memory "+flags)
		s.fieldsOf("compare", 0, "compare --in-memory "+flags)
	}
	s.fieldsOf("compare --seeds", 0, "compare --in-memory --scenario olay --seeds 2")
	s.fieldsOf("compare --seeds", 0, "compare --in-memory --scenario migration.yaml --to 2026-01-10 --seeds 1")
	s.fieldsOf("tune", 0, "tune --in-memory --scenario recorded.yaml")
	s.fieldsOf("tune", 0, "tune --in-memory --arrivals steady.csv --allow readiness")
	s.fieldsOf("scenarios", 0, "scenarios")
	s.fieldsOf("scenarios NAME", 0, "scenarios olay")
}

func TestCompatibleJSONOfTables(t *testing.T) {
	t.Parallel()
	s := newSession(t, "json-tables.txt")
	const byMonth = " --key id --partition at:month --type amount=number --to 2024-02"
	s.fieldsOf("reconcile", 1, "reconcile left.csv right.csv"+byMonth)
	s.fieldsOf("reconcile", 1, "reconcile right.csv left.csv"+byMonth)
	s.fieldsOf("waves", 0, "waves packages --entry Master.dtsx --consumers consumers.txt")

	s.sqlite("shop.db").Do(string(s.read("shop.sql")))
	s.fieldsOf("sync", 0,
		"sync sqlite:shop.db sqlite:copy.db --table orders --method watermark --cursor updated_at --verify")
}

func TestCompatibleJSONOfTheChangeLog(t *testing.T) {
	t.Parallel()
	s := newSession(t, "json-change-log.txt")
	source := testtool.Postgres(t).Create(t)
	source.Do(string(s.read("shop.sql")))
	s.fieldsOf("sync", 0, "sync "+source.Where+" sqlite:copy.db --table orders --method log")
	s.fieldsOf("sync --detach", 0, "sync "+source.Where+" sqlite:copy.db --table orders --detach")
}

func TestCompatibleJSONOfACutover(t *testing.T) {
	testtool.Slow(t, "it takes tables through a whole cutover")
	t.Parallel()
	s := newSession(t, "json-cutover.txt")
	for step := range strings.Lines(string(s.read("cutover.txt"))) {
		name, output := s.cutoverStep(step)
		s.noteFields(name, output)
		s.fieldsOf("cutover status", 0, "cutover status --ledger ledger.db")
	}
	s.fieldsOf("cutover log", 0, "cutover log --ledger ledger.db")
	s.fieldsOf("cutover views", 0, "cutover views --ledger ledger.db")
}

// cutoverStep runs a line of cutover.txt, which is an exit status and a command.
// It returns the command's name and its JSON.
func (s *session) cutoverStep(step string) (name string, output []byte) {
	s.t.Helper()
	words := strings.Fields(step)
	name = "cutover " + words[2]
	if words[1] == "reconcile" {
		name = "reconcile --ledger"
	}

	status := int(words[0][0] - '0')
	return name, s.run(status, strings.Join(words[1:], " ")+" --ledger ledger.db --actor ayse --format json")
}

func TestCompatibleCSVColumns(t *testing.T) {
	t.Parallel()
	s := newSession(t, "csv.txt")
	noteColumns := func(name string, output []byte) {
		header, err := csv.NewReader(bytes.NewReader(output)).Read()
		s.must(err)
		for i, column := range header {
			s.facts = append(s.facts, fmt.Sprintf("%s, column %02d: %s", name, i+1, column))
		}
	}

	for _, command := range []string{"run", "compare", "compare --seeds 1"} {
		noteColumns(command, s.run(0, command+" --in-memory --format csv --scenario olay"))
		migration := s.run(0, command+" --in-memory --format csv --scenario migration.yaml --to 2026-01-10")
		noteColumns(command+" of a migration", migration)
	}
	s.run(1, "reconcile left.csv right.csv --key id --out differences.csv")
	noteColumns("reconcile --out", s.read("differences.csv"))
}

func TestCompatibleEvents(t *testing.T) {
	testtool.Slow(t, "it records whole runs over the bus")
	t.Parallel()
	s := newSession(t, "events.txt")
	commands := []string{"compare --scenario olay --seeds 2"}
	for _, flags := range simulations {
		commands = append(commands, "run "+flags)
	}

	for _, command := range commands {
		stream := s.hold(command + " --set name=RUN")
		for _, msg := range stream.messages {
			s.facts = append(s.facts, msg.Subject+": is a subject")
			for header := range msg.Header {
				s.facts = append(s.facts, "header "+header+": is sent")
			}

			// The events of all tasks have the same fields.
			tokens := strings.SplitN(strings.TrimPrefix(msg.Subject, "hatbus.RUN."), ".", 3)
			kind := tokens[0] + "." + tokens[1]
			if tokens[0] == "task" {
				kind = "task"
			}
			if msg.Header.Get("Hatbus-Part") == "" {
				s.noteFields(kind, msg.Data)
			}
		}
		for _, consumer := range stream.consumers {
			s.facts = append(s.facts, "consumer "+consumer+": exists")
		}
	}
}
