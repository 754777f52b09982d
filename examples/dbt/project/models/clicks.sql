{{ config(
    materialized="incremental",
    incremental_strategy="microbatch",
    event_time="clicked_at",
    batch_size="day",
    lookback=2,
    begin=(modules.datetime.date.today() - modules.datetime.timedelta(days=4)).isoformat(),
    meta={"ms": 800},
) }}
select * from {{ source("raw", "clicks") }}
