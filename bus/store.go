package bus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// A store is a folder with the data of JetStream and these two files.
const (
	storeVersionFile = "hatbus-store.json"
	storeLockFile    = "hatbus-store.lock"

	storeVersion = 1
)

// lockStore takes a store for this process alone. A new or empty folder becomes a store.
func lockStore(folder string) (unlock func() error, err error) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return nil, fmt.Errorf("cannot make the store: %w; choose another folder for --store", err)
	}

	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot read the store: %w; choose another folder for --store", err)
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, isStoreFile) {
		return nil, fmt.Errorf("%s holds other files and is no hatbus store: "+
			"give --store a new or empty folder", folder)
	}

	lock := flock.New(filepath.Join(folder, storeLockFile))
	isLocked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the store: %w; choose another folder for --store", err)
	}
	if !isLocked {
		return nil, fmt.Errorf("the store %s is in use by another hatbus: "+
			"stop that one, or give --store another folder", folder)
	}

	if err := checkStoreVersion(filepath.Join(folder, storeVersionFile)); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock.Unlock, nil
}

func isStoreFile(entry fs.DirEntry) bool {
	return entry.Name() == storeVersionFile || entry.Name() == storeLockFile
}

// checkStoreVersion refuses a store of another version. For a new store, it writes the file.
func checkStoreVersion(path string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(path, fmt.Appendf(nil, "{\"version\": %d}\n", storeVersion), 0o600)
	}
	if err != nil {
		return err
	}

	var stored struct{ Version int }
	if err := json.Unmarshal(text, &stored); err != nil {
		return fmt.Errorf("%s is damaged: %w; give --store another folder", path, err)
	}
	if stored.Version != storeVersion {
		return fmt.Errorf("%s has version %d, and this hatbus reads version %d: "+
			"upgrade hatbus, or give --store another folder", path, stored.Version, storeVersion)
	}
	return nil
}
