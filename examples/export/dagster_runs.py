"""Prints the runs of a Dagster asset, or of one step of a job, as the table that "hatbus audit --runs" reads.

Run it with Dagster's Python, and with DAGSTER_HOME set as for the daemon.
"""

import argparse
import csv
import re
import sys
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import cache
from typing import Any

import dagster as dg

PAGE_SIZE = 500
STATES = {"SUCCESS": "success", "FAILURE": "failed", "IN_PROGRESS": "running"}

Row = tuple[str, str, str, str]


def stamp(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="milliseconds")


def period_of(run: Any, partition: str | None, by_time: bool) -> str:
    """Return a run's partition or, with by_time, the tick of its schedule or else when it was launched."""
    if by_time:
        tick = run.dagster_run.tags.get(".dagster/scheduled_execution_time")
        return str(tick) if tick else stamp(run.create_timestamp.timestamp())
    if partition is None:
        sys.exit(
            f"The run {run.dagster_run.run_id} has no single partition. "
            "Give --asset if it is a backfill of a range, or --by-time if there are no partitions."
        )

    # The key of an hour, such as 2026-03-01-05:00, looks like a date with an offset.
    return re.sub(r"^(\d{4}-\d\d-\d\d)-(\d\d:\d\d)", r"\1T\2", partition)


@cache
def find_step(instance: dg.DagsterInstance, run_id: str, name: str) -> Any:
    """Return the times and the status of a step, or None if the run did not execute it."""
    for step in instance.get_run_step_stats(run_id, [name]):
        if step.start_time is not None and step.status.value in STATES:
            return step
    return None


def last_start(step: Any) -> str:
    """Return when a step's last attempt began, since a retry reads the data again."""
    return stamp(step.attempts_list[-1].start_time if step.attempts_list else step.start_time)


def materializations(instance: dg.DagsterInstance, asset: str) -> Iterator[Any]:
    key = dg.AssetKey.from_user_string(asset)
    page = instance.fetch_materializations(key, limit=PAGE_SIZE)
    yield from page.records
    while page.has_more:
        page = instance.fetch_materializations(key, limit=PAGE_SIZE, cursor=page.cursor)
        yield from page.records


def rows_of_asset(instance: dg.DagsterInstance, asset: str, by_time: bool) -> Iterator[Row]:
    for record in materializations(instance, asset):
        event = record.event_log_entry
        run = instance.get_run_record_by_id(event.run_id) if event.run_id else None
        step = find_step(instance, event.run_id, event.step_key) if run and event.step_key else None
        if step is None:
            print(f"Left out: no step on record made the materialization of {stamp(event.timestamp)}.", file=sys.stderr)
            continue

        yield period_of(run, record.partition_key, by_time), last_start(step), stamp(event.timestamp), "success"


def runs(instance: dg.DagsterInstance, job: str) -> Iterator[Any]:
    cursor = None
    while page := instance.get_run_records(dg.RunsFilter(job_name=job), limit=PAGE_SIZE, cursor=cursor):
        yield from page
        cursor = page[-1].dagster_run.run_id


def rows_of_step(instance: dg.DagsterInstance, job: str, name: str, by_time: bool) -> Iterator[Row]:
    for run in runs(instance, job):
        step = find_step(instance, run.dagster_run.run_id, name)
        if step is None:
            continue

        # A step whose process was killed stays in progress.
        state = STATES[step.status.value]
        if state == "running" and run.dagster_run.is_finished:
            state = "failed"

        period = period_of(run, run.dagster_run.tags.get("dagster/partition"), by_time)
        yield period, last_start(step), stamp(step.end_time), state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--asset", metavar="KEY", help="the asset that reads the data, such as raw/orders")
    what.add_argument("--step", nargs=2, metavar=("JOB", "OP"), help="a job, and its op that reads the data")
    parser.add_argument("--by-time", action="store_true", help="give each run's tick in place of a partition")
    options = parser.parse_args()

    with dg.DagsterInstance.get() as instance:
        if options.step:
            job, op = options.step
            rows = list(rows_of_step(instance, job, op, options.by_time))
        else:
            rows = list(rows_of_asset(instance, options.asset, options.by_time))
    if not rows:
        sys.exit(f"Dagster has no run of {options.asset or ' '.join(options.step)}. Check the name and DAGSTER_HOME.")

    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["period", "started_at", "finished_at", "state"])
    table.writerows(sorted(rows))


if __name__ == "__main__":
    main()
