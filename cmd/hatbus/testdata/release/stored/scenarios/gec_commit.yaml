version: 1
name: gec_commit # Turkish for "late commit"
description: Follows timestamps, and loses a transaction that commits late.
seed: 20260218
calendar: {every: month, from: 2026-01, to: 2026-12}
sources:
  - name: sayac # "meter"
    meters:
      subscribers: 200
      accidents:
        - {kind: late, subscribers: A001-A040, period: 2026-07} # these rows come a month late
        - {kind: correction, subscribers: A101-A112, period: 2026-10} # their region was wrong all along
        - {kind: late_commit, subscribers: A051-A058, period: 2026-04} # stamped 5 minutes before the load, committed 5 after
triggers:
  - {kind: schedule}
tasks:
  - {name: al, reads: [sayac]} # "take"
  - {name: ayikla, after: [al], does: clean} # "sort out"
  - {name: tuketim, after: [ayikla, ayikla@-1], does: consumption} # "consumption"
  - {name: ozet, after: [tuketim], does: summary} # "summary"
ingest: {method: watermark}
write: merge
