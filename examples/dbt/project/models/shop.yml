sources:
  - name: raw
    tables:
      - name: orders
        config:
          loaded_at_field: loaded_at
          freshness: {warn_after: {count: 6, period: hour}, error_after: {count: 1, period: day}}
        columns:
          - {name: id, data_tests: [unique]}
      - name: clicks
        config: {event_time: clicked_at}

models:
  - name: stg_orders
    columns:
      - name: customer_id
        data_tests:
          - relationships: {arguments: {to: ref('customers'), field: id}}

unit_tests:
  - name: large_orders
    model: order_sizes
    given:
      - {input: ref('stg_orders'), rows: [{id: 1, amount: 60}]}
    expect: {rows: [{id: 1, is_large: true}]}

exposures:
  - name: morning_report
    type: dashboard
    owner: {name: Finance}
    depends_on: [ref('dashboard')]
