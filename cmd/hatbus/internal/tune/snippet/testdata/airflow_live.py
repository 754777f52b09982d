"""Runs the DAGs on Airflow's scheduler, and sends the assets their events through its API."""

import contextlib
import os
import secrets
import sqlite3
import subprocess
import sys

import httpx
import world

PORT = world.free_port()
URL = f"http://127.0.0.1:{PORT}"
DATABASE = world.FOLDER / "airflow.db"

HTTP = httpx.Client(base_url=URL, timeout=120, headers={"Connection": "close"})

# Each task is forked from the scheduler, and would spend seconds on these imports.
WARM_AIRFLOW = """
import airflow.__main__, airflow.sdk.execution_time.supervisor, airflow.sdk.execution_time.task_runner, world
[world.snippet(name) for name in world.trials()]
airflow.__main__.main()
"""

os.environ.update(
    AIRFLOW__API__BASE_URL=URL,
    AIRFLOW__API_AUTH__JWT_SECRET=secrets.token_hex(64),
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION="False",
    AIRFLOW__CORE__DAGS_FOLDER=str(world.FOLDER / "snippets"),
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL=f"{URL}/execution/",
    AIRFLOW__CORE__HOSTNAME_CALLABLE="socket.gethostname",
    AIRFLOW__CORE__PARALLELISM="3",
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS="True",
    AIRFLOW__LOGGING__LOGGING_LEVEL="WARNING",
    AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME="0.3",
    # A worker waits this long after each task.
    AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL="1",
    AIRFLOW__WORKERS__MAX_FAILED_HEARTBEATS="100",
    # Nothing gives up on a busy machine.
    AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="240",
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=f"sqlite:///{DATABASE}?timeout=120",
    AIRFLOW__SCHEDULER__SCHEDULER_HEALTH_CHECK_THRESHOLD="600",
    AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT="120",
)


def query(text):
    with contextlib.closing(sqlite3.connect(DATABASE, timeout=120)) as database:
        return database.execute(text).fetchall()


def is_healthy():
    with contextlib.suppress(httpx.TransportError):
        return HTTP.get("/execution/health").is_success


def send_events(trial):
    token = HTTP.get("/auth/token").json()["access_token"]
    [(asset,)] = query("SELECT id FROM asset WHERE name = 'orders'")
    ended = "SELECT 1 FROM dag_run WHERE run_type = 'asset_triggered' AND state IN ('success', 'failed')"

    for count, wave in enumerate(world.waves(trial), start=1):
        event = {"asset_id": asset, "extra": {"periods": [arrival["period"] for arrival in wave]}}
        headers = {"Authorization": f"Bearer {token}"}
        HTTP.post("/api/v2/assets/events", json=event, headers=headers).raise_for_status()
        world.wait_for("the asset's run", lambda count=count: len(query(ended)) >= count)


def has_caught_up():
    has_next = "SELECT 1 FROM dag WHERE next_dagrun IS NOT NULL"
    is_active = "SELECT 1 FROM dag_run WHERE state IN ('queued', 'running')"
    return not query(f"{has_next} UNION ALL {is_active}")


subprocess.run(["airflow", "db", "migrate"], stdout=sys.stderr, check=True)
query("PRAGMA journal_mode = WAL")
with world.running("airflow", "api-server", "--host", "127.0.0.1", "--port", str(PORT), "--workers", "1"):
    subprocess.run(["airflow", "dags", "reserialize"], stdout=sys.stderr, check=True)
    errors = query("SELECT stacktrace FROM import_error")
    assert not errors, errors
    world.wait_for("the API server", is_healthy)

    with world.running(sys.executable, "-c", WARM_AIRFLOW, "scheduler", "--skip-serve-logs"):
        send_events(world.trials()["assets"])
        world.wait_for("the past ticks", has_caught_up)

# A sensor that gives up must be seen to fail, and nothing else may.
failed = query("SELECT dag_id, task_id FROM task_instance WHERE state = 'failed'")
assert set(failed) == {("gives_up_when_ready", "wait")}, failed
world.answer({name: {"loads": world.Source(name).loads()} for name in world.trials()})
