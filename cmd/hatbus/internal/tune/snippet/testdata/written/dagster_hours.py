# For Dagster. Fill in each function that is marked YOURS, and load this file as a code location.
# Then turn its schedule or its sensors on.
from collections.abc import Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

ZONE = ZoneInfo("Europe/Berlin")
PERIOD = timedelta(hours=1)
GRID = datetime.fromisoformat("2025-10-25T22:00:00+00:00")  # Any instant, in UTC, at which a period starts.
FIRST = "2025-10-26T00:00+0200"  # The first period.
PARTITIONS = dg.TimeWindowPartitionsDefinition(
    start=FIRST,
    fmt="%Y-%m-%dT%H:%M%z",
    cron_schedule="0 * * * *",
    timezone="Europe/Berlin",
    end_offset=1,
)


def load(period: str) -> None:
    """YOURS: run the tasks for one period, which is named by its start, as in 2025-10-26T00:00+0200."""
    raise NotImplementedError("load")


def period_at(moment: datetime, back: int) -> str:
    """Name the hour that lies so many before the one that holds a moment."""
    since = timedelta(seconds=moment.timestamp() - GRID.timestamp())
    start = GRID + (since // PERIOD - back) * PERIOD
    return start.astimezone(ZONE).strftime("%Y-%m-%dT%H:%M%z")


def periods_of(tick: datetime) -> list[str]:
    """List what a tick of the schedule loads, oldest first."""
    return [period_at(tick, 1)]


@dg.op(name="orders_load")
def load_partition(context: dg.OpExecutionContext) -> None:
    load(context.partition_key)


@dg.job(name="orders_job", partitions_def=PARTITIONS)
def job() -> None:
    load_partition()


@dg.schedule(job=job, cron_schedule="15 * * * *", execution_timezone="Europe/Berlin")
def orders_scheduled(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
    for period in periods_of(context.scheduled_execution_time):
        if PARTITIONS.has_partition_key(period):
            yield dg.RunRequest(run_key=period, partition_key=period)
