package plan

import (
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/text/words"
)

// TriggersInWords says what some triggers do, as in "run each day at its due time". Every is the length of a period.
func TriggersInWords(triggers []Trigger, every string) string {
	parts := make([]string, len(triggers))
	for i := range triggers {
		t := &triggers[i]
		parts[i] = t.inWords(every)
		if len(t.Sources) > 0 {
			parts[i] += ", listening only to " + words.List(t.Sources, "and")
		}
	}
	return strings.Join(parts, "; and also ")
}

func (t *Trigger) inWords(every string) string {
	switch t.Kind {
	case Schedule:
		return t.scheduleInWords(every)
	case Event:
		if t.Quiet > 0 {
			return fmt.Sprintf("run a period when its notifications have paused for %s", t.Quiet)
		}
		return "run a period whenever one of its chunks is notified"
	case Sweep:
		text := fmt.Sprintf("look every %s, and run each period that has something unread", t.Every)
		if t.Window > 0 {
			text += fmt.Sprintf(", up to %s after it was due", t.Window)
		}
		if t.Cursor != "" {
			text += fmt.Sprintf(", if its %s is past the last that was seen", cursorNames[t.Cursor])
		}
		return text
	case Updates:
		return t.updatesInWords()
	default:
		return t.readinessInWords()
	}
}

func (t *Trigger) scheduleInWords(every string) string {
	var text string
	switch {
	case t.Cron != "":
		text = fmt.Sprintf("run %s at each tick of the cron schedule %q", t.coversInWords(every), t.Cron)
	case t.Covers.GoesByEnd():
		text = fmt.Sprintf("run %s at each due time", t.coversInWords(every))
	case t.Offset > 0:
		text = fmt.Sprintf("run each %s %s after its due time", every, t.Offset)
	default:
		text = "run each " + every + " at its due time"
	}

	if t.Lookback > 0 {
		text += fmt.Sprintf(", along with the %s before it", words.Count(t.Lookback, every))
	}
	if t.Lookback > 0 && t.Together {
		text += ", all in one run"
	}
	return text
}

func (t *Trigger) coversInWords(every string) string {
	switch {
	case !t.Covers.GoesByEnd():
		return "the latest " + every + " that is due"
	case t.Covers == Interval && t.Lag == 0:
		return "each " + every + " that has ended since the tick before, all in one run,"
	case t.Covers == Interval:
		return fmt.Sprintf("each %s that is new since the tick before, with a lag of %d and in one run,", every, t.Lag)
	case t.Lag == 0:
		return "the latest " + every + " that has ended"
	case t.Lag == -1:
		return "the current " + every
	case t.Lag < 0:
		return fmt.Sprintf("the %s that is %s ahead", every, words.Count(-t.Lag-1, every))
	}
	return fmt.Sprintf("the %s that is %s back", every, words.Count(t.Lag+1, every))
}

var cursorNames = map[SweepCursor]string{ByKey: "key", ByModified: "modified time"}

func (t *Trigger) updatesInWords() string {
	of := "a source"
	if t.Of != nil {
		of = t.Of.String()
	}
	return "make one run, of the periods that have news, whenever there is news of " + of
}

func (t *Trigger) readinessInWords() string {
	text := "run a period when " + t.Until.inWords()
	if t.Poll > 0 {
		text += fmt.Sprintf(", looking every %s", t.Poll)
	}

	if t.Timeout != nil && t.OnTimeout == Run {
		text += fmt.Sprintf(", or %s after its due time at the latest", *t.Timeout)
	} else if t.Timeout != nil {
		text += fmt.Sprintf(", giving up %s after its due time", *t.Timeout)
	}

	if t.Refire {
		text += ", and again whenever more comes"
	}
	return text
}

func (u *Until) inWords() string {
	var amounts []string
	if u.Chunks > 0 {
		amounts = append(amounts, words.Count(u.Chunks, "chunk"))
	}
	if u.Rows > 0 {
		amounts = append(amounts, words.Count(u.Rows, "row"))
	}
	if u.Bytes > 0 {
		amounts = append(amounts, words.Count(u.Bytes, "byte"))
	}

	switch {
	case u.Sign == Marker:
		return "its _SUCCESS marker is there"
	case u.Sign == Watermark:
		return "data of a later period has come"
	case len(amounts) > 0:
		return "it has " + words.List(amounts, "and")
	default:
		return "the source says that it is complete"
	}
}
