{{ config(meta={"ms": 600}) }}
select *, (select count(*) from {{ ref("clicks") }}) as clicks from {{ ref("revenue") }}
