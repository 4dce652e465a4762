# Registers the connector in FOLDER: its systems.h has `systems::kAll`, and its connector.h has `kConnector`.
# The reader of a log is built on a connector, so the folder WITH_LOG has the connector.h that counts.
macro(penstock_connector folder)
  cmake_parse_arguments(connector "" WITH_LOG "" ${ARGN})
  set(code ${folder})
  if(connector_WITH_LOG)
    set(code ${connector_WITH_LOG})
  endif()
  list(APPEND connector_libraries penstock_${code})
  string(APPEND systems_includes "#include \"connectors/${folder}/systems.h\"\n")
  string(APPEND systems_entries "    {\"${folder}\", ${folder}::systems::kAll},\n")
  string(APPEND connector_includes "#include \"connectors/${code}/connector.h\"\n")
  string(APPEND connector_entries "    {\"${folder}\", ${code}::kConnector},\n")
endmacro()

function(penstock_write_list file includes type name entries)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${file} @ONLY CONTENT "#pragma once
@includes@namespace penstock {
inline constexpr std::pair<std::string_view, @type@> @name@[] = {
@entries@};
}
")
endfunction()

# The library penstock_connectors, with all that were registered. The arguments are what else it links to.
function(penstock_connector_registry)
  penstock_write_list(all_systems.h "${systems_includes}" "std::span<const Dialect>" kSystemsByConnector "${systems_entries}")
  penstock_write_list(all_connectors.h "${connector_includes}" Connector kConnectors "${connector_entries}")
  penstock_module(connectors ${connector_libraries} ${ARGN})
  target_include_directories(penstock_connectors PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
