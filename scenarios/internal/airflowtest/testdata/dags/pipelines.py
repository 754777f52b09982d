"""The DAGs of the tests. Each has a scenario of the same name."""

import os
import time
from datetime import timedelta
from pathlib import Path

import pendulum
from airflow.exceptions import AirflowSensorTimeout
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, BaseOperator, BaseSensorOperator
from airflow.timetables.interval import CronDataIntervalTimetable

GATES = Path(os.environ["GATES"])


def wait_for_gate(context):
    """Returns whether the attempt is to succeed, once the test has said so."""
    task = context["ti"]
    gate = GATES / f"{task.dag_id} {task.run_id} {task.task_id} {task.try_number}"
    supervisor = os.getppid()

    while not gate.exists():
        if os.getppid() != supervisor:
            os._exit(1)
        time.sleep(0.1)
    return gate.read_text() == "success"


class Task(BaseOperator):
    def execute(self, context):
        if not wait_for_gate(context):
            raise RuntimeError("the test fails this attempt")


class Sensor(BaseSensorOperator):
    def poke(self, context):
        if not wait_for_gate(context):
            raise AirflowSensorTimeout("the time is up on the test's clock")
        return True


class TimedSensor(BaseSensorOperator):
    """Waits in real time for a marker that lands some seconds after its first look, and notes each look."""

    def __init__(self, lands_after, **arguments):
        super().__init__(**arguments)
        self.lands_after = lands_after
        self.first_look = None

    def poke(self, context):
        self.first_look = self.first_look or time.monotonic()
        with open(GATES / "looks", "a") as looks:
            looks.write(self.task_id + "\n")
        return time.monotonic() - self.first_look >= self.lands_after


def ticks(name, schedule, start, end, zone="UTC"):
    start_date = pendulum.parse(start, tz=zone)
    end_date = pendulum.parse(end, tz=zone)
    with DAG(name, schedule=schedule, start_date=start_date, end_date=end_date, catchup=True):
        EmptyOperator(task_id="load")


ticks("daily", "30 2 * * *", "2025-06-03", "2025-06-06")
ticks("weekdays", "0 6 * * 1-5", "2025-06-03", "2025-06-11")
ticks("weekday_intervals", CronDataIntervalTimetable("0 6 * * 1-5", "UTC"), "2025-06-02", "2025-06-10")
ticks("daily_in_spring", "30 2 * * *", "2025-03-29", "2025-04-01", "Europe/Berlin")
ticks("daily_in_autumn", "30 2 * * *", "2025-10-25", "2025-10-28", "Europe/Berlin")
ticks("hourly_in_spring", "15 * * * *", "2025-03-30T01:00", "2025-03-30T06:00", "Europe/Berlin")
ticks("hourly_in_autumn", "15 * * * *", "2025-10-26T01:00", "2025-10-26T06:00", "Europe/Berlin")
ticks("night_hours_in_autumn", "15 1-5 * * *", "2025-10-26T01:00", "2025-10-26T06:00", "Europe/Berlin")


def nightly(name, days, **arguments):
    """Returns a DAG that catches up on the first days of March 2025. Each run loads the day before its tick."""
    start = pendulum.datetime(2025, 3, 2)
    return DAG(name, schedule="0 2 * * *", start_date=start, end_date=start.add(days=days), catchup=True, **arguments)


def assets(dag, *sources):
    return [Asset(f"{dag}.{source}") for source in sources]


for name in ["events_during_a_run", "event_after_those_left"]:
    with DAG(name, schedule=assets(name, "a"), max_active_runs=1):
        Task(task_id="load")

for name in ["both_assets", "both_assets_by_event"]:
    a, b = assets(name, "a", "b")
    with DAG(name, schedule=a & b):
        Task(task_id="load")

a, b, c = assets("nested_assets", "a", "b", "c")
with DAG("nested_assets", schedule=c | (a & b)):
    Task(task_id="load")

with nightly("sensor_under_one_run", days=3, max_active_runs=1):
    Sensor(task_id="wait", retries=2, retry_delay=timedelta(0)) >> Task(task_id="load")

with DAG("past_on_assets", schedule=assets("past_on_assets", "a")):
    Task(task_id="load", depends_on_past=True)

with nightly("past_after_skip", days=3):
    Sensor(task_id="wait", soft_fail=True) >> Task(task_id="load", depends_on_past=True)

with nightly("past_after_failure", days=3):
    Sensor(task_id="wait") >> Task(task_id="load", depends_on_past=True)

with nightly("past_after_correction", days=3):
    Task(task_id="load", depends_on_past=True)

with nightly("pool_order", days=2):
    Task(task_id="alone", pool="pool_order")
    Task(task_id="first", pool="pool_order") >> Task(task_id="second", pool="pool_order") >> Task(task_id="last")

with nightly("pool_slots", days=1):
    Task(task_id="wide", pool="pool_slots", pool_slots=2, priority_weight=9)
    Task(task_id="wider", pool="pool_slots", pool_slots=3, priority_weight=5)
    Task(task_id="narrow", pool="pool_slots")

with nightly("sensor_in_a_pool", days=1):
    Task(task_id="other", pool="sensor_in_a_pool")
    Sensor(task_id="wait", pool="sensor_in_a_pool") >> Task(task_id="load")

with nightly("sensor_in_a_branch", days=2):
    load = Task(task_id="load")
    load >> Task(task_id="sales")
    load >> Sensor(task_id="wait") >> Task(task_id="net_sales")

with nightly("trigger_rules", days=1):
    good = Task(task_id="good")
    bad = Task(task_id="bad", retries=1, retry_delay=timedelta(0))
    skip = Sensor(task_id="skip", soft_fail=True)

    [good, bad] >> Task(task_id="success_of_bad")
    [good, skip] >> Task(task_id="success_of_skip")
    [bad, skip] >> Task(task_id="done_of_bad_skip", trigger_rule="all_done")
    [good, bad] >> Task(task_id="one_of_good_bad", trigger_rule="one_success")
    [bad, skip] >> Task(task_id="one_of_bad_skip", trigger_rule="one_success")
    skip >> Task(task_id="one_of_skip", trigger_rule="one_success")
    [good, skip] >> Task(task_id="none_of_good_skip", trigger_rule="none_failed")
    skip >> Task(task_id="none_of_skip", trigger_rule="none_failed")
    called_off = [good, bad] >> Task(task_id="none_of_good_bad", trigger_rule="none_failed")
    called_off >> Task(task_id="done_of_called_off", trigger_rule="all_done")

with nightly("looks", days=1):
    for source, seconds in {"a": 55, "b": 600}.items():
        sensor = TimedSensor(
            task_id=f"wait_{source}",
            lands_after=seconds,
            poke_interval=30,
            timeout=50,
            retries=2,
            retry_delay=timedelta(0),
        )
        sensor >> EmptyOperator(task_id=f"load_{source}")

with DAG("latest_tick", schedule="* * * * * */10", catchup=False, max_active_runs=1):
    Task(task_id="load")
