"""A source and a job that loads it, in the current folder. The test compares in/ with out/ to see what is lost."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

ARRIVALS = Path("arrivals.csv")
ARRIVALS.write_text("period,key,arrived_at\n")

# mishaps has, by day, what to do once in place of loading it.
mishaps = {}


def land(day, name):
    Path("in", day).mkdir(parents=True, exist_ok=True)
    Path("in", day, name).touch()
    with ARRIVALS.open("a") as table:
        table.write(f"{day},{day}/{name},{datetime.now(UTC).isoformat()}\n")


def load(day):
    if day in mishaps:
        mishaps.pop(day)()
        raise OSError(f"{day} cannot be loaded")
    shutil.copytree(Path("in", day), Path("out", day), dirs_exist_ok=True)


def tick_of(day):
    """Return when a nightly schedule would load a day."""
    return datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(days=1, hours=2)


def play(run):
    """Go through six days. run(day, retries) has the scheduler load one."""
    for day in range(1, 7):
        land(f"2025-03-0{day}", "a")

    # The first day is on time, and the second gets a file too late.
    run("2025-03-01", 0)
    run("2025-03-02", 0)
    land("2025-03-02", "b")

    # So does the third, but it runs again.
    run("2025-03-03", 0)
    land("2025-03-03", "b")
    run("2025-03-03", 0)

    # The fourth fails. The fifth gets a file before its retry, and the sixth never runs.
    mishaps["2025-03-04"] = lambda: None
    run("2025-03-04", 0)
    mishaps["2025-03-05"] = lambda: land("2025-03-05", "b")
    run("2025-03-05", 1)
