package audit_test

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func importDir(t *testing.T, dir string) *build.Package {
	t.Helper()
	found, err := build.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestTheAuditImportsNoLogicThatItJudges(t *testing.T) {
	allowed := []string{
		"bus/event",                         // the events
		"scenarios/internal/estate/payload", // what they carry
		"internal/pipeline/plan",            // the scenario's promises and prices
		"internal/pipeline/calendar",        // its nights
		"internal/migration/rehearsal",      // the verdict
		"internal/text/words",               // the wording of the verdict
	}

	for _, path := range importDir(t, ".").Imports {
		own, isOurs := strings.CutPrefix(path, "github.com/hatbus/hatbus/")
		if isOurs && !slices.Contains(allowed, own) {
			t.Errorf("the audit imports %s, and may import only %q", own, allowed)
		}
	}
}

func TestThePayloadsHaveNoLogicToShare(t *testing.T) {
	payload := importDir(t, "../payload")
	for _, name := range payload.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(payload.Dir, name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}

		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				t.Errorf("payload/%s declares %s: give the estate and the audit one each", name, function.Name)
			}
		}
	}
}
