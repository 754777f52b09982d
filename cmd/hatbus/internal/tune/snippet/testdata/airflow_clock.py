"""Runs each DAG's timetable, sensor and tasks on a simulated clock, with no database."""

from datetime import timedelta
from types import SimpleNamespace

import pendulum
import world
from airflow.exceptions import AirflowRescheduleException, AirflowSensorTimeout, AirflowSkipException
from airflow.sdk.bases import sensor
from airflow.timetables.base import TimeRestriction

# A real poke takes time, and so the one at the time-out is already past it.
LATENCY = timedelta(microseconds=1)


def ticks(dag, trial):
    timetable = dag.timetable
    restriction = TimeRestriction(pendulum.instance(trial["from"]), pendulum.instance(trial["until"]), catchup=True)
    info = timetable.next_dagrun_info(last_automated_data_interval=None, restriction=restriction)
    while info:
        yield info.run_after
        info = timetable.next_dagrun_info(last_automated_data_interval=info.data_interval, restriction=restriction)


def waits_until_load(dag, period):
    """Poke until the sensor ends, and say whether the load then runs."""
    wait = dag.get_task("wait")
    wait.op_args = (period,)
    first = world.now
    context = {"ti": SimpleNamespace(get_first_reschedule_date=lambda _: first)}
    while True:
        world.now += LATENCY
        try:
            wait.execute(context)
            return True
        except AirflowRescheduleException as again:
            world.now = again.reschedule_date
        except AirflowSkipException:
            return dag.get_task("load_period").trigger_rule == "none_failed"
        except AirflowSensorTimeout:
            return False


def run(trial):
    module = world.snippet(trial["name"])
    dag = module.scheduled() if hasattr(module, "scheduled") else module.when_ready()
    world.looks = 0

    for tick in ticks(dag, trial):
        world.now = tick
        module.get_current_context = lambda tick=tick: {"dag_run": SimpleNamespace(run_after=tick)}
        if dag.has_task("periods"):
            for period in dag.get_task("periods").python_callable():
                module.load(period)
        elif (period := dag.get_task("due_period").python_callable()) and waits_until_load(dag, period):
            module.load(period)
    return {"loads": world.Source(trial["name"]).loads(), "looks": world.looks}


sensor.timezone = SimpleNamespace(utcnow=lambda: world.now)
world.answer({name: run(trial) for name, trial in world.trials().items()})
