# A small estate, over enough months for its tables to switch and retire.
version: 1
name: migration
seed: 7
calendar: {from: 2026-01-01, to: 2026-08-10, due: "+1d 02:00"}
sources:
  - {name: erp, feed: {lag: 5m, outage: 0.1, outage_length: 5h, probe: 30m}}
triggers:
  - {kind: readiness, until: watermark, timeout: 90m, on_timeout: run}
slots: 100
migration:
  tables: 8
  models: 8
  waves: [1, 1]
  new: {slot_hours: 100, critical_path: 3}
  differences: {per_wave: 1, within: 10d}
  consumers: {repoint: 20d}
  cost: {analysts: {daily: 3}, pipelines: {daily: 1}, runaway: 0.1}
  layers: {people: 10, orders: 2, erasures: 2}
