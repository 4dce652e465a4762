# Loads a CSV file into a DuckDB file next to it. It needs no server, and can be run any number of times.
name: quickstart
connections:
  shop: duckdb:quickstart.duckdb
steps:
  - name: catalogue
    type: input
    path: products.csv
  - name: products
    type: output
    from: catalogue
    connection: shop
    table: products
    create: true    # with types found from the file: sku stays text, price becomes a decimal
    mode: replace   # a second run replaces the rows instead of adding to them
