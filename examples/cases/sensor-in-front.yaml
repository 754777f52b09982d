# The sensor on the refunds stands in front of the whole graph, so the sales report is late whenever they are.
# In the middle of the graph it holds only the branch that needs them.
#
# Remedy: --set 'tasks.load_orders.after=[]'
like: airflow
calendar: {every: day, from: 2026-06-01, to: 2026-06-30}
sources:
  - name: orders
    draw: {lateness: 1h}
  - name: refunds
    draw: {lateness: {median: 5h, p95: 10h}}
triggers:
  - {kind: schedule, cron: "0 2 * * *", covers: ended}
tasks:
  - {name: sensor, waits_for: {source: refunds, until: marker}}
  - {name: load_orders, reads: [orders], after: [sensor], duration: 20m}
  - {name: sales, after: [load_orders], duration: 30m, deadline: "+1d 07:00"}
  - {name: net_sales, reads: [refunds], after: [load_orders, sensor], duration: 30m}
