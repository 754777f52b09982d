package dbt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"time"

	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

// kind is a kind of artifact, as the address of its schema names it.
type kind string

const (
	manifestKind  kind = "manifest"
	resultsKind   kind = "run-results"
	freshnessKind kind = "sources"
)

// newestVersion holds the last version of each schema that is known here.
var newestVersion = map[kind]int{manifestKind: 12, resultsKind: 6, freshnessKind: 3}

// fusionManifest is the number that dbt's Fusion engine has given to a manifest of version 12.
const fusionManifest = 20

var schemaAddress = regexp.MustCompile(`/dbt/([a-z-]+)/v(\d+)\b`)

// errNoArtifact is the error of a file that does not say that dbt wrote it.
var errNoArtifact = errors.New("is not an artifact of dbt")

// metadata is what every artifact says of itself.
type metadata struct {
	Schema       string `json:"dbt_schema_version"`
	Release      string `json:"dbt_version"`
	Project      string `json:"project_name"`
	InvocationID string `json:"invocation_id"`
	GeneratedAt  stamp  `json:"generated_at"`
}

// stamp is a time as dbt writes it. One with no offset is in UTC.
type stamp struct{ time.Time }

var stampLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime,
}

func (s *stamp) UnmarshalJSON(value []byte) error {
	text, _ := strconv.Unquote(string(value)) // null has no text
	if text == "" {
		return nil
	}

	for _, layout := range stampLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			s.Time = at.UTC()
			return nil
		}
	}
	return fmt.Errorf("%.60q is not a time", text)
}

// kindOf reads a file as far as its metadata. It refuses a version that is not known, of a kind that is.
func kindOf(path string) (kind, error) {
	var about metadata
	err := withDecoder(path, func(decoder *jsontext.Decoder) error {
		err := readMetadata(decoder, &about)
		if _, isWrongValue := errors.AsType[*json.SemanticError](err); isWrongValue && about.Schema != "" {
			return fmt.Errorf("%s is not as dbt writes it: %w", path, err)
		}
		if err != nil {
			return fmt.Errorf("%s %w: it is not a JSON object with metadata, or it is cut off", path, errNoArtifact)
		}
		return nil
	})
	if err != nil {
		return "", err
	}

	parts := schemaAddress.FindStringSubmatch(about.Schema)
	if parts == nil {
		return "", fmt.Errorf("%s %w: its metadata has no dbt_schema_version that names one", path, errNoArtifact)
	}

	found := kind(parts[1])
	version, _ := strconv.Atoi(parts[2]) // too many digits give the largest number
	newest, isKnown := newestVersion[found]
	if isKnown && (version < 1 || version > newest) && (found != manifestKind || version != fusionManifest) {
		return "", fmt.Errorf("%s has the schema %s v%s, from dbt %.40q, and hatbus knows v1 to v%d: "+
			"look for a newer release of hatbus", path, found, parts[2], about.Release, newest)
	}
	return found, nil
}

func readMetadata(decoder *jsontext.Decoder, into *metadata) error {
	if decoder.PeekKind() != '{' {
		return errNoArtifact
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}

	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if key.String() == "metadata" {
			return json.UnmarshalDecode(decoder, into)
		}
		if err := decoder.SkipValue(); err != nil {
			return err
		}
	}
	return errNoArtifact
}

// decode reads a whole artifact, and keeps only the fields that into has. Most of a manifest is SQL and macros.
func decode(path string, into any) error {
	return withDecoder(path, func(decoder *jsontext.Decoder) error {
		err := json.UnmarshalDecode(decoder, into)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("%s is cut off: copy it again once dbt has ended", path)
		}
		if err != nil {
			return fmt.Errorf("%s is not as dbt writes it: %w", path, err)
		}

		if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
			return fmt.Errorf("%s goes on after its JSON has ended: keep each artifact in a file of its own", path)
		}
		return nil
	})
}

func withDecoder(path string, use func(*jsontext.Decoder) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	text, err := delimited.Decode(file)
	if err != nil {
		return fmt.Errorf("%s %w: %w", path, errNoArtifact, err)
	}

	// Python writes half a surrogate pair as it is, and one key twice if a mapping has both 1 and "1".
	return use(jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)))
}
