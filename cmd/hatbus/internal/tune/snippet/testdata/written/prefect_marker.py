# For Prefect 3. Fill in the function that is marked YOURS, and run this file to serve its deployments.
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from prefect import flow, serve
from prefect.deployments import run_deployment
from prefect.events import DeploymentEventTrigger, emit_event
from prefect.runtime import flow_run
from prefect.schedules import Cron

ZONE = ZoneInfo("Europe/Berlin")
NAME = "orders"


def load(period: str) -> None:
    """YOURS: run the tasks for one period, which is named by its start, as in 2025-10-25."""
    raise NotImplementedError("load")


def announce(period: str) -> None:
    """Call this wherever the _SUCCESS marker of a period lands, or send the same event by a webhook."""
    emit_event(f"{NAME}.complete", resource={"prefect.resource.id": NAME, "period": period})


def period_at(moment: datetime, back: int) -> str:
    """Name the day that lies so many before the one that holds a moment."""
    day = moment.astimezone(ZONE).date()
    return (day - timedelta(days=back)).isoformat()


def periods_of(tick: datetime) -> list[str]:
    """List what a tick of the schedule loads, oldest first."""
    return [period_at(tick, back) for back in reversed(range(1, 3))]


@flow(name=NAME)
def load_period(period: str) -> None:
    load(period)


@flow(name=f"{NAME}_scheduled")
def scheduled() -> None:
    for period in periods_of(flow_run.scheduled_start_time):
        run_deployment(f"{NAME}/load", parameters={"period": period}, timeout=0, as_subflow=False)


@flow(name=f"{NAME}_when_ready")
def when_ready(period: str) -> None:
    # The key makes a period run only once, however often its marker is announced.
    run_deployment(f"{NAME}/load", parameters={"period": period}, idempotency_key=period, timeout=0, as_subflow=False)


TRIGGER = DeploymentEventTrigger(
    expect={f"{NAME}.complete"},
    for_each={"period"},
    parameters={"period": "{{ event.resource.period }}"},
)

DEPLOYMENTS = [
    load_period.to_deployment("load"),
    scheduled.to_deployment("cron", schedule=Cron("0 6 * * 2-6", timezone="Europe/Berlin")),
    when_ready.to_deployment("marker", triggers=[TRIGGER]),
]

if __name__ == "__main__":
    serve(*DEPLOYMENTS)
