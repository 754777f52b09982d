package extract

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// beginLog copies from a slot's snapshot, so that each transaction is either in the copy or in the log after it.
// Or it settles how far to read the log: to where it has been flushed, or to a snapshot to verify against.
func (s *postgresSource) beginLog(ctx context.Context, loads []*transfer.Load, verify bool) (err error) {
	name, first := loads[0].Next.Slot, loads[0]
	var tables, oids []string
	for _, l := range loads {
		tables, oids = append(tables, l.SQL()), append(oids, s.tables[l].oid)
	}
	// A table that was not published by the transaction that made the publication may have been out of it for a while.
	slot, err := s.one(ctx, `
		SELECT (SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database() AND wal_status IS DISTINCT FROM 'lost'),
			(SELECT array_agg(prrelid) @> $2::oid[] FROM pg_publication p JOIN pg_publication_rel r ON prpubid = p.oid AND r.xmin = p.xmin
				WHERE pubname = $1 AND pubinsert AND pubupdate AND pubdelete AND pubtruncate),
			pg_current_wal_flush_lsn() - '0/0'`, name, "{"+strings.Join(oids, ",")+"}")
	if err != nil {
		return err
	}
	usable, confirmed, flushed := slot[0] != "" && slot[1] == "t", number(slot[0]), number(slot[2])

	switch {
	case first.Whole && usable:
		// The slot stays as it is until the copy has committed, and then skips ahead.
		s.closeLog()
		s.stop, err = s.snapshotAt(ctx, loads, "")
	case first.Whole:
		if _, err := s.Release(ctx, name); err != nil {
			return err
		}
		// The publication must be older than all that the slot decodes.
		s.made = name
		if err := s.exec(ctx, fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE %s WITH (publish_via_partition_root)", location.Quote(name), strings.Join(tables, ", "))); err != nil {
			return fmt.Errorf("cannot create the publication %s: %w", name, err)
		}
		s.stop, err = s.snapshotAt(ctx, loads, name)
	case !usable || confirmed > first.Saved.Position || flushed < first.Saved.Position:
		// The server would start from where the slot is, and say nothing.
		return fmt.Errorf("the slot %s no longer has the changes since the last run: it or its publication was dropped, changed or invalidated, or a database was restored; --resync loads every row again", name)
	case verify:
		s.stop, err = s.snapshotAt(ctx, loads, "")
	default:
		s.stop, err = s.flushed(ctx)
	}
	for _, l := range loads {
		l.Next.Position = s.stop
	}
	if err != nil || first.Whole {
		return err
	}
	return s.openLog(ctx, first.Saved)
}

// flushed returns how far the log can be read. Where commits do not wait for the disk, it gives the last ones time to get there.
func (s *postgresSource) flushed(ctx context.Context) (int64, error) {
	row, err := s.one(ctx, `SELECT pg_current_wal_flush_lsn() - '0/0' FROM (
		SELECT pg_sleep(CASE WHEN current_setting('synchronous_commit') = 'off' AND pg_current_wal_insert_lsn() > pg_current_wal_flush_lsn()
			THEN 3 * extract(epoch FROM current_setting('wal_writer_delay')::interval) ELSE 0 END) OFFSET 0) AS waited`)
	if err != nil {
		return 0, err
	}
	return number(row[0]), nil
}

// snapshotAt creates a slot, or with no name a temporary one, takes its snapshot and returns its position.
// The server first waits for the transactions that are writing to end.
func (s *postgresSource) snapshotAt(ctx context.Context, loads []*transfer.Load, name string) (int64, error) {
	slow, err := s.one(ctx, "SELECT string_agg(pid::text, ', ') FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND xact_start < now() - interval '1 s'")
	if err != nil {
		return 0, err
	} else if slow[0] != "" && s.Notify != nil {
		s.Notify("A slot's snapshot waits for the source's open transactions to end, in the processes " + slow[0] + ".")
	}
	conn, err := location.ConnectSession(ctx, s.address, true)
	if err != nil {
		return 0, err
	}
	defer location.HangUp(conn)
	options := pglogrepl.CreateReplicationSlotOptions{Temporary: name == "", SnapshotAction: "EXPORT_SNAPSHOT"}
	if options.Temporary {
		name = "hatbus_snapshot_" + strings.ToLower(rand.Text())
	}
	slot, err := pglogrepl.CreateReplicationSlot(ctx, conn, name, "pgoutput", options)
	if location.HasCode(err, "53400") {
		return 0, fmt.Errorf("the source has no free slot: %w; drop one that is not used, or run:\nALTER SYSTEM SET max_replication_slots = …; -- and restart the server", err)
	} else if err != nil {
		return 0, fmt.Errorf("cannot create the slot %s: %w", name, err)
	}
	position, err := pglogrepl.ParseLSN(slot.ConsistentPoint)
	if err == nil {
		// The snapshot can be taken up only until this connection's next command.
		err = s.beginSnapshot(ctx, loads, slot.SnapshotName)
	}
	if err == nil && options.Temporary {
		err = pglogrepl.DropReplicationSlot(ctx, conn, name, pglogrepl.DropReplicationSlotOptions{})
	}
	return int64(position), err
}

// whenFree tries again while a slot is in use, as that of a killed run is for a moment.
func whenFree(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(10 * time.Second); ; {
		if err := try(); !location.HasCode(err, "55006") || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *postgresSource) Release(ctx context.Context, slot string) (found bool, err error) {
	if s.log != nil && s.log.slot == slot {
		s.closeLog()
	}
	err = whenFree(ctx, func() error {
		row, err := s.one(ctx, `SELECT (SELECT count(pg_drop_replication_slot(slot_name)) FROM pg_replication_slots WHERE slot_name = $1)
			+ (SELECT count(*) FROM pg_publication WHERE pubname = $1) > 0`, slot)
		found = err == nil && row[0] == "t"
		return err
	})
	if found {
		err = s.exec(ctx, "DROP PUBLICATION IF EXISTS "+location.Quote(slot))
	}
	if err != nil {
		return false, fmt.Errorf("cannot remove the slot and the publication %s: %w", slot, err)
	}
	return found, nil
}

// confirm lets the slot go of the log up to a position that the target has committed. That moves on even while only other tables change.
func (s *postgresSource) confirm(ctx context.Context, committed *transfer.State) (int64, error) {
	if s.made == "" {
		err := s.openLog(ctx, committed)
		if err == nil {
			err = s.log.confirm(ctx, committed.Position)
		}
		if err != nil {
			return 0, err
		}
	}
	s.made = ""
	row, err := s.one(ctx, "SELECT max(pg_current_wal_lsn() - restart_lsn) FROM pg_replication_slots WHERE slot_name = $1", committed.Slot)
	if err != nil {
		return 0, err
	}
	return number(row[0]), nil
}
