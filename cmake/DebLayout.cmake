# CPack runs this on the installed files, to put them as Debian wants them.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
set(doc "${share}/doc/buildtrend")

file(RENAME "${doc}/LICENSE" "${doc}/copyright")
file(APPEND "${doc}/copyright" "
The program contains the DejaVu Sans font and some JavaScript libraries. Their
authors and licences are in /usr/share/doc/buildtrend/licenses. Some are under
the Apache License 2.0, /usr/share/common-licenses/Apache-2.0.
")

file(GLOB manuals "${share}/man/man1/*.1")
foreach(manual IN LISTS manuals)
  execute_process(COMMAND gzip -9 --no-name "${manual}" COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# Debian's zsh looks in site-functions only under /usr/local.
if(EXISTS "${share}/zsh/site-functions")
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
endif()
