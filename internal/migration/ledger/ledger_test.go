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
		// Two of them ask for each table.
		all.Go(func() {
			if _, err := ledger.Append(t.Context(), path, &cutover.Entry{Action: cutover.Add, Group: fmt.Sprint(i), Tables: []string{fmt.Sprint(i / 2)}}); err != nil && !strings.Contains(err.Error(), "already") {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if l, err := ledger.Read(t.Context(), path); err != nil || len(l.Groups) != 8 {
		t.Errorf("got %+v and %v, want 8 groups", l, err)
	}
}

// The file is the one that the manual's walk-through leaves. It must open in every later release.
func TestVersion1(t *testing.T) {
	for change, want := range map[string]string{
		"": "",
		"DROP TRIGGER no_update; UPDATE log SET entry = replace(entry, '\"equal\":false', '\"equal\":true')": "has been edited",
		"DROP TRIGGER no_delete; DELETE FROM log WHERE number = 4":                                           "has been edited, at entry 4",
		"PRAGMA user_version = 3":   "later hatbus",
		"PRAGMA application_id = 0": "no ledger",
	} {
		data, err := os.ReadFile("testdata/version1.db")
		path := filepath.Join(t.TempDir(), "ledger.db")
		if err != nil || os.WriteFile(path, data, 0o600) != nil {
			t.Fatal(err)
		}
		db := testtool.Open(t, "sqlite:"+path)
		if _, err := db.Exec("DELETE FROM log"); err == nil {
			t.Error("the log can be emptied")
		}
		db.Do(change + "; SELECT 1")
		l, err := ledger.Read(t.Context(), path)
		if want == "" && (err != nil || l.Status(time.Time{}).Groups[0].Tables[0].State != cutover.Proven) || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("after %q: got %v, want %q", change, err, want)
		}
	}
}
