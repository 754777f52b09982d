package manual

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// parse reads a page in which ”' stands for a fence.
func parse(t *testing.T, text string) *Page {
	t.Helper()
	page, err := Parse(strings.ReplaceAll(text, "'''", fence))
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Step{}), cmpopts.EquateEmpty())
	if diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

const example = `# Title
'''yaml file=a.yaml
seed: 1
'''
'''sh
# a comment
one \
  two
'''
'''console
$ quiet
$ loud
first
[exit status 2]
'''
`

func TestParseFindsEveryStep(t *testing.T) {
	wantEqual(t, parse(t, example).Steps, []*Step{
		{Line: 3, File: "a.yaml", Content: "seed: 1\n"},
		{Line: 7, Command: "one \\\n  two"},
		{Line: 11, Command: "quiet", Compared: true},
		{Line: 12, Command: "loud", Compared: true, Shown: []string{"first"}, Status: 2},
	})
}

func TestParseRefusesBlocksThatCouldHideACommand(t *testing.T) {
	for _, text := range []string{
		"```\nls\n```",
		"```bash\nls\n```",
		"~~~sh\nls\n~~~",
		"- item\n  ```sh\n  ls\n  ```",
		"text\n\n    ls",
		"```console\nls\n```",
		"```sh\nls",
	} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestShows(t *testing.T) {
	const output = "one\ntook 5s  \nthree\n"
	for shown, want := range map[string]bool{
		"one,took 5s,three": true,
		"one,took …,three":  true,
		"…":                 true,
		"…,one,…,three,…":   true,
		"one,took 5s":       false,
		"took 5s,three":     false,
		"one,three":         false,
		"one…,three":        false,
		"…,three,…,one,…":   false,
		"…,t.ree":           false,
	} {
		step := Step{Shown: strings.Split(shown, ",")}
		if step.Shows(output) != want {
			t.Errorf("%q: want %v", shown, want)
		}
	}
}

func TestUpdateKeepsTheGaps(t *testing.T) {
	const output = "a note\n3 days are late\ntook 5s\nthe table\ndigest 12\n"
	for shown, want := range map[string]string{
		"old":                          "a note,3 days are late,took 5s,the table,digest 12",
		"…,2 days are late,took …,…":   "…,3 days are late,took …,…",
		"one note,…,a table,digest …":  "a note,…,the table,digest …",
		"…,digest 11,…,what is gone,…": "…,digest 12,…",
	} {
		step := Step{Shown: strings.Split(shown, ",")}
		step.Update(output)
		wantEqual(t, strings.Join(step.Shown, ","), want)
	}
}

func TestStringChangesOnlyTheOutput(t *testing.T) {
	page := parse(t, example)
	page.Steps[2].Update("new\n")
	page.Steps[3].Update("second\n")

	want := strings.NewReplacer("'''", fence, "$ quiet\n", "$ quiet\nnew\n", "first", "second").Replace(example)
	wantEqual(t, page.String(), want)
}

func TestBrokenLinks(t *testing.T) {
	files := fstest.MapFS{"docs/b.md": {Data: []byte("# The `log` method, again\n```sh\n# comment\n```\n")}}
	page := parse(t, `[1](../b.md) [2](../b.md#the-log-method-again) [3](https://example.com) [4][known]
[5](b.md) [6](../b.md#comment) [7][unknown]

[known]: https://example.com`)

	wantEqual(t, page.BrokenLinks(files, "docs/guides/a.md"), []string{"b.md", "../b.md#comment", "[unknown]"})
}

func TestLongLines(t *testing.T) {
	full := strings.Repeat("ç", Width)
	lines := []string{full, full + ".", "| " + full, "'''console", "$ a " + full, full + ".", "'''"}
	wantEqual(t, parse(t, strings.Join(lines, "\n")).LongLines(), []int{2, 5})
}
