package plan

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
