package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// draft is a temporary file that will replace another in one step.
// Where the system allows, it has no name until it is complete, so that even a killed process leaves nothing behind.
type draft struct {
	*os.File
	// name is its temporary name, in the folder of the file that it replaces.
	name string
	// link gives it that name. It is nil if the draft was created with the name.
	link func(name string) error
}

func newDraft(path string) (*draft, error) {
	folder := filepath.Dir(path)
	d := &draft{name: filepath.Join(folder, ".hatbus-"+rand.Text()[:10]+".tmp")}

	var err error
	d.File, d.link, err = createUnnamed(folder)
	if err != nil {
		// os.CreateTemp would make a file that only its owner can read, and a report is for a team.
		d.File, err = os.Create(d.name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w; check that its folder exists and is yours to write in",
			path, errors.Unwrap(err))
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
