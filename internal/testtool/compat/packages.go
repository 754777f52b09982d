package compat

import (
	"bytes"
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Module is the path of the module whose names are promised.
const Module = "github.com/hatbus/hatbus"

// listedPackage is what "go list" says of a package.
type listedPackage struct {
	ImportPath string
	Name       string
	Dir        string
	GoFiles    []string
	// Export is the file in which the compiler has described the package.
	Export string
}

// PublicPackages returns the module's packages that another module can import, as the compiler sees them.
func PublicPackages(tb testing.TB) []*types.Package {
	tb.Helper()
	exports := map[string]string{}
	var paths []string
	for _, listed := range listPackages(tb) {
		exports[listed.ImportPath] = listed.Export
		if listed.Name != "main" && !isInternal(listed.ImportPath) {
			paths = append(paths, listed.ImportPath)
		}

		// Go keeps a test's result until a file that it looked at changes, and does not see what "go list" reads.
		for _, file := range listed.GoFiles {
			if _, err := os.Stat(filepath.Join(listed.Dir, file)); err != nil {
				tb.Fatal(err)
			}
		}
	}

	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
	var packages []*types.Package
	for _, path := range paths {
		loaded, err := compiled.Import(path)
		if err != nil {
			tb.Fatal(err)
		}
		packages = append(packages, loaded)
	}
	return packages
}

func listPackages(tb testing.TB) []listedPackage {
	tb.Helper()
	var complaints bytes.Buffer
	const fields = "ImportPath,Name,Dir,GoFiles,Export"
	list := exec.CommandContext(tb.Context(), "go", "list", "-export", "-json="+fields, Module+"/...")
	list.Stderr = &complaints
	output, err := list.Output()
	if err != nil {
		tb.Fatalf("go list: %v\n%s", err, &complaints)
	}

	var all []listedPackage
	decoder := json.NewDecoder(bytes.NewReader(output))
	for decoder.More() {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			tb.Fatal(err)
		}
		if listed.Export != "" {
			all = append(all, listed)
		}
	}
	return all
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }
