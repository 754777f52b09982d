"""A shop's pipelines, for Airflow 2 and 3. Each reads inbox/SOURCE/dt=DAY/, and writes outputs/SOURCE/DAY.csv."""

import os
from datetime import timedelta
from pathlib import Path

import airflow
import pendulum
from airflow.timetables.interval import CronDataIntervalTimetable

AIRFLOW_2 = airflow.__version__.startswith("2.")
if AIRFLOW_2:
    from airflow import DAG
    from airflow.datasets import Dataset as Asset
    from airflow.decorators import task
    from airflow.sensors.filesystem import FileSensor
    from airflow.utils.task_group import TaskGroup
else:
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG, Asset, TaskGroup, task

HOME = Path(os.environ["AIRFLOW_HOME"])
BERLIN = "Europe/Berlin"


def march(day):
    return pendulum.datetime(2026, 3, day, tz=BERLIN)


def first_tick(day):
    """Returns the start_date of a daily DAG that first runs on a day. Airflow 2 waits for a whole interval."""
    return march(day - 1 if AIRFLOW_2 else day)


def date_of(instant):
    return pendulum.instance(instant).in_timezone(BERLIN).date()


def yesterday(run):
    """Returns the day before a run's tick. A manual run in Airflow 3 has no interval."""
    return date_of(run.data_interval_end or run.run_after).subtract(days=1).isoformat()


def work(minutes):
    """Takes some time on the test's clock, and none on the real one."""
    with open(os.environ["CLOCK_FILE"], "ab") as clock:
        clock.write(bytes(60 * minutes))


def rows_of(source, day):
    parts = (HOME / "inbox" / source / f"dt={day}").glob("part-*")
    return "".join(part.read_text() for part in sorted(parts))


def load_day(source, day):
    rows = rows_of(source, day)
    work(minutes=4 + 3 * rows.count("\n"))

    output = HOME / "outputs" / source / f"{day}.csv"
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(rows)


with DAG(
    "sales",
    schedule="30 2 * * *",
    start_date=first_tick(24),
    catchup=True,
    max_active_runs=1,
    user_defined_macros={"yesterday": yesterday},
):
    wait = FileSensor(
        task_id="wait",
        filepath="sales/dt={{ yesterday(dag_run) }}/_SUCCESS",
        mode="reschedule",
        poke_interval=3600,
        timeout=5400,
    )

    @task(pool="warehouse", retries=1, retry_delay=timedelta(minutes=30))
    def check(fault, dag_run=None):
        work(minutes=2)
        if fault in rows_of("sales", yesterday(dag_run)):
            raise ValueError(f"a file is {fault}")

    @task(pool="warehouse", retries=2, retry_delay=timedelta(minutes=30))
    def load(dag_run=None):
        if (HOME / "warehouse-is-down").exists():
            work(minutes=1)
            raise ConnectionError("the warehouse is down")
        load_day("sales", yesterday(dag_run))

    # The list is fixed, since a backfill in Airflow 2.11 deadlocks on one that another task returns.
    with TaskGroup("inspect") as inspect:
        check.expand(fault=["truncated", "garbled"])
    wait >> inspect >> load()


with DAG("ledger", schedule=CronDataIntervalTimetable("0 6 * * 1-5", BERLIN), start_date=march(23), catchup=False):

    @task(task_id="load")
    def load_interval(dag_run=None):
        day = date_of(dag_run.data_interval_start)
        while day < date_of(dag_run.data_interval_end):
            load_day("ledger", day.isoformat())
            day = day.add(days=1)

    load_interval()


REFUNDS = Asset("shop://refunds/daily")

with DAG("announce_refunds", schedule="0 8 * * *", start_date=first_tick(30), catchup=True):

    @task(outlets=[REFUNDS])
    def announce(dag_run=None, outlet_events=None):
        outlet_events[REFUNDS].extra = {"period": yesterday(dag_run)}

    announce()


with DAG("refunds", schedule=[REFUNDS], start_date=march(23), max_active_runs=1):

    @task
    def list_days(**context):
        taken = context["triggering_dataset_events" if AIRFLOW_2 else "triggering_asset_events"]
        return [event.extra["period"] for events in taken.values() for event in events]

    @task(task_id="load")
    def load_refunds(day):
        load_day("refunds", day)

    load_refunds.expand(day=list_days())
