package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

func drop(t *testing.T, root string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, nil, 0o644))
	}
}

func newHub(t *testing.T) *Hub {
	t.Helper()
	hub := NewHub()
	t.Cleanup(hub.Close)
	return hub
}

func open(t *testing.T, hub *Hub, o Options) *Source {
	t.Helper()
	s, err := hub.Open(o)
	check(t, err)
	return s
}

// feed holds the reports of a running Watch.
type feed chan Report

func start(t *testing.T, s *Source) feed {
	t.Helper()
	reports := make(feed)
	var watcher sync.WaitGroup
	t.Cleanup(watcher.Wait)
	watcher.Go(func() {
		s.Watch(t.Context(), nil, func(r Report) {
			select {
			case reports <- r:
			case <-t.Context().Done():
			}
		})
	})
	return reports
}

// next returns the next report that has an arrival, a removal or an error.
func (f feed) next(t *testing.T) Report {
	t.Helper()
	patience := time.After(time.Minute)
	for {
		select {
		case r := <-f:
			if len(r.Arrived)+len(r.Gone) > 0 || r.Err != nil {
				return r
			}
		case <-patience:
			t.Fatal("nothing was reported")
		}
	}
}

// wantNext checks what the next report has, as in "+new -gone".
func (f feed) wantNext(t *testing.T, changes string) {
	t.Helper()
	r := f.next(t)
	want(t, describe(Report{Arrived: r.Arrived, Gone: r.Gone, Err: r.Err}), ": "+changes)
}

func TestListingAgreesWithARehearsal(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	check(t, err)

	for every, names := range map[calendar.Every][]string{
		calendar.Daily: {
			"dt=2026-03-01/$(x) ; y.csv", "dt=2026-03-01/_SUCCESS", "dt=2026-03-01/.a.crc", "dt=2026-03-02/b._COPYING_",
			"dt=2026-03-02/_temporary/0/c", "_change_data/dt=2026-03-02/d", "README", "2026-03/summary.csv",
		},
		calendar.Hourly:  {"2026-03-29-00.csv", "2026-03-29-05.csv"},
		calendar.Monthly: {"backup-2025-01-01/a_20260301.csv", "backup-2025-01-01/a_20260401.csv"},
	} {
		root := t.TempDir()
		drop(t, root, names...)
		labels := history.Options{Zone: berlin, Every: every}

		h, err := history.ReadFolder(os.DirFS(root), root, labels)
		check(t, err)
		rehearsed := map[string][2]calendar.Time{}
		for _, line := range h.Lines {
			rehearsed[line.Object] = [2]calendar.Time{line.Period, line.At}
		}

		objects, err := open(t, newHub(t), Options{Location: root, Labels: labels}).List(t.Context())
		check(t, err)
		listed := map[string][2]calendar.Time{}
		for _, o := range objects {
			listed[o.Name] = [2]calendar.Time{o.Period, o.Modified}
			want(t, o.IsMarker, strings.HasSuffix(o.Name, "_SUCCESS"))
		}
		want(t, listed, rehearsed)
		want(t, len(listed), 2)
	}
}

func TestStampIgnoresOnlyTheInode(t *testing.T) {
	root := t.TempDir()
	s := open(t, newHub(t), Options{Location: root})
	stamp := func(content string, nanoseconds int64) string {
		spare := filepath.Join(root, ".spare")
		check(t, os.WriteFile(spare, []byte(content), 0o644))
		check(t, os.Chtimes(spare, time.Time{}, time.Unix(1772323200, nanoseconds)))
		check(t, os.Rename(spare, filepath.Join(root, "20260301.csv")))
		objects, err := s.List(t.Context())
		check(t, err)
		return objects[0].Stamp
	}

	// Journals hold stamps, so this one must stay as it is.
	const first = "2bejh0c4z9jup"
	want(t, stamp("a", 0), first)
	want(t, stamp("a", 0), first)
	want(t, stamp("a", 1000) == first, false)
	want(t, stamp("ab", 0) == first, false)
}

func TestStrayFilesAreNotedAndStopNothing(t *testing.T) {
	root := t.TempDir()
	drop(t, root, "2026-03-01.csv", "notes.txt", "report 03-04-2026.pdf", ".hidden")
	check(t, os.Symlink(root, filepath.Join(root, "loop")))
	check(t, os.Symlink("nowhere", filepath.Join(root, "2026-03-02.csv")))
	wanted := []string{
		`1 file with no date in the path: "notes.txt"`, "1 file with a date in doubt", `special file: "loop"`,
	}
	if runtime.GOOS == "linux" {
		drop(t, root, "\xff/2026-03-03.csv", "2026-03-04\xff.csv")
		wanted = append(wanted, "2 names not in UTF-8")
	}

	r := start(t, open(t, newHub(t), Options{Location: root})).next(t)
	want(t, describe(r), ": +2026-03-01.csv start whole")
	if !slices.EqualFunc(r.Notes, wanted, strings.Contains) {
		t.Errorf("the notes are %q", r.Notes)
	}
}

func TestBadLocations(t *testing.T) {
	hub := newHub(t)
	root := t.TempDir()
	list := func(location string) error {
		_, err := open(t, hub, Options{Location: location}).List(t.Context())
		return err
	}
	check(t, list(root))
	wantError(t, list(filepath.Join(root, "inbox")), "inbox does not exist")

	drop(t, root, "03-04-2026.csv")
	wantError(t, list(root), "is ambiguous")

	for wanted, o := range map[string]Options{
		"a recorded history can only be rehearsed": {Location: filepath.Join(root, "03-04-2026.csv")},
		"only a folder or s3://":                   {Location: "-"},
		"is not like s3://BUCKET/PREFIX":           {Location: "s3://"},
		"cannot be negative":                       {Location: root, Settle: -1},
		"is not an order":                          {Location: root, Labels: history.Options{DateOrder: "ymd"}},
	} {
		_, err := hub.Open(o)
		wantError(t, err, wanted)
	}
}

func TestLostFolderIsNeverEmpty(t *testing.T) {
	root := filepath.Join(t.TempDir(), "inbox")
	drop(t, root, "20260301.csv")
	s := open(t, newHub(t), Options{Location: root})
	list := func() error {
		objects, err := s.List(t.Context())
		if err == nil {
			want(t, len(objects), 1)
		}
		return err
	}
	check(t, list())

	check(t, os.Rename(root, root+".away"))
	check(t, os.Mkdir(root, 0o755))
	wantError(t, list(), "replaced by a folder with no files")
	check(t, os.Remove(root))
	wantError(t, list(), "does not exist")
	drop(t, filepath.Dir(root), "inbox")
	wantError(t, list(), "no longer a folder")
	check(t, os.Remove(root))
	check(t, os.Rename(root+".away", root))
	check(t, list())

	// Root may read any folder.
	if os.Geteuid() != 0 {
		check(t, os.Chmod(root, 0))
		err := list()
		check(t, os.Chmod(root, 0o755))
		wantError(t, err, "permission denied")
	}

	// A folder whose files are removed is empty indeed.
	check(t, os.Remove(filepath.Join(root, "20260301.csv")))
	objects, err := s.List(t.Context())
	check(t, err)
	want(t, objects, nil)
}

// TestNotifications has no regular listing, so only a notification can show a change.
func TestNotifications(t *testing.T) {
	root := filepath.Join(t.TempDir(), "inbox")
	drop(t, root, "2026/03/01/a")
	s := open(t, newHub(t), Options{Location: root, Settle: 20 * time.Millisecond, ListEvery: time.Hour})
	reports := start(t, s)
	reports.wantNext(t, "+2026/03/01/a")

	for _, name := range []string{"2026/03/01/b", "2026/04/01/a", "2026/04/01/b"} {
		drop(t, root, name)
		reports.wantNext(t, "+"+name)
	}
	check(t, os.Remove(filepath.Join(root, "2026", "03", "01", "a")))
	reports.wantNext(t, "-2026/03/01/a")

	// The folders are made again under their old paths, and need new watches.
	check(t, os.Rename(filepath.Join(root, "2026", "04"), filepath.Join(t.TempDir(), "04")))
	check(t, os.MkdirAll(filepath.Join(root, "2026", "04", "01"), 0o755))
	reports.wantNext(t, "-2026/04/01/a -2026/04/01/b")
	for _, name := range []string{"2026/04/01/c", "2026/04/01/d"} {
		drop(t, root, name)
		reports.wantNext(t, "+"+name)
	}

	check(t, os.Rename(root, root+".away"))
	reports.wantNext(t, "fail")
	drop(t, root+".away", "2026/03/01/c")
	check(t, os.Rename(root+".away", root))
	r := reports.next(t)
	for r.Err != nil {
		r = reports.next(t)
	}
	want(t, describe(r), ": +2026/03/01/c whole")
	drop(t, root, "2026/03/01/d")
	reports.wantNext(t, "+2026/03/01/d")
}

func TestSourcesShareAFolder(t *testing.T) {
	hub := newHub(t)
	root := t.TempDir()
	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(root, link))
	staying := start(t, open(t, hub, Options{Location: root, ListEvery: time.Hour}))

	t.Run("while both watch", func(t *testing.T) {
		leaving := start(t, open(t, hub, Options{Location: link, ListEvery: time.Hour}))
		for _, name := range []string{"20260301", "20260302"} {
			drop(t, root, name)
			leaving.wantNext(t, "+"+name)
			staying.wantNext(t, "+"+name)
		}
	})

	want(t, len(hub.watcher.WatchList()), 1)
	drop(t, root, "20260303")
	staying.wantNext(t, "+20260303")
}

func TestOnlyRecentFoldersAreFollowed(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for i := range 300 {
		name := fmt.Sprintf("old/%03d", i)
		drop(t, root, name+"/a")
		check(t, os.Chtimes(filepath.Join(root, name), time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	check(t, os.Chtimes(filepath.Join(root, "old"), time.Time{}, time.Unix(1, 0)))

	store, err := openFolder(root)
	check(t, err)
	found, err := store.list(t.Context())
	check(t, err)

	// A folder above a recent one is followed too, or the next one beside that would go unseen.
	paths := worthFollowing(found.folders, false)
	want(t, len(paths), mostFollowed)
	want(t, paths[:3], []string{root, filepath.Join(root, "old"), filepath.Join(root, "old", "299")})

	// With kqueue, each folder here costs two descriptors, and the one above them too many.
	paths = worthFollowing(found.folders, true)
	want(t, len(paths), mostFollowed/2)
	want(t, paths[:2], []string{root, filepath.Join(root, "old", "299")})
}
