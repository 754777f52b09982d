// Package livetest has only tests. They let a real Airflow run a shop's pipelines for twelve days, and then judge what
// "hatbus audit" and "hatbus import airflow" make of its metadata database.
//
// The tasks in testdata/dags read real files and write real files, and those files say which days are incomplete. The
// test plays the outside world and the operator: it lands files, pauses a DAG, and clears, backfills or triggers a run.
//
// Airflow runs on a clock that the test can move forward. Whenever the database shows that Airflow has nothing to do,
// the test moves the clock to the next tick, look, retry or arrival. So the days pass in about a minute, the database
// has the times that it would have had after real days, and a slow machine changes no outcome.
//
// Airflow 3 runs on PostgreSQL and Airflow 2 on SQLite. With -all, each runs on both. With -update, the tests also save
// what ran as the recordings that testtool.AirflowRecordings returns.
package livetest
