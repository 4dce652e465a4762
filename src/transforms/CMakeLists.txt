find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(simdutf REQUIRED)
penstock_module(transforms penstock_pipeline penstock_duckdb penstock_http OpenSSL::Crypto nlohmann_json::nlohmann_json
                simdjson::simdjson)
# These run once a step, and optimising the JSON library's templates would take longer than they ever do.
set_source_files_properties(aggregate_parts.cpp bound_expression.cpp exact_arithmetic.cpp plan_mixing.cpp
                            plan_rules.cpp query.cpp syntax_tree.cpp
                            PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
