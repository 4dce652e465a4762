# The targets go into the unit tests, which replay their seeds, and into the libFuzzer program of scripts/fuzz.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(fuzz_targets STATIC ${sources})
target_link_libraries(fuzz_targets PUBLIC penstock_stream penstock_server penstock_spark)
target_compile_options(fuzz_targets PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE fuzz_targets)

file(GLOB seeds CONFIGURE_DEPENDS logs/* ${PROJECT_SOURCE_DIR}/examples/*.yaml)
foreach(seed ${seeds})
  cmake_path(GET seed FILENAME name)
  configure_file(${seed} ${PROJECT_BINARY_DIR}/fuzz_seeds/${name} COPYONLY)
endforeach()

add_executable(fuzz main.cpp)
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
