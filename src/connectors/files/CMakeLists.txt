find_package(ZLIB REQUIRED)
penstock_find_library(iconv iconv.h)
penstock_find_library(zstd zstd.h)
penstock_module(files penstock_duckdb nlohmann_json::nlohmann_json deps::iconv deps::zstd ZLIB::ZLIB)
