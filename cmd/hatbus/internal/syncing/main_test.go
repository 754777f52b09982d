package syncing_test

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/syncing"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/internal/transfer"
)

var (
	full      = transfer.Options{Method: plan.Full}
	byLog     = transfer.Options{Method: plan.Log}
	watermark = transfer.Options{Method: plan.ByWatermark, Cursor: []string{"at"}}
)

// pair is a source and a target. Each run is a sync of its own, as each command is.
type pair struct {
	*testing.T
	syncing.Sync
	source, target *testtool.Database
}

func newPair(t *testing.T, source, target *testtool.Database) *pair {
	t.Helper()
	queue, err := bus.OpenQueue(zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = queue.Close() })
	return &pair{t, syncing.Sync{Source: source.Where, Target: target.Where, Tables: []string{"t"}, Queue: queue, Progress: func(int) {}}, source, target}
}

// cases runs each on a PostgreSQL source of its own, and on each kind of target that is named.
func cases(t *testing.T, targets string, all map[string]func(*pair)) {
	t.Helper()
	t.Parallel()
	server := testtool.Postgres(t)
	for name, run := range all {
		for kind := range strings.FieldsSeq(targets) {
			t.Run(name+" into "+kind, func(t *testing.T) {
				target := testtool.SQLite(t)
				if kind == "postgres" {
					target = server.Create(t)
				}
				run(newPair(t, server.Create(t), target))
			})
		}
	}
}

func (p *pair) try() (*syncing.Result, error) {
	s := p.Sync
	defer s.Close()
	return s.Round(p.Context())
}

// run syncs, and returns the first table's result.
func (p *pair) run() syncing.Table {
	p.Helper()
	result, err := p.try()
	if err != nil {
		p.Fatal(err)
	}
	for _, t := range result.Tables {
		if t.Verified != nil && !t.Verified.Equal {
			p.Errorf("%s is not verified: %+v", t.Table, t.Verified.Findings)
		}
	}
	return result.Tables[0]
}

// start runs statements in the source, and a first load.
func (p *pair) start(options transfer.Options, statements string) syncing.Table {
	p.Helper()
	p.Options = options
	return p.after(statements)
}

func (p *pair) after(statements string) syncing.Table {
	p.Helper()
	p.source.Do(statements)
	return p.run()
}

// refused wants a sync to fail with all these words, and returns its message.
func (p *pair) refused(words ...string) string {
	p.Helper()
	_, err := p.try()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			p.Fatalf("got %v, want an error with %q", err, word)
		}
	}
	return err.Error()
}

// same wants a query to give the same rows on both sides.
func (p *pair) same(query string) {
	p.Helper()
	p.target.Want(query, p.source.Ask(query))
}

func (p *pair) counted(got syncing.Table, read, written, deleted int64) {
	p.Helper()
	if got.Read != read || got.Written != written || got.Deleted != deleted {
		p.Errorf("got %+v, want %d read, %d written and %d deleted", got, read, written, deleted)
	}
}

func (p *pair) noted(got syncing.Table, words string) {
	p.Helper()
	if !strings.Contains(fmt.Sprint(got.Notes), words) {
		p.Errorf("got the notes %q, want %q in them", got.Notes, words)
	}
}

const ownSlots = "SELECT count(*) + (SELECT count(*) FROM pg_publication) FROM pg_replication_slots WHERE database = current_database()"
