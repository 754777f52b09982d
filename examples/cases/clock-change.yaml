# 02:30 does not exist in Berlin on 29 March, and happens twice on 25 October.
# A cron that skips the first day and doubles the second loses one and repeats the other.
# hatbus's schedule runs each exactly once, so this file shows the remedy.
calendar: {every: day, from: 2026-03-25, to: 2026-10-28, timezone: Europe/Berlin, due: "+1d 02:30"}
sources:
  - name: orders
    draw: {anchor: end, lateness: 30m}
triggers:
  - {kind: schedule, cron: "30 2 * * *"}
