# Installs the shells' completions, as the program prints them.
function(install_completion shell place)
  set(file "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/${place}")
  message(STATUS "Installing: ${file}")
  execute_process(COMMAND ${built_program} completion ${shell} OUTPUT_VARIABLE script COMMAND_ERROR_IS_FATAL ANY)
  file(WRITE "${file}" "${script}")
endfunction()

install_completion(bash bash-completion/completions/penstock)
install_completion(zsh zsh/site-functions/_penstock)
install_completion(fish fish/vendor_completions.d/penstock.fish)
