{{ config(meta={"ms": 900}) }}
select id, customer_id, amount * {{ var("sign", 1) }} as amount from {{ source("raw", "orders") }}
