package journal

// An embedded server cuts a damaged file short, and says nothing. So the position that each pipeline has reached is
// also noted beside the stream. A mark is not synced: one that lags is still a position that the journal must have.

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

func (j *Journal) markPath() string {
	sum := sha256.Sum256([]byte(j.subject))
	return filepath.Join(j.store.options.Folder, "marks", hex.EncodeToString(sum[:8]))
}

// writeMark gives up on any error, since the journal is whole without it.
func (j *Journal) writeMark() {
	if j.store.options.Folder == "" {
		return
	}

	path := j.markPath()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if err == nil {
		_, _ = fmt.Fprintf(file, "%020d", j.position)
		_ = file.Close()
	}
}

// checkMark refuses a journal that has lost its end.
func (j *Journal) checkMark(name string) error {
	if j.store.options.Folder == "" {
		return nil
	}

	text, _ := os.ReadFile(j.markPath()) // no mark says nothing
	if mark, err := strconv.ParseUint(string(text), 10, 64); err == nil && mark > j.position {
		return fmt.Errorf("the journal of %s is damaged, and has lost its last records: restore the state folder "+
			"from a backup, or remove %s to go on without them", name, j.markPath())
	}
	return nil
}
