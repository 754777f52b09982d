package terminal

import (
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/audit"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Audit shows the counts of the real runs, the periods to run again, and the trigger that would have spared that.
func Audit(to io.Writer, r *audit.Result) error {
	p := newPrinter(to)
	p.linef(report.Strong, "%s: %s", r.Scenario, report.CalendarText(r.Result))
	p.line(report.Faint, r.Rule)
	p.blank()

	verdict, tone := report.Verdict(r.Result)
	p.line(tone, verdict)
	p.blank()
	p.pipeline(r.Result)

	if len(r.Losses) > 0 {
		p.blank()
		p.losses(r)
		p.commands(r.Commands)
		p.blank()
		p.advice(r.Advice)
	}
	return p.flush()
}

func (p *printer) losses(r *audit.Result) {
	const shownPeriods = 50
	const shownObjects = 5

	p.line(report.Strong, report.LossesTitle(r)+":")
	for _, loss := range report.First(r.Losses, shownPeriods) {
		p.linef(report.Plain, "  %s %s", loss.Period, report.LossText(r, &loss))
		for _, object := range report.First(loss.Unread, shownObjects) {
			p.verbatim(report.Faint, "  never read: "+report.UnreadText(r, object))
		}
		if more := len(loss.Unread) - shownObjects; more > 0 {
			p.linef(report.Faint, "    and %s more; --format json lists them all", words.Number(more))
		}
	}

	if more := len(r.Losses) - shownPeriods; more > 0 {
		p.linef(report.Faint, "  and %s more; --format json lists them all", words.Count(more, "period"))
	}
}

func (p *printer) commands(commands []string) {
	if len(commands) == 0 {
		return
	}

	p.blank()
	p.line(report.Strong, "To run them again in Airflow:")
	for _, command := range commands {
		p.verbatim(report.Plain, command)
	}
}

func (p *printer) advice(advice *audit.Advice) {
	p.line(report.Strong, report.AdviceTitle+":")
	if text := report.FailuresText(advice); text != "" {
		p.line(report.Plain, "  "+text)
	}

	if trigger := advice.Trigger; trigger != nil {
		p.line(report.Plain, "  "+report.AdviceText(advice))
		p.verbatim(report.Strong, report.TriggerFlagFor(trigger.For, trigger.Flag))
	}
}
