package journal

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/text/words"
)

// An embedded server that has met a full disk takes no more writes until it is started again, and needs some room for
// that. So writes stop a little before, and logs earlier than the journal.
const (
	journalReserve = 1 << 20
	logReserve     = 4 << 20
)

// CheckRoom refuses a folder on whose disk a journal could not be written.
func CheckRoom(folder string) error { return checkRoom(folder, 2*journalReserve) }

func checkRoom(folder string, needed int) error {
	if folder == "" {
		return nil
	}

	if free, isKnown := freeBytes(folder); isKnown && free < int64(needed) {
		return fmt.Errorf("the disk of %s is full: no space is left but %s KiB", folder, words.Number(free>>10))
	}
	return nil
}
