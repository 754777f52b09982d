package sqlite

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
)

func TestReadAheadKeepsTheOrderAndStopsAtAnError(t *testing.T) {
	t.Parallel()
	db, err := Connect(filepath.Join(t.TempDir(), "empty.db"), "mode=rwc")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })

	const total = 3 * batchCells
	errStop := errors.New("stop")
	for _, c := range []struct {
		name string
		// The row with the number stopAt is refused, and that with the number breakAt cannot be read.
		stopAt, breakAt, want int
	}{
		{name: "all rows", want: total},
		{name: "a row is refused", stopAt: batchCells + 1, want: batchCells + 1},
		{name: "a row cannot be read", breakAt: total},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			const query = `WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < $1)
			SELECT n, 'row ' || n, CASE n WHEN $2 THEN json('{' || n) END FROM up`
			rows, err := db.QueryContext(t.Context(), query, total, c.breakAt)
			if err != nil {
				t.Fatal(err)
			}
			defer rows.Close()

			seen := 0
			useErr, readErr := readAhead(rows, func(row [][]byte) error {
				seen++
				if string(row[0]) != fmt.Sprint(seen) || string(row[1]) != fmt.Sprint("row ", seen) || row[2] != nil {
					return fmt.Errorf("row %d is %q", seen, row)
				}
				if seen == c.stopAt {
					return errStop
				}
				return nil
			})

			isUseRight := c.stopAt == 0 && useErr == nil || c.stopAt > 0 && errors.Is(useErr, errStop)
			if !isUseRight || (readErr != nil) != (c.breakAt > 0) || readErr == nil && seen != c.want {
				t.Errorf("got %d rows, and the errors %v and %v", seen, useErr, readErr)
			}
		})
	}
}
