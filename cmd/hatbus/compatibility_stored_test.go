package main_test

// What users stored with the release opens whole, and work goes on from where it stopped. The release's binary wrote
// the files in testdata/release/stored. Each test says how, and then opens a copy of them.

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

// openStored copies a folder that the release wrote into the session's. While recording, write first fills that folder.
func (s *session) openStored(name string, write func(release *session)) {
	s.t.Helper()
	stored := filepath.Join(s.release.Folder, "stored", name)
	if s.release.Recording() {
		writer := &session{t: s.t, release: s.release, folder: s.t.TempDir()}
		s.must(os.CopyFS(writer.folder, os.DirFS(s.folder)))
		s.must(os.Mkdir(writer.path(name), 0o700))
		write(writer)
		s.must(os.CopyFS(stored, os.DirFS(writer.path(name))))
	}
	s.must(os.CopyFS(s.path(name), os.DirFS(stored)))
}

func TestCompatibleScenarioFiles(t *testing.T) {
	testtool.Slow(t, "it runs each scenario file of the release")
	t.Parallel()
	s := newSession(t, "stored-scenarios.txt")
	builtins := []string{
		"zaman_pencere", "hazirlik", "sabit_esik", "tam", "artimli", "degisiklik", "silme", "gec_commit", "goc",
	}
	s.openStored("scenarios", func(release *session) {
		for _, name := range builtins {
			release.write("scenarios/"+name+".yaml", release.run(0, "scenarios "+name))
		}
		release.run(0, "tune --in-memory --scenario recorded.yaml --out scenarios/tuned.yaml")
	})

	// The digest is not promised, but what was read from the file and what was counted are.
	const promised = `\.(scenario|seed|(setup|graph|tally|rows)\.[^:]+|migration\.tables)`
	for _, name := range append(builtins, "tuned") {
		command := "run --in-memory --format json --scenario scenarios/" + name + ".yaml"
		if name == "goc" {
			output := s.run(0, command+" --to 2026-01-03")
			s.noteValues(name, output, `\.(scenario|seed|setup\.(every|timezone|sources.*)|migration\.tables)`)
			continue
		}
		s.noteValues(name, s.run(0, command), promised)
	}

	troubled := s.run(0, "run --in-memory --format json --scenario troubled.yaml")
	s.noteValues("troubled", troubled, `\.(scenario|seed|(setup|graph)\.[^:]+)`)
}

func TestCompatibleStore(t *testing.T) {
	t.Parallel()
	s := newSession(t, "stored-store.txt")
	const command = "run --scenario recorded.yaml --to 2026-03-02 --store store"
	s.openStored("store", func(release *session) { release.run(0, command) })

	// The stored run is there byte for byte, and the new one follows it under a name of its own.
	for _, msg := range s.hold(command).messages {
		switch {
		case strings.HasPrefix(msg.Subject, "hatbus.recorded."):
			hash := sha256.Sum256(msg.Data)
			s.facts = append(s.facts, fmt.Sprintf("message %02d: %s %.8x", msg.Sequence, msg.Subject, hash))
		case strings.HasSuffix(msg.Subject, ".sink.tally"):
			s.facts = append(s.facts, "the next run: "+msg.Subject)
		}
	}
}

// shopChanges follow the release's sync. The change to order 1 leaves its stamp alone,
// so it reaches a watermark's target only if the saved position is ignored.
const shopChanges = `
	UPDATE orders SET customer = 'not stamped' WHERE id = 1;
	UPDATE orders SET customer = 'stamped', updated_at = '2024-04-01 08:00:00+00' WHERE id = 2;
	INSERT INTO orders VALUES (6, 'new', 60, '2024-04-02 08:00:00+00')`

const (
	byWatermark = " --table orders --method watermark --cursor updated_at --format json"
	syncCounts  = `\.tables\[0\]\.(written|deleted|whole)`
)

func (s *session) noteOrders(name string, target *testtool.Database) {
	s.t.Helper()
	s.facts = append(s.facts, name+" rows: "+target.Ask("SELECT id, customer FROM orders"))
}

func TestCompatibleSyncStateInSQLite(t *testing.T) {
	t.Parallel()
	s := newSession(t, "stored-sync-sqlite.txt")
	commands := map[string]string{
		"full":      "sync sqlite:sqlite/shop.db sqlite:sqlite/full.db --table orders --method full --format json",
		"watermark": "sync sqlite:sqlite/shop.db sqlite:sqlite/watermark.db" + byWatermark,
	}
	s.openStored("sqlite", func(release *session) {
		release.sqlite("sqlite/shop.db").Do(string(release.read("shop.sql")))
		for _, command := range commands {
			release.run(0, command)
		}
	})

	s.sqlite("sqlite/shop.db").Do(shopChanges)
	for method, command := range commands {
		s.noteValues(method, s.run(0, command), syncCounts)
		s.noteOrders(method, s.sqlite("sqlite/"+method+".db"))
	}
}

func TestCompatibleSyncStateInPostgreSQL(t *testing.T) {
	t.Parallel()
	s := newSession(t, "stored-sync-postgresql.txt")
	server := testtool.Postgres(t)

	// The state names the source's table by its OID, which is the same for the first table of every new server.
	source := testtool.Open(t, server.URL)
	source.Do(string(s.read("shop.sql")))

	s.openStored("postgresql", func(release *session) {
		target := server.Create(t)
		release.run(0, "sync "+source.Where+" "+target.Where+byWatermark)
		pgDump := filepath.Join(server.Programs, "pg_dump")
		dump, err := exec.Command(pgDump, "--inserts", "--no-owner", target.Where).Output()
		s.must(err)

		// Comments and commands for psql differ from one pg_dump to the next.
		release.write("postgresql/target.sql", regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAll(dump, nil))
	})

	target := server.Create(t)
	target.Do(string(s.read("postgresql/target.sql")) + "RESET search_path")
	source.Do(shopChanges)
	s.noteValues("watermark", s.run(0, "sync "+source.Where+" "+target.Where+byWatermark), syncCounts)
	s.noteOrders("watermark", target)
}

func TestCompatibleLedger(t *testing.T) {
	t.Parallel()
	s := newSession(t, "stored-ledger.txt")
	s.openStored("ledger", func(release *session) {
		for step := range strings.Lines(string(release.read("cutover.txt"))) {
			release.cutoverStep(step)
		}

		// The release took evidence of months that have not begun, and such a ledger replays too.
		for _, step := range []string{
			"cutover add shop orders",
			"cutover open 2124-01",
			"reconcile left.csv copy.csv --key id --as orders --period 2124-01",
			"cutover close 2124-01",
			"cutover open 2124-02",
			"reconcile left.csv copy.csv --key id --as orders --period 2124-02",
			"cutover close 2124-02",
			"cutover switch shop",
			"cutover open 2124-03",
		} {
			release.run(0, step+" --actor ayse --ledger ledger/early.db")
		}
		release.write("ledger/usual.db", release.read("ledger.db"))
	})

	for _, name := range []string{"usual", "early"} {
		flags := " --format json --ledger ledger/" + name + ".db"
		s.noteValues(name+" log", s.run(0, "cutover log"+flags),
			`\.entries\[\d+\]\.(hash|action|group|table|period|switch_lapsed)`)
		s.noteValues(name+" status", s.run(0, "cutover status"+flags),
			`\.periods[^:]+|\.groups[^:]+\.(name|owner|next_owner|signed_by|state)`)
	}

	// Evidence of today is taken under the recipe that the release pinned, and counts together with the release's.
	const flags = " --format json --ledger ledger/usual.db"
	s.run(0, "reconcile refunds.csv refunds-copy.csv --key id --as refunds --period 2024-07"+flags)
	s.run(0, "cutover close 2024-07"+flags)
	s.run(0, "cutover sign finance"+flags)
	s.run(0, "cutover switch finance"+flags)
	s.noteValues("continued status", s.run(0, "cutover status"+flags), `\.groups[^:]+\.(name|next_owner)`)
}

func TestCompatibleCanonicalForm(t *testing.T) {
	t.Parallel()
	s := newSession(t, "canonical-form.txt")
	const promised = `\.format|\.partitions\[\d+\]\.(partition|left\.(rows|hash|sums\.\w+))`

	// Each row is a partition, so a hash that changes names its row.
	types := " --type amount=number --type at=instant --type day=date --type clock=time --type paid=boolean" +
		" --type raw=binary --type ref=uuid --type doc=json --type Note=text"
	const common = " --key id --partition id --format json"
	typed := s.run(0, "reconcile types.csv types.csv --null NULL --timezone Europe/Istanbul"+types+common)
	s.noteValues("typed", typed, promised)
	s.noteValues("untyped", s.run(0, "reconcile types.csv types.csv"+common), promised)
	s.noteValues("whole", s.run(0, "reconcile types.csv types.csv --format json"), promised)

	s.sqlite("shop.db").Do(string(s.read("shop.sql")))
	s.noteValues("sqlite", s.run(0, "reconcile sqlite:shop.db sqlite:shop.db --table orders"+common), promised)
}
