package compat

// Each check fails for a change that breaks a program, and passes for one that does not.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// library is two packages of a module, with a line of dashes between them. The second imports the first.
const library = `package inner // internal/inner
type Time int64
func (Time) Unix() int64 { return 0 }
type Check struct{ Passed bool "json:\"passed\"" }
type Plan struct{ Seed int }
type Source interface{ Close() }
---
package public // public
import inner "MODULE/internal/inner"
type Time = inner.Time
type Kind uint8
const ( Start Kind = iota; End )
type base struct{ Seed int64 }
type Result struct { base; At Time; Checks []inner.Check }
func (r *Result) Count(names ...string) int { return 0 }
type Key struct{ ID int }
type Trigger interface{ Fire(at Time) }
func Run(kind Kind) (*Result, error) { return nil, nil }
func Wire(*inner.Plan) inner.Source { return nil }
`

type importMap map[string]*types.Package

func (m importMap) Import(path string) (*types.Package, error) { return m[path], nil }

// compile returns the last package of a library.
func compile(t *testing.T, source string) []*types.Package {
	t.Helper()
	files := token.NewFileSet()
	known := importMap{}
	var last *types.Package
	for text := range strings.SplitSeq(strings.ReplaceAll(source, "MODULE", Module), "---\n") {
		file, err := parser.ParseFile(files, "", text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}

		path := Module + "/" + strings.TrimSpace(file.Comments[0].Text())
		last, err = (&types.Config{Importer: known}).Check(path, files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		known[path] = last
	}
	return []*types.Package{last}
}

// wantBroken demands that a promise with this text is broken or, if the text is empty, that none is.
func wantBroken(t *testing.T, promises, facts []string, want string) {
	t.Helper()
	got := strings.Join(Broken(promises, facts), "\n")
	if (want == "") != (got == "") || !strings.Contains(got, want) {
		t.Errorf("want %q among the broken promises, and got:\n%s", want, got)
	}
}

func TestGoNames(t *testing.T) {
	promises := GoNames(compile(t, library), nil)
	for _, c := range []struct {
		name string
		// edit holds pairs of old and new text.
		edit   []string
		broken string
	}{
		{name: "a package moves", edit: []string{"internal/inner", "internal/deep/other"}},
		{name: "an internal type is renamed", edit: []string{"type Check ", "type Test ", "inner.Check", "inner.Test"}},
		{
			name: "a type becomes an alias",
			edit: []string{"type Kind uint8", "type Kind = inner.Sort", "type Plan", "type Sort uint8; type Plan"},
		},
		{name: "a function becomes a variable", edit: []string{"func Run(", "var Run = func("}},
		{name: "a parameter is renamed", edit: []string{"kind Kind", "sort Kind"}},
		{name: "things are added", edit: []string{"At Time;", "At Time; More int;", "; End )", "; End; Later )"}},
		{
			name: "only the wiring changes",
			edit: []string{"Seed int }", "Other string }", "Close() }", "Close(); Open() }"},
		},

		{name: "a function goes", edit: []string{"func Run", "func run"}, broken: "public.Run"},
		{name: "a signature changes", edit: []string{"kind Kind", "kind Kind, more int"}, broken: "public.Run"},
		{name: "a method changes", edit: []string{"...string", "[]string"}, broken: "method Count"},
		{name: "a constant changes", edit: []string{"; End )", "; Middle; End )"}, broken: "public.End value: 1"},
		{
			name:   "an interface grows",
			edit:   []string{"Fire(at Time)", "Fire(at Time); Save()"},
			broken: "Trigger: interface",
		},
		{name: "a promoted field changes", edit: []string{"Seed int64", "Seed int32"}, broken: "field Seed: int64"},
		{
			name:   "a field moves inward",
			edit:   []string{"At Time;", "", "Seed int64", "Seed int64; At Time"},
			broken: "At literal",
		},
		{name: "a field of an internal type goes", edit: []string{"Passed bool", "Held bool"}, broken: "field Passed"},
		{name: "a JSON name changes", edit: []string{"passed", "held"}, broken: "json: passed"},
		{name: "a method behind an alias goes", edit: []string{"Unix()", "Seconds()"}, broken: "method Unix"},
		{name: "a method of an internal interface goes", edit: []string{"Close()", "Stop()"}, broken: "method Close"},
		{
			name:   "a receiver becomes a pointer",
			edit:   []string{"(Time) Unix", "(*Time) Unix"},
			broken: "receiver: value",
		},
		{
			name:   "a struct stops being comparable",
			edit:   []string{"ID int", "ID int; parts []int"},
			broken: "operators: ==",
		},
		{
			name:   "one type becomes two",
			edit:   []string{"At Time;", "At Stamp;", "type Key", "type Stamp int64; type Key"},
			broken: "field At",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			changed := strings.NewReplacer(c.edit...).Replace(library)
			if changed == library {
				t.Fatal("the edit changes nothing")
			}
			wantBroken(t, promises, GoNames(compile(t, changed), promises), c.broken)
		})
	}
}

func TestCommands(t *testing.T) {
	describe := func(name string, define func(*pflag.FlagSet)) []string {
		return Commands(func() *cobra.Command {
			root := &cobra.Command{Use: "hatbus"}
			root.AddCommand(&cobra.Command{Use: name})
			define(root.Commands()[0].Flags())
			return root
		})
	}
	text := func(f *pflag.FlagSet) { f.StringP("table", "t", "", "") }
	promises := describe("run", text)

	wantBroken(t, promises, describe("play", text), "hatbus run: is a command")
	for broken, define := range map[string]func(*pflag.FlagSet){
		"":              func(f *pflag.FlagSet) { f.StringArrayP("table", "t", nil, "") },
		"--table":       func(f *pflag.FlagSet) { f.StringP("relation", "t", "", "") },
		"is also -t":    func(f *pflag.FlagSet) { f.String("table", "", "") },
		"accepts text":  func(f *pflag.FlagSet) { f.IntP("table", "t", 0, "") },
		"takes a value": func(f *pflag.FlagSet) { f.BoolP("table", "t", false, "") },
		"keeps commas":  func(f *pflag.FlagSet) { f.StringSliceP("table", "t", nil, "") },
	} {
		wantBroken(t, promises, describe("run", define), broken)
	}
}

func TestJSON(t *testing.T) {
	describe := func(list func(string, []byte) ([]string, error), document string) []string {
		facts, err := list("run", []byte(document))
		if err != nil {
			t.Fatal(err)
		}
		return facts
	}

	const released = `{"runs": [{"seed": 1, "ended": null}]}`
	for broken, document := range map[string]string{
		"":                       `{"more": true, "runs": [{"seed": 2, "ended": "today"}]}`,
		".runs[].seed: number":   `{"runs": [{"seed": "1", "ended": null}]}`,
		".runs[].ended: present": `{"runs": [{"seed": 1}]}`,
		".runs: list":            `{"runs": null}`,
	} {
		wantBroken(t, describe(JSONFields, released), describe(JSONFields, document), broken)
	}

	const otherSeed = `{"runs": [{"seed": 2, "ended": null}]}`
	wantBroken(t, describe(JSONValues, released), describe(JSONValues, otherSeed), ".runs[0].seed: 1")
}
