// Package airflow reads Airflow's metadata database, on SQLite or PostgreSQL, as Airflow 2.3 and later write it. It
// knows nothing of scenarios.
//
// [Open] takes one snapshot, and nothing is ever written. The package goes by the tables and columns that it finds, and
// uses Airflow 3's words for all versions: a dataset is an asset, and an execution date is a logical date.
//
//	db, err := airflow.Open(ctx, "airflow.db")
//	dag, err := db.DAG(ctx, "orders")
//	runs, err := db.Runs(ctx, "orders")
//	err = db.Attempts(ctx, "orders", "", func(attempt airflow.Attempt) { … })
//	err = db.Close()
//
// The error of Close matters, since it says whether the snapshot held. All times are in UTC, and one that is not
// recorded is zero.
package airflow
