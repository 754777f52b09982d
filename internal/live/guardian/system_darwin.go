package guardian

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// On macOS this clock runs on while the machine sleeps.
const sharedClockID = unix.CLOCK_MONOTONIC

func ownProgram() (string, error) {
	return os.Executable()
}

// adoptOrphans does nothing, since launchd collects them.
func adoptOrphans() {}

func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// killSwitch does nothing, since macOS cannot kill a group on the death of another process.
func killSwitch(group) (release func()) {
	return func() {}
}

// killHolders does nothing, since macOS has no plain way to find them. They are waited for instead.
func killHolders(string) {}

func (g group) hasOnlyZombies() bool {
	const zombie = 5 // SZOMB in sys/proc.h

	members, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", int(g))
	if err != nil {
		return false
	}
	for _, member := range members {
		if member.Proc.P_stat != zombie {
			return false
		}
	}
	return true
}
