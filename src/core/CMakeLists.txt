find_package(simdutf REQUIRED)
penstock_find_library(xxhash xxhash.h)
penstock_module(core Threads::Threads simdutf::simdutf deps::xxhash)
