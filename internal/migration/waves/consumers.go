package waves

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hatbus/hatbus/internal/migration/ssis"
	"github.com/hatbus/hatbus/internal/migration/tsql"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// consumerLine is a line of the consumers' file that holds something.
type consumerLine struct {
	number int
	cells  []string
}

var (
	lineBreak = regexp.MustCompile(`\r\n?|\n`)
	// quotedPart matches what is in brackets or quotes, where no character has a meaning.
	quotedPart = regexp.MustCompile(`\[(?:[^\]]|\]\])*\]|"(?:[^"]|"")*"`)
	comment    = regexp.MustCompile(`(^|[\s,;|\x{a0}])#|--`)
	separator  = regexp.MustCompile(`[,;|\t]`)

	isHeading       = regexp.MustCompile(`(?i)^(sep=|(table|view|object)s?([ _]?name)?)$`)
	isSchemaHeading = regexp.MustCompile(`(?i)^(table[ _]?)?schema([ _]?name)?$`)
)

// masked returns a text of the same length, with letters in place of all that is in brackets or quotes.
func masked(text string) string {
	return quotedPart.ReplaceAllStringFunc(text, func(part string) string { return strings.Repeat("x", len(part)) })
}

func hasBareSpace(name string) bool {
	for part := range strings.SplitSeq(masked(name), ".") {
		if strings.ContainsFunc(strings.TrimSpace(part), unicode.IsSpace) {
			return true
		}
	}
	return false
}

// splitCells returns what stands between commas, semicolons, bars or tabs, up to a comment.
func splitCells(line string) []string {
	mask := masked(line)
	if at := comment.FindStringIndex(mask); at != nil {
		mask = mask[:at[0]]
	}

	var cells []string
	start := 0
	for _, part := range separator.Split(mask, -1) {
		cell := unquoteCell(strings.TrimSpace(line[start : start+len(part)]))
		if cell != "" {
			cells = append(cells, cell)
		}
		start += len(part) + 1
	}
	return cells
}

// unquoteCell takes off the quotes that a spreadsheet puts around a whole cell.
func unquoteCell(cell string) string {
	if !strings.HasPrefix(cell, `"`) || quotedPart.FindString(cell) != cell {
		return cell
	}
	return strings.TrimSpace(strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`))
}

// readConsumers reads the file of --consumers, if a path is given.
func readConsumers(path string) ([]consumerLine, error) {
	if path == "" {
		return nil, nil
	}
	text, err := delimited.ReadText(path, ssis.MaxSize+1)
	if err != nil {
		return nil, fmt.Errorf("--consumers: %w; check the path", err)
	}
	if len(text) > ssis.MaxSize {
		return nil, fmt.Errorf("--consumers: %s is larger than the limit of 64 MiB", path)
	}

	var lines []consumerLine
	for i, line := range lineBreak.Split(text, -1) {
		cells := splitCells(line)
		if cells != nil {
			lines = append(lines, consumerLine{number: i + 1, cells: cells})
		}
	}
	return lines, nil
}

// consumerNames picks the tables out of the file's lines. A cell that may be a table counts as one, since a table that
// is missed could make a package unread.
func (s *survey) consumerNames(lines []consumerLine) ([]tsql.Name, error) {
	var names []tsql.Name
	tableColumn := 0
	for _, line := range lines {
		if names == nil && s.isHeadingLine(line) {
			if slices.ContainsFunc(line.cells, isSchemaHeading.MatchString) {
				return nil, fmt.Errorf("--consumers: %s:%d: the schema has a column of its own: "+
					"write schema.table in one", s.options.Consumers, line.number)
			}
			tableColumn = slices.IndexFunc(line.cells, isHeading.MatchString)
			continue
		}

		before := len(names)
		for i, cell := range line.cells {
			name := tsql.ParseName(cell)
			mayBeName := !hasBareSpace(cell) && (i == tableColumn || strings.Contains(cell, "."))
			if !name.IsZero() && (mayBeName || s.isKnownName(cell)) {
				names = append(names, name)
			}
		}

		first := line.cells[min(tableColumn, len(line.cells)-1)]
		missesFirst := hasBareSpace(first) && strings.Contains(first, ".") && !s.isKnownName(first)
		if len(names) == before || missesFirst {
			return nil, fmt.Errorf("--consumers: %s:%d: %s is no table of any package: "+
				"put a comma or a # before a note, and brackets around a name with a space, as in dbo.[Order Lines]",
				s.options.Consumers, line.number, delimited.Quote(first))
		}
	}

	if names == nil {
		return nil, fmt.Errorf("--consumers: %s names no table, so every package would be unread: "+
			"write one name a line, such as Sales.Orders", s.options.Consumers)
	}
	return names, nil
}

func (s *survey) isHeadingLine(line consumerLine) bool {
	mayBeTable := func(cell string) bool { return strings.Contains(cell, ".") || s.isKnownName(cell) }
	return slices.ContainsFunc(line.cells, isHeading.MatchString) && !slices.ContainsFunc(line.cells, mayBeTable)
}

func (s *survey) isKnownName(text string) bool {
	name := tsql.ParseName(text)
	return !name.IsZero() && (s.catalog.match(name, true) != nil || s.lineage.describes(name))
}
