package bus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A store is a JetStream folder with these two files beside it.
const (
	storeMark    = "hatbus-store.json"
	storeLock    = "hatbus-store.lock"
	storeVersion = 1
)

// lockStore makes a folder this process's store, creating it if it is new or empty.
func lockStore(folder string) (release func() error, err error) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return nil, fmt.Errorf("cannot make the store: %w; choose another folder for --store", err)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot read the store: %w; choose another folder for --store", err)
	}
	ours := len(entries) == 0
	for _, entry := range entries {
		ours = ours || entry.Name() == storeMark || entry.Name() == storeLock
	}
	if !ours {
		return nil, fmt.Errorf("%s holds other files and is no hatbus store: give --store a new or empty folder", folder)
	}
	lock := flock.New(filepath.Join(folder, storeLock))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock the store: %w; choose another folder for --store", err)
	} else if !locked {
		return nil, fmt.Errorf("the store %s is in use by another hatbus: stop that one, or give --store another folder", folder)
	}
	if err := checkMark(filepath.Join(folder, storeMark)); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock.Unlock, nil
}

func checkMark(path string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(path, fmt.Appendf(nil, "{\"version\": %d}\n", storeVersion), 0o600)
	} else if err != nil {
		return err
	}
	var mark struct{ Version int }
	if err := json.Unmarshal(text, &mark); err != nil {
		return fmt.Errorf("%s is damaged: %w; give --store another folder", path, err)
	}
	if mark.Version != storeVersion {
		return fmt.Errorf("%s has version %d, and this hatbus reads version %d: upgrade hatbus, or give --store another folder", path, mark.Version, storeVersion)
	}
	return nil
}
