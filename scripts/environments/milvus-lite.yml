# Milvus Lite 3, for nullable fields and defaults. It cannot share an environment with version 2.
name: milvus-lite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - milvus-lite==3.*
      - pymilvus==2.6.*
