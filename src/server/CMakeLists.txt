penstock_find_library(sqlite3 sqlite3.h)
penstock_find_library(sodium sodium.h)
penstock_module(server penstock_datax penstock_http deps::sqlite3 deps::sodium nlohmann_json::nlohmann_json)
# The server waits for SQLite and for its workers. Only what every row passes through is worth optimising.
file(GLOB unhurried CONFIGURE_DEPENDS *.cpp)
list(FILTER unhurried EXCLUDE REGEX "/(json|store)\\.cpp$")
set_source_files_properties(${unhurried} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
