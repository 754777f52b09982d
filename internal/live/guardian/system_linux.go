package guardian

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const sharedClockID = unix.CLOCK_BOOTTIME

// ownProgram names the program that is running, even if an upgrade has replaced its file.
func ownProgram() (string, error) {
	return "/proc/self/exe", nil
}

// adoptOrphans makes the guardian the parent of what its commands leave behind, since the first process of a container
// may never collect them. If the system refuses, they only stay zombies for longer.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// commandAttributes has the command killed when the thread that started it ends. Go ends a thread only with a goroutine
// that is locked to it, and the guardian has none.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killSwitch has the kernel kill a whole group when this process dies or calls release. Pdeathsig reaches only the
// leader.
//
// The switch is a pipe that nobody writes to. When one end closes, the other becomes ready, and both are set to
// announce that by sending KILL to the group. The kernel remembers the group itself, and not its id.
// Where a sandbox refuses any of this, the attempt's lock still keeps the next attempt from starting too early.
func killSwitch(g group) (release func()) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return func() {}
	}
	for _, end := range ends {
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -int(g))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
	return func() {
		_ = unix.Close(ends[0])
		_ = unix.Close(ends[1])
	}
}

// killHolders kills the processes that have inherited an attempt's lock. They are those that the kill switch has
// missed: they left the group, or the guardian died in the instant before the switch was set.
func killHolders(lock string) {
	for _, pid := range processIDs() {
		if pid == os.Getpid() || !hasInherited(pid, lock) {
			continue
		}
		// The handle stays with one process even if its id is used again, so the check is repeated once there is one.
		process, err := os.FindProcess(pid)
		if err != nil {
			continue
		}
		if hasInherited(pid, lock) {
			_ = process.Kill()
		}
		_ = process.Release()
	}
}

// hasInherited says whether a process holds a lock where commands inherit it. To have the file open is not enough.
func hasInherited(pid int, lock string) bool {
	// The name is compared first, since a look at some other file could hang on a network file system.
	descriptor := fmt.Sprintf("/proc/%d/fd/%d", pid, attemptLockDescriptor)
	target, err := os.Readlink(descriptor)
	if err != nil || filepath.Base(target) != filepath.Base(lock) {
		return false
	}
	held, heldErr := os.Stat(descriptor)
	wanted, wantedErr := os.Stat(lock)
	if heldErr != nil || wantedErr != nil || !os.SameFile(held, wanted) {
		return false
	}

	info, err := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, attemptLockDescriptor))
	return err == nil && bytes.Contains(info, []byte("FLOCK")) && bytes.Contains(info, []byte("WRITE"))
}

// processIDs lists the processes that /proc shows.
func processIDs() []int {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil
	}
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// hasOnlyZombies is false if it sees no member at all, since /proc may hide those of other users.
func (g group) hasOnlyZombies() bool {
	found := false
	for _, pid := range processIDs() {
		if id, err := unix.Getpgid(pid); err != nil || group(id) != g {
			continue
		}
		if !isZombie(pid) {
			return false
		}
		found = true
	}
	return found
}

func isZombie(pid int) bool {
	// These count from the field after the program's name, which is in parentheses and may hold anything.
	const stateField, threadsField = 0, 17

	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return false
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))

	// A process shows as a zombie as soon as its first thread has ended.
	return len(fields) > threadsField && fields[stateField] == "Z" && fields[threadsField] == "1"
}
