version: 1
name: zaman_pencere # Turkish for "time window"
description: Runs each month at its due time, and once more a month later.
seed: 20260218
calendar: {every: month, from: 2026-01, to: 2026-12}
sources:
  - name: sayac # "meter"
    meters:
      subscribers: 200
      late: 0.25 # the chance that a month's load starts a month late
      split: 0.35 # the chance that it comes in two chunks, a month apart
triggers:
  - {kind: schedule, lookback: 1}
tasks:
  - {name: al, reads: [sayac]} # "take"
  - {name: ayikla, after: [al], does: clean} # "sort out"
  - {name: tuketim, after: [ayikla, ayikla@-1], does: consumption} # "consumption"
  - {name: ozet, after: [tuketim], does: summary} # "summary"
ingest: {method: period}
write: merge
