{# Stands in for the loader that fills the sources. #}
{% macro land_raw_tables() %}
  create schema if not exists raw;
  create or replace table raw.orders as
    select n as id, n % 3 + 1 as customer_id, n * 10 as amount, now()::timestamp - interval 2 hour as loaded_at
    from range(1, 10) as numbers(n);
  create or replace table raw.clicks as
    select n as id, now()::timestamp - to_hours(n) as clicked_at from range(1, 96) as numbers(n);
{% endmacro %}

{# Stands in for a warehouse's work: each model takes the milliseconds that its meta names, times the variable pace. #}
{% macro work() %}
  select sleep_ms({{ (model.config.meta.get("ms", 0) * var("pace", 1)) | int }})
{% endmacro %}
