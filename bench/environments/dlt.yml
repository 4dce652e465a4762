# dlt, with ConnectorX to read.
name: bench-dlt
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - dlt[sql_database,postgres,parquet,sqlalchemy]==1.31.0
      - connectorx==0.4.6
      - pymysql==1.1.2
