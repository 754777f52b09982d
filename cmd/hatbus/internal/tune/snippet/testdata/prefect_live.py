"""Gives the deployments to a Prefect server. Serves those of the live trials, and sends them their events."""

import asyncio
import contextlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import world

PORT = world.free_port()
API = f"http://127.0.0.1:{PORT}/api"
HTTP = httpx.Client(base_url=API, timeout=120, headers={"Connection": "close"})

# Prefect reads its settings when it is imported, so the functions below import it.
os.environ.update(
    PREFECT_API_URL=API,
    PREFECT_LOGGING_LEVEL="WARNING",
    PREFECT_RUNNER_POLL_FREQUENCY="2",
    PREFECT_SERVER_DATABASE_TIMEOUT="120",
    PREFECT_SERVER_EVENTS_PROACTIVE_GRANULARITY="PT1S",
    PREFECT_SERVER_SERVICES_SCHEDULER_ENABLED="false",
    PREFECT_SERVER_UI_ENABLED="false",
)


def call(method, path, body=None):
    return HTTP.request(method, path, json=body).raise_for_status().json()


def is_healthy():
    with contextlib.suppress(httpx.TransportError):
        return HTTP.get("/health").is_success


def ticks(deployment, trial):
    """Return the ticks of a deployment's schedule as the server has stored it, by the server's own code."""
    from prefect.server.schemas.schedules import CronSchedule

    [stored] = deployment["schedules"]
    dates = CronSchedule(**stored["schedule"]).get_dates(n=1000, start=trial["from"], end=trial["until"])
    return asyncio.run(dates)


def ask_for_ticks(trial):
    module = world.snippet(trial["name"])
    scheduled = call("GET", f"/deployments/{module.DEPLOYMENTS[1].apply()}")
    return [
        {"at": int(tick.timestamp()), "period": period}
        for tick in ticks(scheduled, trial)
        for period in module.periods_of(tick)
    ]


def runs_of(flow):
    return call("POST", "/flow_runs/filter", {"flows": {"name": {"any_": [flow]}}})


def wait_for_runs(flow, count):
    def have_ended():
        runs = runs_of(flow)
        assert not any(run["state_type"] in ("FAILED", "CRASHED") for run in runs), runs
        return len(runs) >= count and all(run["state_type"] == "COMPLETED" for run in runs)

    world.wait_for(f"{count} runs of {flow}", have_ended)


def has_automation(name):
    return any(name in str(automation["trigger"]) for automation in call("POST", "/automations/filter"))


def serve(trial, module):
    name = trial["name"]
    world.wait_for(f"the trigger of {name}", lambda: has_automation(name))
    world.wait_for(f"the deployments of {name}", lambda: len(deployments_of(name)) == len(module.DEPLOYMENTS))

    # The server schedules nothing in the past, so the ticks of the calendar's time are handed to it.
    for deployment in deployments_of(name):
        if deployment["schedules"]:
            first = trial["runs"][0]["at"]
            last = trial["runs"][-1]["at"]
            past = [tick for tick in ticks(deployment, trial) if first - 7200 <= tick.timestamp() <= last + 7200]
            for tick in past:
                state = {"type": "SCHEDULED", "state_details": {"scheduled_time": tick.isoformat()}}
                call("POST", f"/deployments/{deployment['id']}/create_flow_run", {"state": state})
            wait_for_runs(f"{name}_scheduled", len(past))

    expects_markers = hasattr(module, "when_ready")
    announced = 0
    for wave in world.waves(trial):
        for arrival in wave:
            if (arrival["name"] == world.MARKER) == expects_markers:
                last_sent = datetime.now(UTC)
                module.announce(arrival["period"])
                announced += 1

        if expects_markers:
            wait_for_runs(f"{name}_when_ready", announced)
        soon = wave[0]["at"] + timedelta(minutes=1)
        wait_for_runs(name, sum(run["at"] <= soon.timestamp() for run in trial["runs"]))

        latest = max(datetime.fromisoformat(run["created"]) for run in runs_of(name))
        assert expects_markers or latest >= last_sent + module.TRIGGER.within, f"{name} did not wait for a pause"

    wait_for_runs(name, len(trial["runs"]))
    return world.Source(name).loads()


def deployments_of(name):
    return call("POST", "/deployments/filter", {"flows": {"name": {"like_": name}}})


with contextlib.ExitStack() as programs:
    programs.enter_context(world.running("prefect", "server", "start", "--host", "127.0.0.1", "--port", str(PORT)))
    world.wait_for("the server", is_healthy)

    live = {name: world.snippet(name) for name in world.trials() if name.startswith("live")}
    for name in live:
        programs.enter_context(world.running(sys.executable, str(world.path_of(name))))

    loads = {name: ask_for_ticks(trial) for name, trial in world.trials().items() if name not in live}
    with ThreadPoolExecutor() as threads:
        served = {name: threads.submit(serve, world.trials()[name], module) for name, module in live.items()}
        loads.update({name: future.result() for name, future in served.items()})

world.answer({name: {"loads": found} for name, found in loads.items()})
