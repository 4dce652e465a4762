find_package(OpenSSL REQUIRED)
penstock_module(spark penstock_engine OpenSSL::SSL nlohmann_json::nlohmann_json)

file(READ driver.py driver_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS driver.py)
file(CONFIGURE OUTPUT driver_script.inc CONTENT "R\"python(@driver_script@)python\"" @ONLY)
target_include_directories(penstock_spark PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
