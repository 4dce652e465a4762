# The compiler and the libraries that Penstock is built with.
name: penstock
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=15
  - cmake=4
  - ninja=1
  - ccache=4
  - mold=2
  - gtest=1
  - fmt=12
  - cli11=2
  - yaml-cpp=0.8
  - nlohmann_json=3
  - simdutf=8
  - simdjson=4
  - xxhash=0.8
  - openssl=3
  - zlib=1
  - zstd=1.5
  - libiconv=1
  - libpq=18
  - mariadb-connector-c=3.4
  - libduckdb=1.5.1
  - libcurl=8
  - fast_float=8
  - rocksdb=11
  - libsqlite=3
  - libsodium=1
  - cpp-httplib=0.43
  - unixodbc=2
