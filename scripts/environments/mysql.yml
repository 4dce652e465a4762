# The MySQL server and client that tests and benchmarks run.
name: mysql
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mysql-server=8.4
  - mysql-client=8.4
