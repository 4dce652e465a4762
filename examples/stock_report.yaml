# Values the stock in a CSV file, and gives each product its share of its category. It needs no server.
name: stock_report
connections:
  shop: duckdb:stock_report.duckdb
steps:
  - {name: catalogue, type: input, path: products.csv}
  - {name: stocked, type: filter, from: catalogue, where: in_stock > 0}
  - {name: valued, type: compute, from: stocked, fields: {value: price * in_stock}}
  - {name: categories, type: aggregate, from: valued, by: category, fields: {category_value: sum(value)}}
  - {name: compared, type: join, from: [valued, categories], match: {category: category}}
  - name: shares
    type: compute
    from: compared
    fields:
      percent: round(100 * value / category_value, 1)   # a quotient of decimals must say where it ends
  - {name: chosen, type: select, from: shares, keep: [sku, name, category, value, percent]}
  - {name: report, type: output, from: chosen, connection: shop, table: stock, create: true, mode: replace}
layout:   # where the editor draws the steps
  catalogue: [0, 0]
  stocked: [304, 0]
  valued: [0, 144]
  categories: [304, 208]
  compared: [608, 144]
  shares: [0, 432]
  chosen: [304, 432]
  report: [608, 432]
