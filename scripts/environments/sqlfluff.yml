# An independent parser, for the tests of generated CREATE TABLE statements.
name: sqlfluff
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - sqlfluff==4.5.*
