# For Airflow 3. Fill in each function that is marked YOURS, and put this file into the DAGs folder.
from airflow.sdk import Asset, dag, get_current_context, task

ASSETS = [
    Asset("orders"),
]


def load(period: str) -> None:
    """YOURS: run the tasks for one period, which is named by its start, as in 2025-10-25."""
    raise NotImplementedError("load")


@task
def load_period(period: str) -> None:
    load(period)


# Whatever delivers the files must add one event to its asset for each delivery, and name the periods in its extra:
# {"periods": ["2025-10-25"]}. Files that land together need one event, since Airflow may leave a second behind.
@dag(
    dag_id="orders_on_updates",
    schedule=ASSETS,
    max_active_runs=1,
)
def on_updates() -> None:
    @task
    def periods() -> list[str]:
        of_assets = get_current_context()["triggering_asset_events"].values()
        return sorted({period for events in of_assets for event in events for period in event.extra["periods"]})

    load_period.expand(period=periods())


on_updates()
