"""Puts Airflow on the test's clock. Each of Airflow's processes imports this module when it starts.

The clock runs at the usual speed, and can be moved forward. It shows the real time, plus CLOCK_OFFSET seconds, plus a
second for each byte of the file CLOCK_FILE. So any process can move it by appending, and none needs a lock.
"""

import os
import sqlite3
from datetime import UTC, datetime

import time_machine
from sqlalchemy import DateTime, bindparam, event
from sqlalchemy.engine import Engine
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import functions

__all__ = []

CLOCK_FILE = os.environ["CLOCK_FILE"]
CLOCK_OFFSET = int(os.environ["CLOCK_OFFSET"])


def time_ns():
    return time_machine.escape_hatch.time.time_ns() + (CLOCK_OFFSET + os.stat(CLOCK_FILE).st_size) * 10**9


time_machine.travel(0).start().time_ns = time_ns


@compiles(functions.now, "sqlite", "postgresql")
def database_now(element, compiler, **options):
    """The scheduler asks the database which runs are due, so now() in a query must be on the same clock."""
    now = bindparam(None, callable_=lambda: datetime.now(UTC), type_=DateTime(timezone=True))
    return compiler.process(now, **options)


@event.listens_for(Engine, "savepoint")
def lock_sqlite(connection, name):
    """A backfill reads and then writes in a savepoint. SQLite fails that at once if the scheduler writes in between."""
    driver = connection.connection.dbapi_connection
    if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
        driver.execute("BEGIN IMMEDIATE")


def hostname():
    """Keeps the machine's name out of the database."""
    return "worker"
