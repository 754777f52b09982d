package guardian

import "time"

// DefaultGrace is the time between TERM and KILL for a command that sets none.
const DefaultGrace = 10 * time.Second

// Command is a program to run. Its standard input is /dev/null.
type Command struct {
	// Args holds the program and its arguments. A program with a slash in its name is relative to Dir, and any other is
	// looked up in the command's PATH.
	Args []string
	// Dir is the working directory, by default that of the worker.
	Dir string
	// Env is added to the worker's own environment, from which HATBUS_TOKEN and NATS_TOKEN are left out.
	Env []string

	// If InputVariable is set, that variable holds the absolute path of a private file that contains Input.
	Input         []byte
	InputVariable string

	// Timeout ends the command with TERM. Zero means no limit.
	Timeout time.Duration
	// Grace is the time between TERM and KILL. Zero means DefaultGrace.
	Grace time.Duration
	// Lease, if not nil, must last for as long as the command runs.
	Lease *Lease

	// Output, if not nil, gets standard output and standard error together and in order, in pieces of at most 32 KiB
	// that it may keep. The first 8 MiB come as they are printed. Of the rest, the last 1 MiB comes at the end. Output
	// is called by the goroutine that called Run, and a slow one holds up nothing but the return of that Run.
	Output func([]byte)
}

// End says how a command ended.
type End int

// The ways to end. They start at 1, so that an empty Outcome is no success.
const (
	Succeeded End = iota + 1 // It exited with status 0.
	Failed                   // It exited with another status, was killed by someone else, or could not start.
	TimedOut                 // It ran for longer than its Timeout.
	Cancelled                // Its context ended.
	Lost                     // The fault is not the command's: a lapsed lease, a dead guardian or a full disk.
)

func (e End) String() string {
	switch e {
	case Succeeded:
		return "succeeded"
	case Failed:
		return "failed"
	case TimedOut:
		return "timed out"
	case Cancelled:
		return "cancelled"
	case Lost:
		return "lost"
	default:
		return "not ended"
	}
}

// NoStatus is the Status of a command that never started, or whose end nobody saw.
const NoStatus = -1

// Outcome is the result of running a command.
type Outcome struct {
	End End
	// Status is the exit status, or 128 plus the number of the signal that killed the command, or NoStatus.
	Status int
	// Cause is a short clause for people, such as "exit status 3". It is empty after a success.
	Cause string
}

func lost(cause string) Outcome {
	return Outcome{End: Lost, Status: NoStatus, Cause: cause}
}
