# schedule=(orders & refunds) wants news of both, whatever day it is for. Once the refunds of one day have come late,
# each run pairs a day's orders with the refunds of the day before, and the last refunds stay in the queue.
#
# Remedy: --trigger '{kind: updates, of: {any: [orders, refunds]}}'
like: airflow
sources:
  - {name: orders, arrivals: assets-out-of-step.csv}
  - {name: refunds, arrivals: assets-out-of-step.csv}
triggers:
  - {kind: updates, of: {all: [orders, refunds]}}
