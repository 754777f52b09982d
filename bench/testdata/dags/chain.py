"""A chain of trivial commands, for BenchmarkServeBesideAirflow. TASKS says how many."""

import os

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

with DAG("chain", schedule=None):
    numbers = range(1, int(os.environ.get("TASKS", "1")) + 1)
    chain(*(BashOperator(task_id=f"t{n}", bash_command="/bin/true", do_xcom_push=False) for n in numbers))
