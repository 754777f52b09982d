package postgres

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// A slot has a publication of the same name. A position is the number of a byte of the log.

type slotFacts struct {
	// Confirmed is how far the slot has let go of the log. It is nil if the slot is gone, or has lost some of the log.
	Confirmed *int64
	// Published says that the publication has had all the tables since it was made.
	Published bool
	// Generated says that it publishes stored generated columns.
	Generated bool
	Flushed   int64
}

// A table that was not published by the transaction that made the publication may have been out of it for a while.
const slotQuery = `
	SELECT (SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots
			WHERE slot_name = $1 AND database = current_database() AND wal_status IS DISTINCT FROM 'lost') AS Confirmed,
		NOT EXISTS (SELECT unnest($2::oid[]) EXCEPT
			SELECT prrelid FROM pg_publication p JOIN pg_publication_rel r ON prpubid = p.oid AND r.xmin = p.xmin
			WHERE pubname = $1 AND pubinsert AND pubupdate AND pubdelete AND pubtruncate) AS Published,
		(SELECT to_json(p) ->> 'pubgencols' = 's' FROM pg_publication p WHERE pubname = $1) AS Generated,
		pg_current_wal_flush_lsn() - '0/0' AS Flushed`

// beginLog prepares a copy from a slot's snapshot, so that each transaction is either in the copy or in the log after
// it. If there is nothing to copy, it settles how far to read the log.
func (s *source) beginLog(ctx context.Context, verify bool) error {
	first := &s.plans[0]
	slot, err := queryOne[slotFacts](ctx, s.session, slotQuery, first.Slot, oidsOf(s.tables))
	if err != nil {
		return fmt.Errorf("cannot look up the slot %s: %w", first.Slot, err)
	}
	usable := slot.Confirmed != nil && slot.Published
	breaksSource := s.server.Version >= publishesGenerated && !slot.Generated &&
		slices.ContainsFunc(s.tables, (*sourceTable).identityHoldsGenerated)

	switch {
	case first.Whole && usable && !breaksSource:
		// The slot stays as it is until the copy has committed, and then skips ahead.
		s.closeLog()
		return s.beginSlotSnapshot(ctx, "")
	case first.Whole:
		return s.createSlot(ctx, first.Slot)
	case usable && breaksSource:
		return &engine.RereadError{Reason: "the publication had to be made anew, with the generated columns"}
	}

	var saved int64
	err = json.Unmarshal(first.Target.Saved.Position, &saved)
	if err != nil || !usable || *slot.Confirmed > saved || slot.Flushed < saved {
		// The server would start from wherever the slot is, and say nothing.
		return fmt.Errorf("the slot %s no longer has the changes since the last run: "+
			"it or its publication was dropped, "+
			"changed or invalidated, or a database was restored; %s loads every row again",
			first.Slot, first.Settings.Name("resync"))
	}

	if verify {
		err = s.beginSlotSnapshot(ctx, "")
	} else {
		s.stop, err = s.awaitFlush(ctx)
	}
	if err != nil {
		return err
	}
	return s.openLog(ctx, first.Slot, saved)
}

func (s *source) createSlot(ctx context.Context, name string) error {
	if _, err := s.Release(ctx, name); err != nil {
		return err
	}

	var tables []string
	for _, table := range s.tables {
		tables = append(tables, table.relation.SQL())
	}
	options := "publish_via_partition_root"
	if s.server.Version >= publishesGenerated {
		options += ", publish_generated_columns = stored"
	}

	// The publication must be older than all that the slot decodes.
	s.newSlot = name
	statement := fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE %s WITH (%s)",
		engine.Quote(name), strings.Join(tables, ", "), options)
	if err := s.exec(ctx, statement); err != nil {
		return fmt.Errorf("cannot create the publication %s: %w", name, explain(err))
	}
	return s.beginSlotSnapshot(ctx, name)
}

// awaitFlush returns a position past every transaction that has committed, once the log can be read up to there.
//
// Only what has reached the disk can be read, and a session with synchronous_commit off commits before that. The
// server does not show whether the unwritten end of its log holds a commit, and need not write it soon if it holds
// none. So an empty transaction commits behind it, which the server does write soon.
func (s *source) awaitFlush(ctx context.Context) (int64, error) {
	const flushed = "pg_current_wal_flush_lsn() - '0/0'"
	start, err := queryOne[struct{ Inserted, Flushed int64 }](ctx, s.session,
		"SELECT pg_current_wal_insert_lsn() - '0/0' AS Inserted, "+flushed+" AS Flushed")
	if err != nil {
		return 0, fmt.Errorf("cannot find the end of the source's log: %w", err)
	}
	if start.Flushed >= start.Inserted {
		return start.Flushed, nil
	}

	if err := s.exec(ctx, "SELECT txid_current()"); err != nil {
		return 0, fmt.Errorf("cannot find the end of the source's log: %w", err)
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		position, err := queryValue[int64](ctx, s.session, flushed)
		if err != nil {
			return 0, fmt.Errorf("cannot find the end of the source's log: %w", err)
		}
		if position >= start.Inserted {
			return position, nil
		}
		if err := wait(ctx, pause); err != nil {
			return 0, err
		}
	}
}

// beginSlotSnapshot creates a slot, or with no name a temporary one, and takes its snapshot. The log is to be read up
// to that slot's position. The server first waits for the transactions that are writing to end.
func (s *source) beginSlotSnapshot(ctx context.Context, name string) error {
	slow, err := queryValue[string](ctx, s.session, `
		SELECT string_agg(pid::text, ', ') FROM pg_stat_activity
		WHERE backend_xid IS NOT NULL AND xact_start < now() - interval '1 s'`)
	if err != nil {
		return fmt.Errorf("cannot list the source's open transactions: %w", err)
	}
	if slow != "" {
		s.notify("A slot's snapshot waits for the source's open transactions to end, in the processes " + slow + ".")
	}

	conn, err := dialForSync(ctx, s.address, forReplication)
	if err != nil {
		return err
	}
	defer disconnect(conn)

	options := pglogrepl.CreateReplicationSlotOptions{Temporary: name == "", SnapshotAction: "EXPORT_SNAPSHOT"}
	if options.Temporary {
		name = "hatbus_snapshot_" + strings.ToLower(rand.Text())
	}
	slot, err := pglogrepl.CreateReplicationSlot(ctx, conn, name, "pgoutput", options)
	if hasCode(err, configurationLimitExceeded) {
		return fmt.Errorf("the source has no free slot: %w; drop one that is not used, or run:\n"+
			"ALTER SYSTEM SET max_replication_slots = …; -- and restart the server", err)
	}
	if err != nil {
		return fmt.Errorf("cannot create the slot %s: %w", name, err)
	}
	position, err := pglogrepl.ParseLSN(slot.ConsistentPoint)
	if err != nil {
		return err
	}
	s.stop = int64(position)

	// The snapshot can be taken up only until this connection's next command.
	if err := s.beginSnapshot(ctx, slot.SnapshotName); err != nil {
		return err
	}
	if options.Temporary {
		return pglogrepl.DropReplicationSlot(ctx, conn, name, pglogrepl.DropReplicationSlotOptions{})
	}
	return nil
}

// retryWhileInUse tries again while a slot is in use, as that of a killed run is for a moment.
func retryWhileInUse(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(10 * time.Second)
	for {
		err := try()
		if !hasCode(err, objectInUse) || time.Now().After(deadline) {
			return err
		}
		if err := wait(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func wait(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

func (s *source) Release(ctx context.Context, slot string) (bool, error) {
	if s.log != nil && s.log.slot == slot {
		s.closeLog()
	}

	var found bool
	err := retryWhileInUse(ctx, func() (err error) {
		found, err = queryValue[bool](ctx, s.session, `
			(SELECT count(pg_drop_replication_slot(slot_name)) FROM pg_replication_slots WHERE slot_name = $1)
			+ (SELECT count(*) FROM pg_publication WHERE pubname = $1) > 0`, slot)
		return err
	})
	if found {
		err = s.exec(ctx, "DROP PUBLICATION IF EXISTS "+engine.Quote(slot))
	}
	if err != nil {
		return false, fmt.Errorf("cannot remove the slot and the publication %s: %w", slot, err)
	}
	return found, nil
}

func (s *source) Retained(ctx context.Context, slot string) (int64, error) {
	retained, err := queryValue[int64](ctx, s.session,
		"SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots WHERE slot_name = $1", slot)
	if err != nil {
		return 0, fmt.Errorf("cannot look up the slot %s: %w", slot, err)
	}
	return retained, nil
}
