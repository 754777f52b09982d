package plan

import "github.com/hatbus/hatbus/internal/pipeline/calendar"

// Like names the scheduler whose rules apply where schedulers differ.
type Like string

// The values of Like.
const (
	Hatbus  Like = "hatbus"
	Airflow Like = "airflow"
	Dagster Like = "dagster"
	Prefect Like = "prefect"
	Cron    Like = "cron"
)

// Likes lists the values of Like. The first is the default.
var Likes = []Like{Hatbus, Airflow, Dagster, Prefect, Cron}

// GiveUpAfter returns how long a poll really waits. Airflow notices a time-out only at a look that has found nothing.
func (p *Plan) GiveUpAfter(timeout, poll calendar.Span) calendar.Span {
	if p.Like != Airflow || poll == 0 {
		return timeout
	}
	return (timeout + poll - 1) / poll * poll
}
