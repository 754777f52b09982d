{{ config(meta={"ms": 1200}) }}
select id, amount > 50 as is_large from {{ ref("stg_orders") }}
