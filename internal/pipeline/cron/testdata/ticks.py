"""Prints the ticks that a real scheduler finds.

Usage: ticks.py airflow|dagster|prefect

Each line of standard input is a case in JSON. Each line of standard output is its answer. Times are Unix milliseconds.
"""

import json
import sys
from datetime import UTC, datetime
from itertools import islice


def milliseconds(moment):
    return round(moment.timestamp() * 1000)


def airflow(expression, zone, start, count):
    import pendulum
    from airflow.timetables.base import TimeRestriction
    from airflow.timetables.interval import CronDataIntervalTimetable
    from airflow.timetables.trigger import CronTriggerTimetable

    restriction = TimeRestriction(earliest=pendulum.instance(start), latest=None, catchup=True)

    def runs(timetable):
        timetable.validate()
        last = None
        for _ in range(count):
            run = timetable.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)
            last = run.data_interval
            yield run

    ticks = runs(CronTriggerTimetable(expression, timezone=zone))
    intervals = runs(CronDataIntervalTimetable(expression, timezone=zone))
    return {
        "ticks": [milliseconds(run.run_after) for run in ticks],
        "intervals": [[milliseconds(run.data_interval.start), milliseconds(run.run_after)] for run in intervals],
    }


def dagster(expression, zone, start, count):
    from dagster._utils.schedules import schedule_execution_time_iterator

    ticks = schedule_execution_time_iterator(start.timestamp(), expression, zone)
    return {"ticks": [milliseconds(tick) for tick in islice(ticks, count)]}


def prefect(expression, zone, start, count):
    from prefect.server.schemas.schedules import CronSchedule

    # Its ticks come out of order around a clock change. The server stores them all, and runs them by their times.
    three_hours = 3 * 60 * 60 * 1000
    ticks = []
    for tick in CronSchedule(cron=expression, timezone=zone)._get_dates_generator(n=count + 120, start=start):
        ticks.append(milliseconds(tick))
        if len(ticks) > count and ticks[-1] > ticks[count - 1] + three_hours:
            break
    return {"ticks": sorted(ticks)[:count]}


def main():
    tool = {"airflow": airflow, "dagster": dagster, "prefect": prefect}[sys.argv[1]]
    for line in sys.stdin:
        case = json.loads(line)
        start = datetime.fromtimestamp(case["start"] / 1000, UTC)
        try:
            answer = tool(case["expression"], case["zone"], start, case["count"])
        except ImportError:
            raise
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer))


if __name__ == "__main__":
    main()
