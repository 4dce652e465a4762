# What `cmake --install` lays down, and so what scripts/package packs. The tree can be moved as a whole.
set(documents share/doc/penstock)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${documents})
install(DIRECTORY ../docs ../examples DESTINATION ${documents} PATTERN "*.duckdb*" EXCLUDE)

find_library(duckdb_LIBRARY duckdb REQUIRED)
cmake_path(GET duckdb_LIBRARY PARENT_PATH libraries)
cmake_path(GET libraries PARENT_PATH toolchain)
install(CODE "
  set(built_program [[$<TARGET_FILE:penstock>]])
  set(built_editor [[$<TARGET_PROPERTY:penstock_embedded,EDITOR_FOLDER>]])
  set(toolchain [[${toolchain}]])
  set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])
  set(CMAKE_STRIP [[${CMAKE_STRIP}]])")
install(SCRIPT program.cmake)
install(SCRIPT completions.cmake)
install(SCRIPT notices.cmake)
