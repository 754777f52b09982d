package main

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// createUnnamed creates a file with no name in a folder. Until link gives it one, it disappears with the process.
func createUnnamed(folder string) (file *os.File, link func(name string) error, err error) {
	descriptor, err := unix.Open(folder, unix.O_WRONLY|unix.O_TMPFILE|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return nil, nil, err
	}
	file = os.NewFile(uintptr(descriptor), "a new file in "+folder)

	// open(2) gives this as the way to name such a file without privileges.
	handle := fmt.Sprintf("/proc/self/fd/%d", descriptor)
	if _, err := os.Stat(handle); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}

	link = func(name string) error {
		return unix.Linkat(unix.AT_FDCWD, handle, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
	}
	return file, link, nil
}
