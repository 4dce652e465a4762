find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(penstock ${sources})
target_compile_definitions(penstock PRIVATE PENSTOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(penstock PRIVATE penstock_stream penstock_spark penstock_pipeline penstock_server_api penstock_server_worker
                                       CLI11::CLI11 nlohmann_json::nlohmann_json)
# Unlike RUNPATH, RPATH comes before LD_LIBRARY_PATH, which Hadoop and database clients fill with older libraries.
target_link_options(penstock PRIVATE LINKER:--disable-new-dtags)
# The parser's header is large, and none of its code is worth optimising.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
