find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE penstock_stream GTest::gmock GTest::gtest_main)
target_compile_options(unit_tests PRIVATE -O0)
