"""Has Prefect load some days of the lake."""

from datetime import date

import lake
from prefect import flow, get_client
from prefect.flow_engine import run_flow
from prefect.states import Scheduled


@flow
def orders(day: date):
    lake.load(day.isoformat())


@flow
def other(day: date):
    pass


def schedule(what, day):
    with get_client(sync_client=True) as client:
        return client.create_flow_run(what, parameters={"day": day}, state=Scheduled(scheduled_time=lake.tick_of(day)))


def run(day, retries):
    """Schedule a run, and execute it as a worker's process does."""
    what = orders.with_options(retries=retries)
    run_flow(what, flow_run=schedule(what, day), parameters={"day": day}, return_type="state")


lake.play(run)

# Neither another flow nor a run that has not started mends a day.
other("2025-03-02")
schedule(orders, "2025-03-06")
