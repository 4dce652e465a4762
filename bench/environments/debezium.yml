# The Java that Debezium runs on. Debezium itself comes through the machine's own Maven: see bench/streams/debezium.
name: bench-debezium
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
