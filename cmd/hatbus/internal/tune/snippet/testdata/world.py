"""The user's functions for the snippets under test, and what the drivers share."""

import contextlib
import functools
import importlib.util
import json
import os
import signal
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

FOLDER = Path(os.environ["TRIALS"])
MARKER = "_SUCCESS"

# A driver with a simulated clock sets this.
now = None
looks = 0


@functools.cache
def trials():
    found = json.loads((FOLDER / "trials.json").read_text())
    for trial in found:
        for key in ("from", "until"):
            trial[key] = datetime.fromisoformat(trial[key])
        for arrival in trial["arrivals"]:
            arrival["at"] = datetime.fromisoformat(arrival["at"])
    return {trial["name"]: trial for trial in found}


class Source:
    def __init__(self, name):
        self.arrivals = trials()[name]["arrivals"]
        self.log = FOLDER / f"{name}.loads"

    def landed(self, period):
        global looks
        starts = [datetime.fromisoformat(a["period"]) for a in self.arrivals]
        looks += min(starts) <= datetime.fromisoformat(period) <= max(starts)
        return [a for a in self.arrivals if a["at"] <= (now or datetime.now(UTC))]

    def list_files(self, period):
        return {a["name"]: str(a["at"]) for a in self.landed(period) if a["period"] == period and a["name"] != MARKER}

    def has_marker(self, period):
        return any(a["period"] == period and a["name"] == MARKER for a in self.landed(period))

    is_complete = has_marker

    def has_later_data(self, period):
        return any(datetime.fromisoformat(a["period"]) > datetime.fromisoformat(period) for a in self.landed(period))

    def load(self, period):
        with self.log.open("a") as log:
            log.write(f"{int((now or datetime.now(UTC)).timestamp())} {period}\n")

    def loads(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [{"at": int(at), "period": period} for at, period in map(str.split, lines)]


def path_of(name):
    return FOLDER / "snippets" / f"{name}.py"


def snippet(name):
    spec = importlib.util.spec_from_file_location(name, path_of(name))
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    spec.loader.exec_module(module)
    return module


def waves(trial):
    """Return the arrivals of each instant, in order."""
    instants = sorted({a["at"] for a in trial["arrivals"]})
    return [[a for a in trial["arrivals"] if a["at"] == at] for at in instants]


def answer(answers):
    print("\nanswers:", json.dumps(answers), flush=True)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


started = []


@contextlib.contextmanager
def running(*command):
    """Keep a program running, and then end it with all that it has started."""
    process = subprocess.Popen(command, stdout=sys.stderr, start_new_session=True)
    started.append(process)
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(what, holds):
    deadline = time.monotonic() + 300
    while not (result := holds()):
        ended = [process.args for process in started if process.poll() is not None]
        if ended or time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}; the programs that have ended: {ended}")
        time.sleep(0.5)
    return result
