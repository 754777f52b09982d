package guardian

import (
	"bytes"
	"fmt"
	"os"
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
// The switch is a pipe that nobody writes to. When one end closes, the other becomes ready, and both are set to announce
// that by sending KILL to the group. The kernel remembers the group itself, so a later one with the same id is safe.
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

// hasOnlyZombies is false if it sees no member at all, since /proc may hide those of other users.
func (g group) hasOnlyZombies() bool {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return false
	}

	found := false
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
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
