find_package(simdjson REQUIRED)
penstock_find_library(iconv iconv.h)
penstock_module(files penstock_duckdb simdjson::simdjson deps::iconv deps::zstd ZLIB::ZLIB)
