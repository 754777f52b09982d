// Package airflowtest has only tests. They run pipelines on a real Airflow scheduler, and expect the same runs and
// tasks as a simulation gives under "like: airflow".
//
// Each pipeline is written twice: as a DAG in testdata/dags, and as a scenario. No test says what either should do.
//
// Most pipelines run on a virtual clock, so that a slow machine changes nothing. Each of their tasks waits for a file,
// its gate, that says how it is to end. The test waits until the scheduler has nothing left to do, moves the clock to
// the next arrival or end of a task, and sends the asset event or writes the gate. So the test decides only what the
// outside world would: when data lands, how long a task takes, and when a sensor's time is up. Airflow decides which
// run and which task starts, and what follows from a failure or a skip.
package airflowtest
