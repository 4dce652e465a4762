# The real Milvus server, Milvus Lite 2.5 for the newer vector types, and the client that reads them back.
name: milvus
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pymysql=1
  - pip:
      - milvus==2.3.5  # the last release with a build for Linux
      - milvus-lite==2.5.1
      - pymilvus==2.6.*
      - orjson==3.*
      - pyarrow==21.*
