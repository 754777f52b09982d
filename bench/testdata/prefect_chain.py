"""Prints the seconds that a chain of trivial commands takes in Prefect: prefect_chain.py TASKS

It favours Prefect: the flow is called in a process that is already running and has run it once, so no deployment and
no worker comes into the time.
"""

import os
import signal
import socket
import subprocess
import sys
import time

import httpx

with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    PORT = probe.getsockname()[1]
API = f"http://127.0.0.1:{PORT}/api"

# Prefect reads its settings when it is imported, so time_chain imports it.
os.environ.update(
    PREFECT_API_URL=API,
    PREFECT_LOGGING_LEVEL="WARNING",
    PREFECT_SERVER_DATABASE_TIMEOUT="120",
    PREFECT_SERVER_UI_ENABLED="false",
)


def await_server(server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        try:
            httpx.get(f"{API}/health").raise_for_status()
            return
        except httpx.HTTPError:
            time.sleep(0.2)
    sys.exit("the Prefect server has ended")


def time_chain(tasks: int) -> float:
    from prefect import flow, task

    @task
    def step(done: int) -> int:
        subprocess.run("/bin/true", shell=True, check=True)
        return done + 1

    @flow
    def chain() -> int:
        done = 0
        for _ in range(tasks):
            done = step(done)
        return done

    chain()
    started = time.perf_counter()
    assert chain() == tasks
    return time.perf_counter() - started


def main() -> None:
    command = ["prefect", "server", "start", "--host", "127.0.0.1", "--port", str(PORT)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            await_server(server)
            print(time_chain(int(sys.argv[1])), flush=True)
        finally:
            os.killpg(server.pid, signal.SIGKILL)

    # Prefect's own threads would go on trying to reach the server.
    os._exit(0)


main()
