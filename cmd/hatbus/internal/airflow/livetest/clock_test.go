package livetest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// clock is the one that testdata/config/airflow_local_settings.py describes and gives to Airflow.
type clock struct {
	file   *os.File
	offset time.Duration
	t      *testing.T
}

func newClock(t *testing.T, start time.Time) *clock {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(t.TempDir(), "clock"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return &clock{file: file, offset: time.Until(start).Truncate(time.Second), t: t}
}

func (c *clock) settings() []string {
	return []string{"CLOCK_FILE=" + c.file.Name(), fmt.Sprintf("CLOCK_OFFSET=%d", c.offset/time.Second)}
}

func (c *clock) now() time.Time {
	c.t.Helper()
	info, err := c.file.Stat()
	must(c.t, err)
	return time.Now().Add(c.offset + time.Duration(info.Size())*time.Second).Round(0)
}

// moveTo moves the clock to less than a second after an instant, unless that has passed.
func (c *clock) moveTo(instant time.Time) {
	c.t.Helper()
	gap := instant.Sub(c.now())
	if gap < 0 {
		return
	}
	_, err := c.file.Write(make([]byte, gap/time.Second+1))
	must(c.t, err)
}
