package manual

import (
	"fmt"
	"slices"
	"strings"
)

// Page is one Markdown file.
type Page struct {
	// Steps are what a reader of the page does, in order.
	Steps []*Step

	lines []string
	// prose holds the numbers of the lines that lie outside of fenced blocks.
	prose []int
}

// Step is a command to run, or a file to save.
type Step struct {
	// Line is the number of the step's first line, from 1.
	Line int

	// Command is the text for the shell. It is empty if the step is a file.
	Command string
	// Compared says that the page shows what the command prints, as it does in a console block.
	Compared bool
	// Shown is that output, and Status is the command's exit status.
	Shown  []string
	Status int

	// File is the name under which Content is saved.
	File    string
	Content string

	// outputStart and outputEnd are the indexes of the page's lines between which the output and the status stand.
	outputStart int
	outputEnd   int
}

const (
	fence      = "```"
	prompt     = "$ "
	statusLine = "[exit status %d]"
)

// dataLanguages are those of the blocks that hold no commands.
var dataLanguages = []string{"csv", "json", "mermaid", "sql", "text", "yaml"}

// Parse reads a page. It refuses a block of an unknown kind, since that could hide a command from the tests.
func Parse(text string) (*Page, error) {
	page := &Page{lines: strings.Split(text, "\n")}
	for index := 0; index < len(page.lines); index++ {
		line := page.lines[index]
		if page.startsIndentedBlock(index) {
			return nil, fmt.Errorf("line %d: a block must start with %s in the first column", index+1, fence)
		}
		if !strings.HasPrefix(line, fence) {
			page.prose = append(page.prose, index+1)
			continue
		}

		start := index + 1
		length := slices.Index(page.lines[start:], fence)
		if length < 0 {
			return nil, fmt.Errorf("line %d: the block has no end", index+1)
		}
		if err := page.addBlock(strings.TrimPrefix(line, fence), start, start+length); err != nil {
			return nil, fmt.Errorf("line %d: %w", index+1, err)
		}
		index = start + length
	}
	return page, nil
}

// startsIndentedBlock reports whether a line opens a block in one of the other ways that Markdown has.
func (p *Page) startsIndentedBlock(index int) bool {
	line := p.lines[index]
	if strings.HasPrefix(line, "~~~") || strings.Index(line, fence) > 0 {
		return true
	}

	indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	return indented && index > 0 && p.lines[index-1] == ""
}

// addBlock adds the steps of the block that lies between two indexes. Info is what follows its opening fence.
func (p *Page) addBlock(info string, start, end int) error {
	language, file, isFile := strings.Cut(info, " file=")
	switch {
	case language == "sh":
		p.addScript(start, end)
	case language == "console":
		return p.addSession(start, end)
	case !slices.Contains(dataLanguages, language):
		return fmt.Errorf("the block's language is %q: give sh, console or one of %v", language, dataLanguages)
	case isFile:
		content := strings.Join(p.lines[start:end], "\n") + "\n"
		p.Steps = append(p.Steps, &Step{Line: start + 1, File: file, Content: content})
	}
	return nil
}

// addScript adds the commands of an sh block.
func (p *Page) addScript(start, end int) {
	for start < end {
		next := p.commandEnd(start, end)
		command := strings.Join(p.lines[start:next], "\n")
		if command != "" && !strings.HasPrefix(command, "#") {
			p.Steps = append(p.Steps, &Step{Line: start + 1, Command: command})
		}
		start = next
	}
}

// addSession adds the commands of a console block, each with its output.
func (p *Page) addSession(start, end int) error {
	if !strings.HasPrefix(p.lines[start], prompt) {
		return fmt.Errorf("a console block must start with %q", prompt)
	}

	for start < end {
		step := &Step{Line: start + 1, Compared: true, outputStart: p.commandEnd(start, end)}
		step.Command = strings.TrimPrefix(strings.Join(p.lines[start:step.outputStart], "\n"), prompt)

		step.outputEnd = step.outputStart
		for step.outputEnd < end && !strings.HasPrefix(p.lines[step.outputEnd], prompt) {
			step.outputEnd++
		}
		step.Shown = slices.Clone(p.lines[step.outputStart:step.outputEnd])
		step.cutStatus()

		p.Steps = append(p.Steps, step)
		start = step.outputEnd
	}
	return nil
}

// commandEnd returns the index of the line after the command that begins at start.
func (p *Page) commandEnd(start, end int) int {
	last := start
	for last+1 < end && strings.HasSuffix(p.lines[last], `\`) {
		last++
	}
	return last + 1
}

// cutStatus moves a last line that gives the exit status from Shown to Status.
func (s *Step) cutStatus() {
	if len(s.Shown) == 0 {
		return
	}

	last := len(s.Shown) - 1
	if _, err := fmt.Sscanf(s.Shown[last], statusLine, &s.Status); err == nil {
		s.Shown = s.Shown[:last]
	}
}

// String returns the page's text, with the output that its steps hold.
func (p *Page) String() string {
	lines := slices.Clone(p.lines)
	for _, step := range slices.Backward(p.Steps) {
		if !step.Compared {
			continue
		}

		output := slices.Clone(step.Shown)
		if step.Status != 0 {
			output = append(output, fmt.Sprintf(statusLine, step.Status))
		}
		lines = slices.Replace(lines, step.outputStart, step.outputEnd, output...)
	}
	return strings.Join(lines, "\n")
}
