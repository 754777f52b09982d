package bus

import (
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
)

// runPrefix returns how the subjects of a run's events start.
func runPrefix(run string) string { return "hatbus." + run + "." }

// subject returns the subject of a kind of event in a run. task counts only for a kind that is about a task.
// Both run and task are escaped names, or "*" in a filter.
func subject(run string, kind event.Kind, task string) string {
	traits := kind.Traits()
	if traits.OfTask {
		return runPrefix(run) + traits.Subject + "." + task
	}
	return runPrefix(run) + traits.Subject
}

// escape turns a user's name into one token of a subject, which is also a valid name for a consumer.
// It writes each byte that is not plain as a URL does, such as %2E for a dot.
func escape(name string) string {
	if name == "" {
		return "%"
	}

	var token strings.Builder
	for _, b := range []byte(name) {
		if isPlainByte(b) {
			token.WriteByte(b)
		} else {
			fmt.Fprintf(&token, "%%%02X", b)
		}
	}
	return token.String()
}

func isPlainByte(b byte) bool {
	isLetter := ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z')
	isDigit := '0' <= b && b <= '9'
	return isLetter || isDigit || b == '_' || b == '-'
}
