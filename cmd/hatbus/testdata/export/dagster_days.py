"""Has Dagster load some days of the lake, by an asset or by a job of ops as the argument says."""

import sys

import dagster as dg
import lake
from dagster._core.storage.tags import SCHEDULED_EXECUTION_TIME_TAG

DAYS = dg.DailyPartitionsDefinition(start_date="2025-03-01")
INSTANCE = dg.DagsterInstance.get()


def materialize(day, retries, last_day=None):
    @dg.asset(
        key_prefix="raw",
        partitions_def=DAYS,
        retry_policy=dg.RetryPolicy(retries),
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def orders(context) -> None:
        for key in context.partition_keys:
            lake.load(key)

    if last_day is None:
        dg.materialize([orders], instance=INSTANCE, partition_key=day, raise_on_error=False)
    else:
        tags = {"dagster/asset_partition_range_start": day, "dagster/asset_partition_range_end": last_day}
        dg.materialize([orders], instance=INSTANCE, tags=tags)


def execute(day, retries, ops=None):
    @dg.op(retry_policy=dg.RetryPolicy(retries))
    def load(context):
        lake.load(context.partition_key)

    @dg.op(ins={"after": dg.In(dg.Nothing)})
    def publish():
        pass

    @dg.job(partitions_def=DAYS)
    def orders():
        publish(load())

    # The daemon gives this tag to the runs of a schedule.
    tags = {SCHEDULED_EXECUTION_TIME_TAG: lake.tick_of(day).isoformat()}
    orders.execute_in_process(instance=INSTANCE, partition_key=day, op_selection=ops, tags=tags, raise_on_error=False)


if sys.argv[1] == "asset":
    lake.play(materialize)

    # One run backfills two more days, and someone marks the sixth as materialized.
    lake.land("2025-03-07", "a")
    lake.land("2025-03-08", "a")
    materialize("2025-03-07", 0, last_day="2025-03-08")
    INSTANCE.report_runless_asset_event(dg.AssetMaterialization(["raw", "orders"], partition="2025-03-06"))
else:
    lake.play(execute)

    # A run of only the last op does not mend the second day.
    execute("2025-03-02", 0, ops=["publish"])
