# The official Tablestore SDK, on which the tests' stand-in is built.
name: tablestore
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - tablestore==6.1.0
