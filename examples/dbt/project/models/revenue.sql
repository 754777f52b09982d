{{ config(meta={"ms": 1500}) }}
select country, sum(amount) as amount
from {{ ref("paid_orders") }} as orders
join {{ ref("customers") }} as customers on customers.id = orders.customer_id
group by country
