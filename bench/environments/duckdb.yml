# The newest DuckDB with both scanners on PyPI. DuckDB checks their signatures when it loads them.
name: bench-duckdb
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - duckdb==1.5.5
      - duckdb-extension-mysql-scanner==1.5.5
      - duckdb-extension-postgres-scanner==1.5.5
