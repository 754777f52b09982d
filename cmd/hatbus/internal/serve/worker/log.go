package worker

import (
	"time"

	"github.com/hatbus/hatbus/internal/live"
)

// logPause is how long a log is left alone after a piece could not be stored, so that a server that is away holds up
// no end for long.
const logPause = 5 * time.Second

// jobLog stores a command's output. It holds what cannot be stored yet, which the guardian has bounded.
type jobLog struct {
	worker   *Worker
	job      *live.Job
	held     [][]byte
	failedAt time.Time
}

func (l *jobLog) add(text []byte) {
	l.held = append(l.held, text)
	if time.Since(l.failedAt) >= logPause {
		_ = l.store() // flush tries again
	}
}

// flush is the last try.
func (l *jobLog) flush() {
	if err := l.store(); err != nil {
		l.worker.crew.Say("warning: the end of the output of %s of %s could not be stored: %v",
			l.job.Task, l.period(), err)
	}
}

func (l *jobLog) period() string { return l.job.Periods[len(l.job.Periods)-1] }

func (l *jobLog) store() error {
	for len(l.held) > 0 {
		if err := l.worker.foreman.Log(l.period(), l.job.ID, l.held[0]); err != nil {
			l.failedAt = time.Now()
			return err
		}
		l.held = l.held[1:]
	}
	return nil
}
