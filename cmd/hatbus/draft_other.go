//go:build !linux

package main

import (
	"errors"
	"os"
)

// createUnnamed fails, because only Linux has files that get their name later.
func createUnnamed(string) (file *os.File, link func(name string) error, err error) {
	return nil, nil, errors.ErrUnsupported
}
