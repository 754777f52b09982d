version: 1
name: sabit_esik # Turkish for "fixed threshold"
description: Waits for 200 rows, and four subscribers leave.
seed: 20260218
calendar: {every: month, from: 2026-01, to: 2026-12}
sources:
  - name: sayac # "meter"
    meters:
      subscribers: 200
      late: 0.25 # the chance that a month's load starts a month late
      split: 0.35 # the chance that it comes in two chunks, a month apart
      accidents:
        - {kind: leave, subscribers: A197-A200, period: 2026-09}
triggers:
  - {kind: readiness, until: {rows: 200}}
tasks:
  - {name: al, reads: [sayac]} # "take"
  - {name: ayikla, after: [al], does: clean} # "sort out"
  - {name: tuketim, after: [ayikla, ayikla@-1], does: consumption} # "consumption"
  - {name: ozet, after: [tuketim], does: summary} # "summary"
ingest: {method: period}
write: merge
