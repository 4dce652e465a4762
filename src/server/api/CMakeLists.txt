find_package(OpenSSL REQUIRED)
penstock_module(server_api penstock_server OpenSSL::SSL)
# Handlers only pass rows along, and the HTTP library's header is large.
target_compile_options(penstock_server_api PRIVATE -O0)
set_target_properties(penstock_server_api PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
target_compile_definitions(penstock_server_api PRIVATE PENSTOCK_VERSION="${PROJECT_VERSION}")

set(PENSTOCK_EDITOR_DIR "" CACHE PATH "A built editor to embed, instead of building web/")
set(editor ${PENSTOCK_EDITOR_DIR})
if(NOT editor)
  set(editor ${CMAKE_CURRENT_BINARY_DIR}/editor)
  file(GLOB_RECURSE editor_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/src/* ${PROJECT_SOURCE_DIR}/web/public/*)
  file(GLOB editor_settings CONFIGURE_DEPENDS LIST_DIRECTORIES false ${PROJECT_SOURCE_DIR}/web/*)
  set(editor_page ${editor}/index.html)
  add_custom_command(OUTPUT ${editor_page} COMMAND ${PROJECT_SOURCE_DIR}/scripts/build-editor ${editor}
                     DEPENDS ${editor_sources} ${editor_settings} COMMENT "Building the editor")
endif()

# It runs in every build, and leaves the source file alone unless something in it has changed.
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
add_custom_target(penstock_embed BYPRODUCTS ${embedded} DEPENDS ${editor_page}
                  COMMAND ${CMAKE_COMMAND} -DEDITOR=${editor} -DEXAMPLES=${PROJECT_SOURCE_DIR}/examples
                          -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_files.cmake)
# A library of its own, so that nothing else waits for the editor to be built.
add_library(penstock_embedded STATIC ${embedded})
target_include_directories(penstock_embedded PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(penstock_embedded PROPERTIES EDITOR_FOLDER ${editor})
add_dependencies(penstock_embedded penstock_embed)
target_link_libraries(penstock_server_api INTERFACE penstock_embedded)
