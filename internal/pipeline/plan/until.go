package plan

import (
	"errors"
	"fmt"

	"github.com/hatbus/hatbus/internal/text/suggest"
)

// Until is what a readiness trigger or a sensor waits for: a sign, or one of three counts.
// The zero value is the manifest.
type Until struct {
	Sign   Sign  `yaml:"-"`
	Rows   int64 `yaml:"rows,omitempty" range:"1.." doc:"Rows, summed over the sources."`
	Bytes  int64 `yaml:"bytes,omitempty" range:"1.." doc:"Bytes, summed over the sources."`
	Chunks int64 `yaml:"chunks,omitempty" range:"1.." doc:"Chunks, summed over the sources."`
}

// Sign is how a source shows that a period is complete.
type Sign string

// The values of Sign.
const (
	Manifest  Sign = "manifest"
	Marker    Sign = "marker"
	Watermark Sign = "watermark"
)

// UnmarshalText reads the short form.
func (u *Until) UnmarshalText(text []byte) error {
	*u = Until{Sign: Sign(text)}
	switch u.Sign {
	case Manifest, Marker, Watermark:
		return nil
	case "rows", "bytes", "chunks":
		return errors.New("give the count too, as in {" + string(text) + ": 200}")
	}

	known := []string{"manifest", "marker", "watermark", "{rows: N}", "{bytes: N}", "{chunks: N}"}
	return fmt.Errorf("%q is nothing to wait for: %s", text, suggest.Hint(string(text), known))
}

// MarshalYAML writes the form that was read.
func (u Until) MarshalYAML() (any, error) {
	if u.Sign != "" {
		return u.Sign, nil
	}
	type long Until
	return long(u), nil
}

// IsManifest reports whether u needs to know how many chunks a period has.
func (u Until) IsManifest() bool { return u == Until{} || u.Sign == Manifest }

// IsCount reports whether u is counts, and no sign.
func (u Until) IsCount() bool { return u.Sign == "" && !u.IsManifest() }

// Progress is what is known of a period: at one source or, for counts, summed over several.
type Progress struct {
	Chunks      int
	Rows, Bytes int64
	// Declared is how many chunks the source says that the period has, or 0.
	Declared int
	Marker   bool
	// Passed is set once the source has shown something of a later period.
	Passed bool
}

// IsMet reports whether a period is ready. sourceDeclares is Source.Declares, and matters only to a manifest.
func (u Until) IsMet(have Progress, sourceDeclares bool) bool {
	switch {
	case u.Sign == Watermark:
		return have.Passed
	case u.Sign == Marker:
		return have.Marker
	case u.IsCount():
		return have.Rows >= u.Rows && have.Bytes >= u.Bytes && int64(have.Chunks) >= u.Chunks
	case have.Declared > 0:
		return have.Chunks >= have.Declared
	}

	// If the source declares totals, a marker that outran every chunk proves nothing.
	return have.Marker && (have.Chunks > 0 || !sourceDeclares)
}
