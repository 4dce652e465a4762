# A real Spark, for a standalone cluster on loopback.
name: spark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - openjdk=21
  - pip
  - pip:
      - pyspark==4.3.0
