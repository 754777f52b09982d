// Package fit cuts a name to the room that a terminal or a chart has for it.
package fit

import "github.com/jedib0t/go-pretty/v6/text"

// Name returns a name that takes at most so many columns, of which a wide character takes two. It cuts the middle,
// and keeps more of the end: long names, such as dbt's, tend to start alike.
func Name(name string, columns int) string {
	if text.StringWidth(name) <= columns {
		return name
	}

	letters := []rune(name)
	room := columns - 1

	head := 0
	for text.RuneWidth(letters[head]) <= room-columns*3/4 {
		room -= text.RuneWidth(letters[head])
		head++
	}

	tail := len(letters)
	for tail > head && text.RuneWidth(letters[tail-1]) <= room {
		room -= text.RuneWidth(letters[tail-1])
		tail--
	}
	return string(letters[:head]) + "…" + string(letters[tail:])
}
