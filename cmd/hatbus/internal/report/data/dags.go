package data

import (
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
)

type dagJSON struct {
	ID       string `json:"dag_id"`
	Schedule string `json:"schedule"`
	Paused   bool   `json:"paused"`
	Runs     int    `json:"runs"`
}

// DAGsJSON lists those of an Airflow database.
func DAGsJSON(to io.Writer, dags []airflow.Summary) error {
	listed := make([]dagJSON, len(dags))
	for i, dag := range dags {
		listed[i] = dagJSON(dag)
	}
	return JSON(to, map[string][]dagJSON{"dags": listed})
}
