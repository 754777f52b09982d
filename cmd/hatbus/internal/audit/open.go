package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// open reads the record of runs, and tells its kind from its content.
func (a *audit) open(ctx context.Context) (record, error) {
	if airflow.IsDatabase(a.Runs) {
		return a.readDatabase(ctx)
	}

	source := a.Stdin
	if a.Runs != "-" {
		file, err := os.Open(a.Runs)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("--runs: %w; %s", err, suggest.File(a.Runs))
		}
		if err != nil {
			return nil, fmt.Errorf("--runs: %w", err)
		}
		defer file.Close()
		source = file
	}

	text, err := delimited.Open(source, a.Name)
	if err != nil {
		return nil, err
	}
	if a.Task != "" {
		return nil, fmt.Errorf("--task needs Airflow's database, since %s does not say when each task started: "+
			"give the database as --runs, or a table with that task's times", a.Name)
	}
	if isJSON(text.Head()) {
		return a.readListRuns(text)
	}
	return a.readTable(text)
}

// onlyDAG returns the DAG of --dag or, if that is not given, the only one.
func (a *audit) onlyDAG(ids []string) (string, error) {
	switch {
	case a.DAG != "":
		return a.DAG, nil
	case len(ids) == 1:
		return ids[0], nil
	case len(ids) == 0:
		return "", fmt.Errorf("%s has no runs", a.Name)
	}
	return "", fmt.Errorf("%s has runs of several DAGs, so give --dag: %s", a.Name, suggest.Hint("", ids))
}
