//go:build linux || darwin

package journal

import "golang.org/x/sys/unix"

func freeBytes(folder string) (free int64, isKnown bool) {
	var disk unix.Statfs_t
	if err := unix.Statfs(folder, &disk); err != nil || disk.Blocks == 0 {
		return 0, false
	}
	return int64(disk.Bavail) * int64(disk.Bsize), true //nolint:unconvert // Bsize is an int64 only on some systems
}
