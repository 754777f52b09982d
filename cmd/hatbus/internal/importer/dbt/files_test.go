package dbt_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer/dbt"
)

// copyTarget copies the example's target folder, with a change to the text of each artifact.
func copyTarget(t *testing.T, change func(name string, text []byte) []byte) string {
	t.Helper()
	folder := t.TempDir()
	for _, name := range []string{"manifest.json", "run_results.json", "sources.json"} {
		write(t, filepath.Join(folder, name), change(name, must(os.ReadFile(filepath.Join(example, "target", name)))))
	}
	return folder
}

func TestArtifactsAsTheyAreSaved(t *testing.T) {
	forms := map[string]func([]byte) []byte{
		"with a byte order mark": func(text []byte) []byte { return append([]byte("\ufeff"), text...) },
		"in UTF-16": func(text []byte) []byte {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text))
		},
		"sorted and indented, with CRLF": func(text []byte) []byte {
			var content any
			if err := json.Unmarshal(text, &content); err != nil {
				t.Fatal(err)
			}
			return bytes.ReplaceAll(must(json.MarshalIndent(content, "", " ")), []byte("\n"), []byte("\r\n"))
		},
		"gzipped": func(text []byte) []byte {
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			must(writer.Write(text))
			must(0, writer.Close())
			return packed.Bytes()
		},
		"in older schemas": func(text []byte) []byte {
			return []byte(strings.NewReplacer("/v12.json", "/v7.json", "/v6.json", "/v4.json").Replace(string(text)))
		},
	}

	want := importOf(t, example).Draft.Text("shop.yaml")
	for name, form := range forms {
		target := copyTarget(t, func(_ string, text []byte) []byte { return form(text) })
		if got := importOf(t, target).Draft.Text("shop.yaml"); got != want {
			t.Errorf("%s, the file is\n%s", name, got)
		}
	}
}

func TestBadArtifactsAreNamed(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(old), []byte(with)) }
	}
	half := func(text []byte) []byte { return text[:len(text)/2] }

	cases := []struct {
		file   string
		change func([]byte) []byte
		want   string
	}{
		{file: "manifest.json", change: replace("/v12.json", "/v13.json"), want: "schema manifest v13"},
		{file: "manifest.json", change: replace("/manifest/", "/catalog/"), want: "catalog artifact"},
		{file: "manifest.json", change: replace("dbt_schema_version", "version"), want: "not an artifact"},
		{file: "manifest.json", change: half, want: "cut off"},
		{file: "manifest.json", change: replace(`["seed.shop.customers"]`, `["model.shop.countries"]`), want: "itself"},
		{file: "run_results.json", change: replace("/v6.json", "/v7.json"), want: "schema run-results v7"},
		{file: "run_results.json", change: replace(".shop.", ".other."), want: "another project"},
		{file: "run_results.json", change: replace(`"pass"`, `"fine"`), want: `status "fine"`},
		{file: "run_results.json", change: replace(`"results"`, `"items"`), want: "no results"},
		{file: "run_results.json", change: half, want: "cut off"},
		{file: "run_results.json", change: func([]byte) []byte { return nil }, want: "not an artifact"},
		{file: "run_results.json", change: func(text []byte) []byte { return append(text, text...) }, want: "goes on"},
		{file: "run_results.json", change: replace(`"generated_at": "`, `"generated_at": "at `), want: "not a time"},
		{file: "sources.json", change: half, want: "cut off"},
	}

	for _, c := range cases {
		target := copyTarget(t, func(name string, text []byte) []byte {
			if name == c.file {
				return c.change(text)
			}
			return text
		})

		_, err := tryImport(t, dbt.Options{}, target)
		if err == nil || !strings.Contains(err.Error(), c.file) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s and %q", err, c.file, c.want)
		}
	}
}
