# For Prefect 3. Fill in the function that is marked YOURS, and run this file to serve its deployments.
from datetime import timedelta

from prefect import flow, serve
from prefect.events import DeploymentEventTrigger, emit_event

NAME = "orders"


def load(period: str) -> None:
    """YOURS: run the tasks for one period, which is named by its start, as in 2025-10-25."""
    raise NotImplementedError("load")


def announce(period: str) -> None:
    """Call this wherever a data file of a period lands, or send the same event by a webhook."""
    emit_event(f"{NAME}.landed", resource={"prefect.resource.id": NAME, "period": period})


@flow(name=NAME)
def load_period(period: str) -> None:
    load(period)


TRIGGER = DeploymentEventTrigger(
    posture="Proactive",
    after={f"{NAME}.landed"},
    expect={f"{NAME}.landed"},
    within=timedelta(minutes=15),
    for_each={"period"},
    parameters={"period": "{{ event.resource.period }}"},
)

DEPLOYMENTS = [
    load_period.to_deployment("load", triggers=[TRIGGER]),
]

if __name__ == "__main__":
    serve(*DEPLOYMENTS)
