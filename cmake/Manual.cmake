# The man page and the shells' completions, which the program itself prints.
function(buildtrend_install_printed name destination)
  set(file "${PROJECT_BINARY_DIR}/manual/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/manual")
  add_custom_command(TARGET buildtrend POST_BUILD BYPRODUCTS "${file}" VERBATIM
    COMMAND buildtrend ${ARGN} > "${file}")
  install(FILES "${file}" DESTINATION "${destination}")
endfunction()

set(BUILDTREND_ZSH_DIR "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" CACHE STRING
  "Where zsh's completion is installed")
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  buildtrend_install_printed(buildtrend.1 "${CMAKE_INSTALL_MANDIR}/man1" manual)
  file(WRITE "${PROJECT_BINARY_DIR}/manual/buildtrend-launch.1" ".so man1/buildtrend.1\n")
  install(FILES "${PROJECT_BINARY_DIR}/manual/buildtrend-launch.1"
    DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  buildtrend_install_printed(buildtrend "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
    completion bash)
  buildtrend_install_printed(_buildtrend "${BUILDTREND_ZSH_DIR}" completion zsh)
endif()
