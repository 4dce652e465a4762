penstock_find_library(iconv iconv.h)
penstock_module(files penstock_duckdb nlohmann_json::nlohmann_json deps::iconv deps::zstd ZLIB::ZLIB)
