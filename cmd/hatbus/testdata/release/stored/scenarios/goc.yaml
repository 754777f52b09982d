version: 1
name: goc # Turkish for "migration"
description: Moves a retailer's warehouse to a new platform in a year of dual-run.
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
migration:
  tables: 2800
  packages: 1900
  dead: 0.3 # the share of packages that are dead or copies
  models: 600
  domains: # the last closes the books: it moves last, and needs a signature
    - {name: merch, share: 0.3, budget: 1700}
    - {name: supply, share: 0.25, budget: 1400}
    - {name: ecom, share: 0.2, budget: 1200}
    - {name: finance, share: 0.25, budget: 1400}
  waves: [1, 2, 3, 4, 5] # the month in which each starts
  months: 12 # by when all must have moved
  proof_periods: 2
  close_after: 3d
  publish_both: false
  deadline: "+1d 07:00"
  alarm_lag: 20m
  old:
    start: "22:00"
    duration: {median: 9h, p95: 10h30m} # with all its packages
    slots: 8
  new:
    slot_hours: 730
    critical_path: 45 # models
    model: {median: 2m, p95: 2m40s}
    month_end_slots: 500
    month_end_work: 2 # times the closing domain's usual
    limit: 3h
  differences:
    per_wave: 3 # defects of the new models
    within: 45d # of the wave's start
    mend: {median: 3d, p95: 8d} # once found
    late: 0.001 # the share of rows that change after the cutoff
    sample_rows: 2 # of each table
  consumers:
    reports: 600
    systems: 40
    copy_back: 15 # of the systems
    repoint: {median: 100d, p95: 300d} # after the switch
    retire_by_date: false
  cost:
    slot_hour: 0.06
    terabyte: 6.25
    copy_back: 0.25 # a table and a night
    analysts: {daily: 200, median_tb: 0.02, p95_tb: 0.2, cap_tb: 1}
    pipelines: {daily: 8, median_tb: 0.2, p95_tb: 1, cap_tb: 10}
    runaway: 0.01 # the share of queries that scan everything
    runaway_tb: 30
  layers:
    people: 200
    orders: 20 # a night
    erasures: 12
    bad_nights: 4
    landing: 30d
    staging: 90d
    expire: true
    pseudonyms: true
    log_reads: true
    assertions: true
    select_all: false
