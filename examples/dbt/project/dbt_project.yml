# A small shop, whose builds are recorded in the folders beside this one.
name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

on-run-start: ["{{ land_raw_tables() }}"]
on-run-end: ["checkpoint"]

models:
  shop:
    +materialized: table
    +pre-hook: "{{ work() }}"
