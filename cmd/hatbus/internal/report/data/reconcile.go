package data

import (
	"bufio"
	"io"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

// ReconciledJSON writes a comparison.
func ReconciledJSON(to io.Writer, r *reconcile.Result) error {
	w := &jsonWriter{Writer: bufio.NewWriter(to)}
	w.open(struct {
		*reconcile.Result
		Samples    any `json:"samples,omitempty"`
		Partitions any `json:"partitions,omitempty"`
	}{Result: r}, "")
	writeList(w, "partitions", r.Partitions, "  ")
	writeList(w, "samples", r.Samples, "  ")
	return w.end("\n}\n")
}
