package watch

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
)

const (
	// mostFollowed bounds the watches of one source, or its descriptors where each file needs one.
	mostFollowed = 128
	// needsDescriptors is set for kqueue, which watches a folder by opening all that is in it.
	needsDescriptors = runtime.GOOS != "linux" && runtime.GOOS != "windows"
)

// Hub shares one fsnotify watcher among all sources. If the system gives none, listings alone do the work.
type Hub struct {
	// watcher is nil if the system gave none.
	watcher *fsnotify.Watcher
	reader  sync.WaitGroup

	// changing is held while watches are added or removed. The goroutine that reads the events never takes it, since
	// fsnotify may wait for that goroutine.
	changing sync.Mutex
	// paths holds the folders that each source follows, sorted. changing guards it.
	paths map[*Source][]string

	mu      sync.Mutex
	watches map[string]folderWatch
}

// folderWatch is a folder from which the hub gets notifications.
type folderWatch struct {
	sources []*Source
	// isLive is false until the watch is added, and again once its folder has been removed or moved.
	isLive bool
}

// NewHub returns a hub, which must be closed.
func NewHub() *Hub {
	h := &Hub{paths: map[*Source][]string{}, watches: map[string]folderWatch{}}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		h.watcher = watcher
		h.reader.Go(h.read)
	}
	return h
}

// Close ends the notifications. A Watch that still runs goes on by its regular listings.
func (h *Hub) Close() {
	if h.watcher != nil {
		_ = h.watcher.Close() // it only held hints
		h.reader.Wait()
	}
}

// read turns notifications into hints until the watcher is closed.
func (h *Hub) read() {
	for {
		select {
		case event, isOpen := <-h.watcher.Events:
			if !isOpen {
				return
			}
			h.notice(event)
		case _, isOpen := <-h.watcher.Errors:
			if !isOpen {
				return
			}
			// Notifications were lost, and some may have said that a folder is gone.
			h.mu.Lock()
			h.lapse("")
			h.mu.Unlock()
		}
	}
}

func (h *Hub) notice(event fsnotify.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()

	h.watches[filepath.Dir(event.Name)].hint()
	own, isWatched := h.watches[event.Name]
	switch {
	case !isWatched:
	case event.Has(fsnotify.Rename):
		// The watches below the folder have moved away with it.
		h.lapse(event.Name + string(filepath.Separator))
		fallthrough
	case event.Has(fsnotify.Remove):
		h.watches[event.Name] = folderWatch{sources: own.sources}
	}
	own.hint()
}

// lapse has the watches whose paths start with a prefix added again, by a listing. The caller holds mu.
func (h *Hub) lapse(prefix string) {
	for path, w := range h.watches {
		if strings.HasPrefix(path, prefix) {
			h.watches[path] = folderWatch{sources: w.sources}
			w.hint()
		}
	}
}

func (w folderWatch) hint() {
	for _, s := range w.sources {
		s.Hint()
	}
}

// follow makes a source get hints from just these folders, of which the first matter most. It reports whether the
// source had got none from one of them so far.
func (h *Hub) follow(s *Source, paths []string) (hasNew bool) {
	if h.watcher == nil {
		return false
	}
	h.changing.Lock()
	defer h.changing.Unlock()

	sorted := slices.Sorted(slices.Values(paths))
	for _, path := range h.paths[s] {
		if _, isKept := slices.BinarySearch(sorted, path); !isKept {
			h.leave(s, path)
		}
	}
	if len(paths) == 0 {
		delete(h.paths, s)
		return false
	}
	if !slices.Equal(h.paths[s], sorted) {
		h.paths[s] = sorted
	}

	for _, path := range paths {
		isNew, err := h.join(s, path)
		if err != nil {
			// The system has no more watches to give, or the folder has just gone. The next listing tries again.
			break
		}
		hasNew = hasNew || isNew
	}
	return hasNew
}

// join adds a source to a folder's watch, and starts that if need be.
func (h *Hub) join(s *Source, path string) (isNew bool, err error) {
	h.mu.Lock()
	w := h.watches[path]
	isMember := slices.Contains(w.sources, s)
	if !isMember {
		w.sources = append(w.sources, s)
	}
	if !isMember || !w.isLive {
		h.watches[path] = folderWatch{sources: w.sources, isLive: true}
	}
	h.mu.Unlock()
	if w.isLive {
		return !isMember, nil
	}

	_ = h.watcher.Remove(path) // there may be a watch on a folder that had this path before
	if err := h.watcher.Add(path); err != nil {
		h.mu.Lock()
		h.watches[path] = folderWatch{sources: w.sources}
		h.mu.Unlock()
		return false, err
	}
	return true, nil
}

// leave takes a source off a folder's watch, and ends that if no other source is left.
func (h *Hub) leave(s *Source, path string) {
	h.mu.Lock()
	w := h.watches[path]
	w.sources = slices.DeleteFunc(w.sources, func(other *Source) bool { return other == s })
	h.watches[path] = w
	if len(w.sources) == 0 {
		delete(h.watches, path)
	}
	h.mu.Unlock()

	if len(w.sources) == 0 {
		_ = h.watcher.Remove(path) // the watch ends by itself when its folder is removed
	}
}

// worthFollowing returns the paths of the root, which is first, and of the folders that changed last.
func worthFollowing(folders []folder, countsEntries bool) (paths []string) {
	// A folder has changed no earlier than those below it, so the stable sort keeps it ahead of them.
	folders = slices.Clone(folders)
	slices.SortStableFunc(folders, func(a, b folder) int { return cmp.Compare(b.changed, a.changed) })

	left := mostFollowed
	for _, f := range folders {
		cost := 1
		if countsEntries {
			cost += f.entries
		}
		if cost <= left {
			left -= cost
			paths = append(paths, filepath.Join(f.root, filepath.FromSlash(f.name)))
		}
	}
	return paths
}
