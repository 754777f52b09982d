package report

import (
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/reconcile"
)

// ReconciledHTML draws a comparison.
func ReconciledHTML(to io.Writer, r *reconcile.Result) error {
	page := web.Page{Command: "hatbus reconcile", Subject: r.Left.Name + " against " + r.Right.Name, Verdict: toned(reconciledVerdict(r))}
	return page.Write(to)
}
