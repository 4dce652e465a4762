find_package(FastFloat REQUIRED)
find_package(simdutf REQUIRED)
penstock_find_library(xxhash xxhash.h)
penstock_module(core Threads::Threads simdutf::simdutf deps::xxhash FastFloat::fast_float nlohmann_json::nlohmann_json)
