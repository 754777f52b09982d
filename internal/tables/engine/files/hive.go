package files

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/text/fold"
)

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// hiveCell is what a folder such as dt=2026-03-01 says of all the rows below it.
type hiveCell struct {
	name string
	// value is nil for NULL.
	value []byte
}

func (c hiveCell) isNamed(name string) bool { return fold.Case(c.name) == fold.Case(name) }

// hiveCells reads the folders between root and a file.
func hiveCells(root, path string) ([]hiveCell, error) {
	between, err := filepath.Rel(root, filepath.Dir(path))
	if err != nil {
		return nil, err
	}

	var cells []hiveCell
	for folder := range strings.SplitSeq(between, string(filepath.Separator)) {
		name, value, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		cell := hiveCell{name: unescape(name)}
		if value != hiveNull {
			cell.value = []byte(unescape(value))
		}
		if slices.ContainsFunc(cells, func(other hiveCell) bool { return cell.isNamed(other.name) }) {
			return nil, fmt.Errorf("%s: two of its folders give the column %q a value: rename one", path, cell.name)
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// unescape leaves text as it is if it has a % that is no escape.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
