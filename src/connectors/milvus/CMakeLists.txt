# milvus.proto as constants: a struct for each message, enum and service, in which each name is its number.
file(READ milvus.proto proto)
string(REGEX REPLACE "(//|syntax |package )[^\n]*" "" proto "${proto}")
string(REGEX REPLACE "rpc ([A-Za-z]+)[^\n]* returns \\(Status\\)" "static constexpr Method \\1{\"\\1\", true}" proto "${proto}")
string(REGEX REPLACE "rpc ([A-Za-z]+)[^;]*" "static constexpr Method \\1{\"\\1\", false}" proto "${proto}")
string(REGEX REPLACE "\n  ([A-Za-z0-9 ]+ )?([A-Za-z0-9_]+ = [0-9]+)" "\n  static constexpr int \\2" proto "${proto}")
string(REGEX REPLACE "\n(message|enum|service) " "\nstruct " proto "${proto}")
string(REPLACE "\n}" "\n};" proto "${proto}")
file(CONFIGURE OUTPUT generated/milvus_proto.h @ONLY CONTENT "#pragma once
namespace penstock::milvus::proto {
struct Method { const char* name; bool returns_bare_status; };
@proto@}
")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS milvus.proto)

penstock_module(milvus penstock_http penstock_files penstock_services)
target_include_directories(penstock_milvus SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
