penstock_module(sql penstock_core)
# For all_systems.h. The connectors' records are constants, so this links to none of them.
set_source_files_properties(dialect_records.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
