package watch

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/hatbus/hatbus/internal/pipeline/bucket"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
)

// Options say what a source is, and how it is watched.
type Options struct {
	// Location is a folder, or s3://BUCKET/PREFIX.
	Location string
	// Settle is how long a file's size and time must stand still.
	Settle time.Duration
	// ListEvery is the time between regular listings. With 0 it is 100 ms for each entry of the last listing, where
	// a folder counts for five, and from 5 s to 5 min.
	ListEvery time.Duration
	// Labels holds Zone, DateOrder and Every, as in a rehearsal.
	Labels history.Options
}

// Object is one version of a file of data, or of a marker.
type Object struct {
	// Name is relative to the location and has slashes, as in a history.
	Name string
	// Period is the first instant of the period that the name is labelled with.
	Period   calendar.Time
	Bytes    int64
	Modified calendar.Time
	// Stamp is short, and differs when the content may. It stays the same across restarts.
	Stamp    string
	IsMarker bool
}

// Report is what a listing has shown.
type Report struct {
	// Arrived holds what is new or changed, and has settled. It is in order of Modified and then of Name, with the
	// markers last.
	Arrived []Object
	// Gone holds the known names that are no longer there, sorted. One that comes back is in Arrived again.
	Gone []string
	// CatchingUp is true until all that the first listing showed has settled, or one Settle has passed, or a listing
	// has failed. The report that ends it has it false.
	CatchingUp bool
	// FromStart is set if Arrived comes from the first good listing. A listing that also has later news gives two
	// reports, and this one first.
	FromStart bool
	// WholeAt is when the listing began, if nothing in it is unsettled. Otherwise it is 0.
	WholeAt calendar.Time
	// Err says why the listing failed. Nothing else is then set.
	Err error
	// Notes say what is left out at present, and is worth a user's look. Each report has them all.
	Notes []string
}

// store is a folder or a bucket.
type store interface {
	// list returns all that is there. It must fail rather than return a part.
	list(ctx context.Context) (*listing, error)
}

// listing is what a store holds.
type listing struct {
	files []file
	// folders holds a folder's own folders and itself, first. It may be set beside an error.
	folders []folder
	notes   []string
}

// file is an entry of a listing. It may be a side file.
type file struct {
	name     string
	bytes    int64
	modified calendar.Time
	stamp    string
}

// stampOf returns the stamp of a file. Stamps are kept in journals, so a change here makes every file arrive again.
func stampOf(bytes int64, modified time.Time, etag string) string {
	text := make([]byte, 0, 64)
	text = binary.BigEndian.AppendUint64(text, uint64(bytes))
	text = binary.BigEndian.AppendUint64(text, uint64(modified.UnixNano()))
	text = append(text, etag...)
	return strconv.FormatUint(xxh3.Hash(text), 36)
}

// Source is a folder or a bucket in which files arrive. Its methods may be called from several goroutines, but only
// one Watch may run at a time.
type Source struct {
	hub     *Hub
	options Options
	hints   chan struct{}

	// mu is held during a listing.
	mu     sync.Mutex
	store  store
	placer *placer
}

// Open checks the options and returns their source. It lists nothing, so the location need not be there yet.
func (h *Hub) Open(o Options) (*Source, error) {
	if o.Settle < 0 || o.ListEvery < 0 {
		return nil, fmt.Errorf("%s: the time to settle and the time between listings cannot be negative", o.Location)
	}
	// With no paths, this checks only the options.
	if _, err := history.PlacePaths(nil, o.Location, o.Labels); err != nil {
		return nil, err
	}

	s, err := openStore(o.Location)
	if err != nil {
		return nil, err
	}
	return h.newSource(s, o), nil
}

func openStore(location string) (store, error) {
	if !bucket.IsLocation(location) {
		return openFolder(location)
	}
	client, err := bucket.Open(location)
	return bucketStore{client: client}, err
}

func (h *Hub) newSource(s store, o Options) *Source {
	return &Source{
		hub:     h,
		options: o,
		hints:   make(chan struct{}, 1),
		store:   s,
		placer:  &placer{location: o.Location, labels: o.Labels},
	}
}

// List returns all that is there now, with no settling, in the order of [Report.Arrived]. An empty place is no error.
// A missing or unreadable one is, and so is one in which every date is in doubt.
func (s *Source) List(ctx context.Context) ([]Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	found, err := s.listAndPlace(ctx)
	if err != nil {
		return nil, err
	}

	var objects []Object
	for _, f := range found.files {
		if object, isData := s.placer.object(f); isData {
			objects = append(objects, object)
		}
	}
	if len(objects) == 0 && s.placer.doubt != nil {
		return nil, s.placer.doubt
	}
	s.placer.fix(objects)
	sortArrivals(objects)
	return objects, nil
}

// listAndPlace returns a listing whose files are in order of name, and have been placed. The caller holds mu.
func (s *Source) listAndPlace(ctx context.Context) (*listing, error) {
	found, err := s.store.list(ctx)
	if err != nil {
		return found, err
	}

	// A folder that changes while it is read may show a name twice.
	slices.SortFunc(found.files, func(a, b file) int { return cmp.Compare(a.name, b.name) })
	found.files = slices.CompactFunc(found.files, func(a, b file) bool { return a.name == b.name })
	return found, s.placer.update(found.files)
}

// Hint asks for a listing soon. It never blocks.
func (s *Source) Hint() {
	select {
	case s.hints <- struct{}{}:
	default:
	}
}

// Watch lists until ctx ends, and calls report after every listing, from the caller's goroutine. known maps the names
// that have been counted to their stamps, and may be nil. Watch takes the map over. A listing that fails is tried
// again within 30 s.
func (s *Source) Watch(ctx context.Context, known map[string]string, report func(Report)) {
	defer s.hub.follow(s, nil)

	settler := newSettler(s.options.Settle, known)
	pace := pace{every: s.options.ListEvery}
	for ctx.Err() == nil {
		// This listing answers every hint so far.
		select {
		case <-s.hints:
		default:
		}

		done, reports := s.look(ctx, settler)
		if ctx.Err() != nil {
			return
		}
		for _, r := range reports {
			report(r)
		}

		unhinted, hinted := pace.next(done)
		s.wait(ctx, unhinted, hinted)
	}
}

// look lists the source once.
func (s *Source) look(ctx context.Context, settler *settler) (look, []Report) {
	s.mu.Lock()
	defer s.mu.Unlock()

	done := look{began: time.Now()}
	found, err := s.listAndPlace(ctx)
	done.ended = time.Now()
	s.followFolders(found)
	if err != nil {
		done.failed = true
		return done, []Report{settler.fail(err)}
	}

	reports := settler.step(found.files, s.placer.object, done.began, done.ended)
	for i := range reports {
		s.placer.fix(reports[i].Arrived)
		reports[i].Notes = append(reports[i].Notes, s.placer.notes...)
		reports[i].Notes = append(reports[i].Notes, found.notes...)
	}

	done.ended = time.Now()
	done.entries = len(found.files) + folderWeight*len(found.folders)
	done.settlesAt = settler.nextLook()
	return done, reports
}

// followFolders asks for notifications from the folders of a listing, which may be nil.
func (s *Source) followFolders(found *listing) {
	var paths []string
	if found != nil {
		paths = worthFollowing(found.folders, needsDescriptors)
	}

	// What landed between a folder's listing and the start of its notifications would wait for a regular listing.
	if hasNew := s.hub.follow(s, paths); hasNew {
		s.Hint()
	}
}

// wait returns at the time unhinted, or from the time hinted on if a hint comes.
func (s *Source) wait(ctx context.Context, unhinted, hinted time.Time) {
	timer := time.NewTimer(time.Until(unhinted))
	defer timer.Stop()

	hints := s.hints
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			return
		case <-hints:
			hints = nil
			timer.Reset(time.Until(earlier(hinted, unhinted)))
		}
	}
}
