"""Prints the runs of a Prefect 3 flow as the table that "hatbus audit --runs" reads.

Run it with Prefect's Python. It asks the server of the current profile, or that of PREFECT_API_URL.
"""

import argparse
import asyncio
import csv
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.client.schemas.sorting import FlowRunSort

# ENDINGS has the types of state that end an attempt. One that is to be retried is scheduled again.
ENDINGS = {
    "COMPLETED": "success",
    "FAILED": "failed",
    "CRASHED": "failed",
    "CANCELLED": "failed",
    "SCHEDULED": "failed",
}

Row = tuple[str, str, str, str]


async def started_runs(client: Any, flow: str) -> AsyncIterator[Any]:
    by_name = FlowFilter(name=FlowFilterName(any_=[flow]))
    offset = 0
    while page := await client.read_flow_runs(flow_filter=by_name, sort=FlowRunSort.ID_DESC, offset=offset):
        offset += len(page)
        for run in page:
            if run.start_time is not None:
                yield run


def period_of(run: Any, parameter: str | None) -> str:
    if parameter is None:
        return str(run.expected_start_time.isoformat())
    if run.parameters.get(parameter) is None:
        sys.exit(f"The run {run.name} has no value for {parameter}. Its parameters are {run.parameters}.")
    return str(run.parameters[parameter])


def attempts(period: str, states: list[Any]) -> Iterator[Row]:
    """Yield a row for each attempt of a run. The run's own start_time is that of the first, however often it ran."""
    started_at = None
    for state in sorted(states, key=lambda state: state.timestamp):
        at = state.timestamp.isoformat()
        if started_at is None and state.is_running():
            started_at = at
        elif started_at is not None and state.type.value in ENDINGS:
            yield period, started_at, at, ENDINGS[state.type.value]
            started_at = None

    if started_at is not None:
        yield period, started_at, "", "running"


async def read_rows(flow: str, parameter: str | None) -> list[Row]:
    rows: list[Row] = []
    async with get_client() as client:
        async for run in started_runs(client, flow):
            states = await client.read_flow_run_states(run.id)
            rows.extend(attempts(period_of(run, parameter), states))

    # A run that is made meanwhile shifts the pages, so that another comes twice.
    return sorted(set(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", help="the name of the flow that reads the data")
    period = parser.add_mutually_exclusive_group(required=True)
    period.add_argument("--parameter", metavar="NAME", help="the flow's parameter that holds the period")
    period.add_argument("--by-time", action="store_true", help="give each run's tick in place of a period")
    options = parser.parse_args()

    rows = asyncio.run(read_rows(options.flow, options.parameter))
    if not rows:
        sys.exit(f"Prefect has no run of {options.flow} that has started. Check the name and PREFECT_API_URL.")

    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["period", "started_at", "finished_at", "state"])
    table.writerows(rows)


if __name__ == "__main__":
    main()
