//go:build linux || darwin

package guardian

import (
	"errors"
	"sync"
	"syscall"
)

// children starts the guardian's child processes and collects them when they end, the adopted ones too. That is why it
// cannot use os/exec, which waits for one child at a time.
type children struct {
	started chan struct{}

	mu    sync.Mutex
	exits map[int]chan<- syscall.WaitStatus // by process id
}

func newChildren() *children {
	c := &children{started: make(chan struct{}, 1), exits: map[int]chan<- syscall.WaitStatus{}}
	go c.collect()
	return c
}

// start starts a program, and returns its process id and a channel that gets its status.
func (c *children) start(path string, args []string, attr *syscall.ProcAttr) (int, <-chan syscall.WaitStatus, error) {
	// The lock is held from before the start, since the child may end at once.
	c.mu.Lock()
	defer c.mu.Unlock()

	pid, err := syscall.ForkExec(path, args, attr) //nolint:gosec // Running the scenario's command is the purpose.
	if err != nil {
		return 0, nil, err
	}
	exit := make(chan syscall.WaitStatus, 1)
	c.exits[pid] = exit
	notify(c.started)
	return pid, exit, nil
}

func (c *children) collect() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err == nil:
			c.exited(pid, status)
		case !errors.Is(err, syscall.EINTR):
			<-c.started // There is no child to wait for.
		}
	}
}

func (c *children) exited(pid int, status syscall.WaitStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if exit, ok := c.exits[pid]; ok {
		exit <- status
		delete(c.exits, pid)
	}
}

// notify leaves a notice in a channel with room for one, unless one is already there.
func notify(notices chan<- struct{}) {
	select {
	case notices <- struct{}{}:
	default:
	}
}
