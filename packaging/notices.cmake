# Installs the licences of the conda packages that own the files in `bundled`, and of the editor's npm packages.
cmake_policy(VERSION 3.25)

set(licenses "${CMAKE_INSTALL_PREFIX}/share/doc/penstock/licenses")
set(compiled_in include/CLI/CLI.hpp include/fast_float/fast_float.h include/httplib.h include/nlohmann/json.hpp)
set(unowned ${bundled} ${compiled_in})

set(index "# Third-party software

Each package's licence is in the folder of its name. The libraries are conda-forge's builds, whose recipes name their
sources. They are stripped, and the folder that they were installed in is blanked. Each can be replaced by another build.
The editor's packages are in [editor.md](editor.md), and its font in @fontsource-variable/inter.

| Package | Version | Build | Licence |
|---|---|---|---|
")

file(GLOB records ${toolchain}/conda-meta/*.json)
foreach(record ${records})
  file(READ ${record} package)
  string(JSON files GET "${package}" files)
  set(is_bundled FALSE)
  foreach(place ${unowned})
    string(FIND "${files}" "\"${place}\"" found)
    if(found GREATER -1)
      set(is_bundled TRUE)
      list(REMOVE_ITEM unowned ${place})
    endif()
  endforeach()
  # GCC's libraries come with the exception to the GPL, but not with its text.
  if(record MATCHES "/ld_impl_[^/]*$")
    string(JSON linker GET "${package}" extracted_package_dir)
    file(INSTALL ${linker}/info/licenses/COPYING3 DESTINATION "${licenses}" RENAME GPL-3.0.txt MESSAGE_NEVER)
  endif()
  if(NOT is_bundled)
    continue()
  endif()

  foreach(member name version build license extracted_package_dir)
    string(JSON ${member} GET "${package}" ${member})
  endforeach()
  if(NOT EXISTS ${extracted_package_dir}/info)
    message(FATAL_ERROR "The licence of ${name} has gone from conda's cache. Delete ${toolchain} and build again.")
  endif()
  file(GLOB_RECURSE texts ${extracted_package_dir}/share/licenses/*)
  file(GLOB declared ${extracted_package_dir}/info/licenses/*)
  file(INSTALL ${texts} ${declared} DESTINATION "${licenses}/${name}" MESSAGE_NEVER)
  if(NOT texts AND NOT declared)
    file(WRITE "$ENV{DESTDIR}${licenses}/${name}/LICENSE" "SPDX-License-Identifier: ${license}\n")
  endif()
  string(APPEND index "| ${name} | ${version} | ${build} | ${license} |\n")
endforeach()
if(unowned)
  message(FATAL_ERROR "No conda package owns ${unowned}, so its licence is unknown")
endif()

message(STATUS "Installing: $ENV{DESTDIR}${licenses}")
file(WRITE "$ENV{DESTDIR}${licenses}/README.md" "${index}")
file(INSTALL ${built_editor}/licenses.md DESTINATION "${licenses}" RENAME editor.md MESSAGE_NEVER)
# Vite lists the packages whose scripts it bundles, and so misses the font.
file(INSTALL ${CMAKE_CURRENT_LIST_DIR}/../web/node_modules/@fontsource-variable/inter/LICENSE
     DESTINATION "${licenses}/@fontsource-variable/inter" MESSAGE_NEVER)
