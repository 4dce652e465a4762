# Installs the program, and under lib/penstock the files of the toolchain that it needs. Those keep their places,
# because libstdc++ finds the time zones, and Penstock the login plug-ins, from where the libraries are.
# Sets `bundled` to their paths within the toolchain.
cmake_policy(VERSION 3.25)

# These are opened on first use, so nothing is linked to them.
set(on_demand auth_gssapi_client caching_sha2_password client_ed25519 dialog mysql_clear_password parsec sha256_password)
list(TRANSFORM on_demand REPLACE ".+" "${toolchain}/lib/mariadb/plugin/\\0.so")
list(APPEND on_demand ${toolchain}/lib/libduckdb.so)

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${built_program} MODULES ${on_demand} RESOLVED_DEPENDENCIES_VAR linked
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt)\\.so" CONFLICTING_DEPENDENCIES_PREFIX spelled)
# The libraries' search paths spell one folder in several ways, which CMake takes for different files.
foreach(name ${spelled_FILENAMES})
  list(APPEND linked ${spelled_${name}})
endforeach()

set(bundled)
foreach(file ${linked} ${on_demand})
  cmake_path(NORMAL_PATH file)
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${toolchain} OUTPUT_VARIABLE place)
  if(place MATCHES "^\\.\\.")
    message(FATAL_ERROR "${file} is not from the toolchain in ${toolchain}")
  endif()
  list(APPEND bundled ${place})
endforeach()
list(REMOVE_DUPLICATES bundled)

# Conda writes the toolchain's folder into libraries, as the place of their settings and modules. On another machine
# anyone might own that folder, so it gives way to a name of the same length that never exists.
string(REGEX REPLACE "[][\\.*^$|]" "\\\\\\0" toolchain_pattern "${toolchain}")
string(REGEX REPLACE "." "/" slashes "${toolchain}")
string(REGEX REPLACE "^............(.*)" "/nonexistent\\1" nowhere "${slashes}")

function(install_binary file place)
  set(copy "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${place}")
  message(STATUS "Installing: ${copy}")
  cmake_path(GET copy PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  # A running program keeps the file that it has open, as long as that is replaced and not written to.
  file(REMOVE "${copy}")
  execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded -o "${copy}" "${file}" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND env LC_ALL=C sed -i "s|${toolchain_pattern}|${nowhere}|g" "${copy}" COMMAND_ERROR_IS_FATAL ANY)
  file(CHMOD "${copy}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()

foreach(place ${bundled})
  install_binary(${toolchain}/${place} lib/penstock/${place})
endforeach()
install_binary(${built_program} bin/penstock)
file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/penstock"
     NEW_RPATH "$ORIGIN/../lib/penstock/lib:$ORIGIN/../lib/penstock/lib/mariadb")

file(INSTALL ${toolchain}/share/zoneinfo/tzdata.zi ${toolchain}/share/zoneinfo/leapseconds
     DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/penstock/share/zoneinfo")
list(APPEND bundled share/zoneinfo/tzdata.zi)
