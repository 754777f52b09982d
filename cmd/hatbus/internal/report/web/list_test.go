package web

import (
	"fmt"
	"strings"
	"testing"
)

// A list or a table may fold entries, but it never leaves one out.
func TestFoldedEntriesStayInThePage(t *testing.T) {
	var entries []Words
	var blocks []Block
	for i := range 10 {
		entries = append(entries, Words{Text: fmt.Sprintf("entry %d.", i), Tone: Plain})
		blocks = append(blocks, Exact(entries[i]))
	}

	for name, block := range map[string]Block{
		"List":            List(3, entries...),
		"Several":         Several(3, blocks...),
		"table of words":  LongTable("t", 3, Column{Cells: entries}),
		"table of blocks": LongTable("t", 3, Column{Blocks: blocks}),
	} {
		shown, folded, _ := strings.Cut(string(block.HTML), "<details><summary>Show the other 7</summary>")
		for i, entry := range entries {
			if strings.Contains(shown, entry.Text) != (i < 3) || strings.Contains(folded, entry.Text) != (i >= 3) {
				t.Errorf("%s has %q in the wrong place:\n%s", name, entry.Text, block.HTML)
			}
		}
	}

	if html := string(List(9, entries...).HTML); strings.Contains(html, "<details>") {
		t.Errorf("a single entry is folded:\n%s", html)
	}
}
