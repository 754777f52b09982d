version: 1
name: goc_tek_seferde # Turkish for "migration in one go"
description: Switches the same warehouse all at once, with no proof.
seed: 20260218
calendar: {every: day, from: 2026-01-01, to: 2026-12-31, timezone: Europe/Istanbul, due: "+1d 02:00"} # the cutoff
sources:
  # The probe reports a feed's watermark at 01:30.
  - {name: kasa, feed: &feed {lag: {median: 3m, p95: 12m}, outage: 0.01, outage_length: {median: 5h, p95: 12h}, probe: 30m}} # "till"
  - {name: erp, feed: *feed}
  - {name: depo, feed: *feed} # "depot"
  - {name: web, feed: *feed}
triggers:
  - {kind: readiness, until: watermark, timeout: 90m, on_timeout: run}
slots: 500 # of the new platform
ingest: {method: watermark}
write: merge
migration: # what is left out is as in goc
  waves: [1, 1, 1, 1, 1]
  proof_periods: 0
