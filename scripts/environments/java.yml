# Runs H2, on which tests execute the statements for Oracle, SQL Server and Db2.
name: java
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
