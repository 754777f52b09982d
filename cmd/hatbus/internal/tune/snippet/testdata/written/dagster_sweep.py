# For Dagster. Fill in each function that is marked YOURS, and load this file as a code location.
# Then turn its schedule or its sensors on.
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from itertools import count
from json import dumps
from zoneinfo import ZoneInfo

import dagster as dg

ZONE = ZoneInfo("Europe/Berlin")
FIRST = "2024-10-01"  # The first period. The sweep loads all that it finds from here on.
PARTITIONS = dg.TimeWindowPartitionsDefinition(
    start=FIRST,
    fmt="%Y-%m-%d",
    cron_schedule="0 0 1 * *",
    timezone="Europe/Berlin",
    end_offset=1,
)


def load(period: str) -> None:
    """YOURS: run the tasks for one period, which is named by its start, as in 2024-10-01."""
    raise NotImplementedError("load")


def list_files(period: str) -> dict[str, str]:
    """YOURS: return the name and the version (an ETag or a time) of each data file of a period, in every source."""
    raise NotImplementedError("list_files")


def period_at(moment: datetime, back: int) -> str:
    """Name the month that lies so many before the one that holds a moment."""
    day = moment.astimezone(ZONE).date()
    months = 12 * day.year + day.month - 1 - back
    return date(months // 12, months % 12 + 1, 1).isoformat()


@dg.op(name="orders_load")
def load_partition(context: dg.OpExecutionContext) -> None:
    load(context.partition_key)


@dg.job(name="orders_job", partitions_def=PARTITIONS)
def job() -> None:
    load_partition()


def contents(period: str) -> str:
    """Sum up a period's files. Each run has this as a tag, from which the sweep knows what has been read."""
    files = list_files(period)
    return sha256(dumps(files, sort_keys=True).encode()).hexdigest() if files else "nothing"


def due(period: str) -> datetime:
    """Return when a period's data is promised."""
    end = datetime.fromisoformat(period_at(datetime.fromisoformat(period).replace(tzinfo=ZONE), -1))
    return end.replace(tzinfo=ZONE).astimezone(UTC) + timedelta(days=1, hours=12)


def periods_due_since(since: datetime, now: datetime) -> list[str]:
    """List the periods that are due at an instant or later, and may have data by now, oldest first."""
    periods = []
    for back in count(0):
        period = period_at(now, back)
        if due(period) < max(since, due(FIRST)):
            break
        periods.append(period)
    return periods[::-1]


def next_look(context: dg.SensorEvaluationContext, origin: str, every: timedelta) -> tuple[datetime, datetime]:
    """Return the times of the last look and of this one. They are equal if it is too early for another."""
    start = datetime.fromisoformat(origin)
    look = start + (datetime.now(UTC) - start) // every * every
    last = datetime.fromisoformat(context.cursor) if context.cursor else look - every
    context.update_cursor(look.isoformat())
    return last, look


def has_run(context: dg.SensorEvaluationContext, period: str, tags: dict[str, str]) -> bool:
    runs = dg.RunsFilter(job_name=job.name, tags={"dagster/partition": period, **tags})
    return context.instance.get_runs_count(runs) > 0


@dg.sensor(job=job, minimum_interval_seconds=30)
def orders_when_ready(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
    timeout = timedelta(hours=6)
    last, look = next_look(context, "2024-11-02T11:00:00+00:00", every=timedelta(minutes=5))
    if look <= last:
        return

    for period in periods_due_since(last - timeout, look):
        is_waiting = due(period) <= look and last < due(period) + timeout
        if not is_waiting or has_run(context, period, {"trigger": "ready"}):
            continue
        if len(list_files(period)) >= 2 or look >= due(period) + timeout:
            tags = {"trigger": "ready", "contents": contents(period)}
            yield dg.RunRequest(run_key=period, partition_key=period, tags=tags)


@dg.sensor(job=job, minimum_interval_seconds=30)
def orders_sweep(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
    last, look = next_look(context, "2024-09-30T22:00:00+00:00", every=timedelta(days=1))
    if look <= last:
        return

    for period in periods_due_since(look - timedelta(days=60), look):
        tags = {"contents": contents(period)}
        if tags["contents"] != "nothing" and not has_run(context, period, tags):
            yield dg.RunRequest(partition_key=period, tags=tags)
