{{ config(severity="warn") }}
select * from {{ ref("customers") }} where id > 2
