from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

DAY = "{{ macros.ds_add(ds, -1) }}"

with DAG("orders", schedule="0 2 * * *", max_active_runs=1):
    sensor = FileSensor(
        task_id="sensor", filepath=f"/lake/orders/dt={DAY}/_SUCCESS", poke_interval=300, timeout=7200, soft_fail=True
    )
    load = BashOperator(task_id="load", bash_command=f"./load {DAY}", retries=2, retry_delay=timedelta(minutes=5))
    report = BashOperator(task_id="report", bash_command=f"./report {DAY}")
    sensor >> load >> report
