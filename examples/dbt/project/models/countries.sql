{{ config(meta={"ms": 1800}) }}
select distinct country from {{ ref("customers") }}
