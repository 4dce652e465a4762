# The PostgreSQL server and client that tests and benchmarks run.
name: postgresql
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=18
  - pgvector
