"""Evaluates each schedule and sensor on a simulated clock, against an instance that keeps the runs."""

from datetime import UTC, datetime, timedelta

import dagster as dg
import world
from dagster._core.definitions.partitions.context import partition_loading_context
from dagster._utils.schedules import schedule_execution_time_iterator


class SimulatedDatetime(datetime):
    @classmethod
    def now(cls, tz=None):
        return world.now.astimezone(tz)


def ticks(schedule, trial):
    start = trial["from"].timestamp()
    for tick in schedule_execution_time_iterator(start, schedule.cron_schedule, schedule.execution_timezone):
        if tick > trial["until"]:
            return
        yield tick


def evaluations(trial):
    """Return when a sensor is evaluated: at each step, though only each half day while nothing is near."""
    step = timedelta(seconds=trial["step"])
    near = [datetime.fromtimestamp(at, UTC) for at in trial["dues"] + [run["at"] for run in trial["runs"]]]
    instants = [trial["from"] + step * n for n in range((trial["until"] - trial["from"]) // step)]
    if len(instants) < 500:
        return instants
    return [at for at in instants if at.hour % 12 == 5 or any(abs(at - other) < 12 * step for other in near)]


def run(trial, instance):
    module = world.snippet(trial["name"])
    module.datetime = SimulatedDatetime
    schedules = [item for item in vars(module).values() if isinstance(item, dg.ScheduleDefinition)]
    sensors = [item for item in vars(module).values() if isinstance(item, dg.SensorDefinition)]
    repository = dg.Definitions(jobs=[module.job], schedules=schedules, sensors=sensors).get_repository_def()
    cursors = {}
    loads = []
    world.looks = 0

    agenda = [(tick, schedule) for schedule in schedules for tick in ticks(schedule, trial)]
    agenda += [(at, sensor) for sensor in sensors for at in evaluations(trial)]
    for at, instigator in sorted(agenda, key=lambda entry: entry[0].timestamp()):
        world.now = at.astimezone(UTC)
        with partition_loading_context(effective_dt=world.now):
            if instigator in schedules:
                context = dg.build_schedule_context(instance, at, repository_def=repository)
                requests = instigator.evaluate_tick(context).run_requests
            else:
                cursor = cursors.get(instigator.name)
                context = dg.build_sensor_context(instance, cursor, repository_def=repository)
                result = instigator.evaluate_tick(context)
                cursors[instigator.name] = result.cursor
                requests = result.run_requests

        for request in requests:
            if loads:
                instance.add_run(dg.DagsterRun(job_name=module.job.name, tags=request.tags))
            else:
                # Executing a job takes long, so only each trial's first is.
                module.job.execute_in_process(instance=instance, tags=request.tags, partition_key=request.partition_key)
                assert [load["period"] for load in world.Source(trial["name"]).loads()] == [request.partition_key]
            loads.append({"at": int(at.timestamp()), "period": request.tags["dagster/partition"]})
    return {"loads": loads, "looks": world.looks}


with dg.DagsterInstance.ephemeral(settings={"python_logs": {"python_log_level": "ERROR"}}) as ephemeral:
    world.answer({name: run(trial, ephemeral) for name, trial in world.trials().items()})
