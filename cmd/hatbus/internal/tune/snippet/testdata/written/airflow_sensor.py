# For Airflow 3. Fill in each function that is marked YOURS, and put this file into the DAGs folder.
from datetime import date, datetime, timedelta
from itertools import count, islice
from zoneinfo import ZoneInfo

from airflow.sdk import dag, get_current_context, task
from airflow.timetables.trigger import CronTriggerTimetable

ZONE = ZoneInfo("Europe/Berlin")
HOLIDAYS = {
    "2025-04-18",
    "2025-04-21",
}


def load(period: str) -> None:
    """YOURS: run the tasks for one period, which is named by its start, as in 2025-04-15."""
    raise NotImplementedError("load")


def list_files(period: str) -> dict[str, str]:
    """YOURS: return the name and the version (an ETag or a time) of each data file of a period, in every source."""
    raise NotImplementedError("list_files")


def period_at(moment: datetime, back: int) -> str:
    """Name the day that lies so many before the one that holds a moment."""
    day = moment.astimezone(ZONE).date()
    return (day - timedelta(days=back)).isoformat()


def is_open(period: str) -> bool:
    """Say whether a period's day is one that has data."""
    day = date.fromisoformat(period[:10])
    return day.isoweekday() in {1, 2, 3, 4, 5} and day.isoformat() not in HOLIDAYS


def periods_of(tick: datetime) -> list[str]:
    """List what a tick of the schedule loads, oldest first."""
    latest = filter(is_open, (period_at(tick, back) for back in count(1)))
    return list(islice(latest, 2))[::-1]


@task
def load_period(period: str) -> None:
    load(period)


@dag(
    dag_id="orders_scheduled",
    schedule=CronTriggerTimetable("0 6 * * 2-6", timezone="Europe/Berlin"),
    catchup=False,
)
def scheduled() -> None:
    @task
    def periods() -> list[str]:
        return periods_of(get_current_context()["dag_run"].run_after)

    load_period.expand(period=periods())


scheduled()


@dag(
    dag_id="orders_when_ready",
    schedule=CronTriggerTimetable("0 6 * * 2-6", timezone="Europe/Berlin"),
    catchup=False,
)
def when_ready() -> None:
    @task.short_circuit
    def due_period() -> str | None:
        period = period_at(get_current_context()["dag_run"].run_after, 1)
        return period if is_open(period) else None

    @task.sensor(poke_interval=300, timeout=21600, mode="reschedule", soft_fail=True)
    def wait(period: str) -> bool:
        return len(list_files(period)) >= 2

    period = due_period()
    wait(period) >> load_period.override(trigger_rule="none_failed")(period)


when_ready()
