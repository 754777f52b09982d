package data

import (
	"io"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

// ReconciledJSON writes whether and how two tables differ.
func ReconciledJSON(to io.Writer, r *reconcile.Result) error {
	// The empty fields hide the result's own long lists.
	head := struct {
		*reconcile.Result
		Samples    any `json:"samples,omitempty"`
		Partitions any `json:"partitions,omitempty"`
	}{Result: r}

	w := newJSONWriter(to)
	w.openObject(head, "")
	writeList(w, "partitions", r.Partitions, "  ")
	writeList(w, "samples", r.Samples, "  ")
	w.closeObject("")
	return w.finish()
}
