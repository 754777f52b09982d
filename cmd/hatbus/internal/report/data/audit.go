package data

import (
	"encoding/json"
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/audit"
)

// AuditJSON writes the result of the real runs as RunJSON does, and then what the audit adds to it.
func AuditJSON(to io.Writer, r *audit.Result) error {
	if err := checkJSON(r.Result); err != nil {
		return err
	}

	rerun := make([]string, len(r.Losses))
	for i := range r.Losses {
		rerun[i] = r.Losses[i].Period
	}
	var advice *audit.Trigger
	if r.Advice != nil {
		advice = r.Advice.Trigger
	}

	const indent = "  "
	w := newJSONWriter(to)
	openResult(w, r.Result, "")
	writeList(w, "taken", r.Taken, indent)
	writeList(w, "rerun", rerun, indent)
	writeList(w, "losses", r.Losses, indent)
	writeList(w, "commands", r.Commands, indent)
	w.text(",\n" + indent + `"advice": `)
	w.encoded(json.Marshal(advice))
	w.closeObject("")
	return w.finish()
}
