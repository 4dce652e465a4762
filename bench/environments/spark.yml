# Spark in local mode. The JDBC drivers come through the machine's own Maven.
name: bench-spark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - openjdk=21
  - pip
  - pip:
      - pyspark==4.3.0
