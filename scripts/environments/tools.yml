# What scripts/test and scripts/lint run.
name: tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytest=9
  - pytest-xdist=3
  - pymysql=1
  - psycopg=3
  - python-duckdb=1.5.1
  - trustme=1
  - pyyaml=6
  - jsonschema=4
  - clang-tools=22
  - clang-22=22  # its own headers, which clang-tidy needs
  - ruff=0.16
  - mypy=2
  - pip
  - pip:
      - playwright==1.65.*
