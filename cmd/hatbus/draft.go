package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// draft is a file on its way to replace another in one step.
// Where the system allows, it has no name until it is whole, so that even a killed process leaves nothing.
type draft struct {
	*os.File
	// name is what it is called beside the file that it replaces.
	name string
	// link gives it that name, or is nil if it has had it from the start.
	link func(name string) error
}

func newDraft(path string) (*draft, error) {
	folder := filepath.Dir(path)
	d := &draft{name: filepath.Join(folder, ".hatbus-"+rand.Text()[:10]+".tmp")}

	var err error
	d.File, d.link, err = createUnnamed(folder)
	if err != nil {
		// Not os.CreateTemp, whose files only their owner can read: a report is for a team.
		d.File, err = os.Create(d.name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w; check that its folder exists and is yours to write in", path, errors.Unwrap(err))
	}
	return d, nil
}

// discard closes and removes the draft.
func (d *draft) discard() error {
	if d.link != nil {
		return d.Close()
	}
	return errors.Join(d.Close(), os.Remove(d.name))
}

// replace closes the draft and puts it at path. If that fails, it removes the draft.
func (d *draft) replace(path string) error {
	if d.link != nil {
		if err := d.link(d.name); err != nil {
			return errors.Join(err, d.Close())
		}
	}

	err := d.Close()
	if err == nil {
		err = os.Rename(d.name, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(d.name))
	}
	return nil
}
