package ledger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/migration/cutover"
	"github.com/hatbus/hatbus/internal/migration/ledger"
	"github.com/hatbus/hatbus/internal/testtool"
)

func TestCommandsAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	var all sync.WaitGroup
	for i := range 16 {
		// Two commands ask for each table, and one of them must be refused.
		entry := &cutover.Entry{Action: cutover.Add, Group: fmt.Sprint(i), Tables: []string{fmt.Sprint(i / 2)}}
		all.Go(func() {
			_, err := ledger.Append(t.Context(), path, entry)
			if err != nil && !strings.Contains(err.Error(), "already") {
				t.Error(err)
			}
		})
	}
	all.Wait()

	if l, err := ledger.Read(t.Context(), path); err != nil || len(l.Groups) != 8 {
		t.Errorf("got %+v and %v, want 8 groups", l, err)
	}
}

// copyOfVersion1 returns the path of a ledger of version 1, which every later release must open.
func copyOfVersion1(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.db")
	if err != nil {
		t.Fatal(err)
	}

	path := filepath.Join(t.TempDir(), "ledger.db")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVersion1StillOpens(t *testing.T) {
	l, err := ledger.Read(t.Context(), copyOfVersion1(t))
	if err != nil {
		t.Fatal(err)
	}
	if got := l.Status(time.Time{}).Groups[0].Tables[0].State; got != cutover.Proven {
		t.Errorf("the first table is %s, want it proven", got)
	}
}

func TestTheLogCannotBeEmptied(t *testing.T) {
	db := testtool.Open(t, "sqlite:"+copyOfVersion1(t))
	if _, err := db.Exec("DELETE FROM log"); err == nil {
		t.Error("the log was emptied")
	}
}

func TestAChangedFileIsRefused(t *testing.T) {
	for _, c := range []struct{ change, want string }{
		{
			change: `DROP TRIGGER no_update; UPDATE log SET entry = replace(entry, '"equal":false', '"equal":true')`,
			want:   "has been edited",
		},
		{change: "DROP TRIGGER no_delete; DELETE FROM log WHERE number = 4", want: "has been edited, at entry 4"},
		{change: "PRAGMA user_version = 3", want: "later hatbus"},
		{change: "PRAGMA application_id = 0", want: "no ledger"},
	} {
		path := copyOfVersion1(t)
		testtool.Open(t, "sqlite:"+path).Do(c.change)

		_, err := ledger.Read(t.Context(), path)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("after %q: got %v, want %q", c.change, err, c.want)
		}
	}
}
