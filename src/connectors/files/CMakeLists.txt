find_package(simdjson REQUIRED)
penstock_find_library(iconv iconv.h)
penstock_module(files penstock_duckdb simdjson::simdjson deps::iconv deps::zstd ZLIB::ZLIB)
# GCC would merge the copies of the parser's small structs into moves that stall the processor.
set_source_files_properties(json_record.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize SKIP_PRECOMPILE_HEADERS ON)
