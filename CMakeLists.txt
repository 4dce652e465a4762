cmake_minimum_required(VERSION 3.28)
project(penstock VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set(CMAKE_LINKER_TYPE MOLD)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fpch-preprocess)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# A library that ships without a CMake package, as the target deps::NAME.
function(penstock_find_library name header)
  find_path(${name}_INCLUDE ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  find_library(${name}_LIBRARY ${name} PATH_SUFFIXES ${ARGN} REQUIRED)
  add_library(deps::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(deps::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                                 INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE})
endfunction()

penstock_find_library(zstd zstd.h)

# The sources of the current folder as the library penstock_NAME; further arguments are what it links to.
function(penstock_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(penstock_${name} STATIC ${sources})
  target_include_directories(penstock_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(penstock_${name} PUBLIC fmt::fmt ${ARGN})
  if(name STREQUAL core)
    target_precompile_headers(penstock_core PRIVATE precompiled.h)
  else()
    target_precompile_headers(penstock_${name} REUSE_FROM penstock_core)
  endif()
endfunction()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS src/CMakeLists.txt)
list(REMOVE_ITEM modules ${PROJECT_SOURCE_DIR}/src/core/CMakeLists.txt)
add_subdirectory(src/core)
foreach(module ${modules})
  cmake_path(GET module PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
