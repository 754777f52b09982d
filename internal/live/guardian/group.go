//go:build linux || darwin

package guardian

import (
	"errors"
	"syscall"
)

// A group is the id of a process group, which is also the process id of the command that leads it. The system does not
// use the id again while the group has a member.
type group int

// signal has no error to give: a caller finds out what it did by looking at the group.
func (g group) signal(signal syscall.Signal) {
	_ = syscall.Kill(-int(g), signal)
}

func (g group) isEmpty() bool {
	return errors.Is(syscall.Kill(-int(g), 0), syscall.ESRCH)
}

// isDead says whether nothing runs in a group that has been sent KILL. Zombies stay in it for as long as their parent
// does not collect them, which may be for ever.
func (g group) isDead() bool {
	return g.isEmpty() || g.hasOnlyZombies()
}
