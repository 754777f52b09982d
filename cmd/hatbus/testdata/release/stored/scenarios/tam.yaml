version: 1
name: tam # Turkish for "full"
description: Takes everything each month, and replaces the target.
seed: 20260218
calendar: {every: month, from: 2026-01, to: 2026-12}
sources:
  - name: sayac # "meter"
    meters:
      subscribers: 200
      accidents:
        - {kind: late, subscribers: A001-A040, period: 2026-07} # these rows come a month late
        - {kind: correction, subscribers: A101-A112, period: 2026-10} # their region was wrong all along
triggers:
  - {kind: schedule}
tasks:
  - {name: al, reads: [sayac]} # "take"
  - {name: ayikla, after: [al], does: clean} # "sort out"
  - {name: tuketim, after: [ayikla, ayikla@-1], does: consumption} # "consumption"
  - {name: ozet, after: [tuketim], does: summary} # "summary"
ingest: {method: full}
write: replace
