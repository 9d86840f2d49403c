# The assembler's DIRECTIVES make the bytes of SYMBOL from the files that follow.
function(_buildtrend_embed target symbol directives)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
__asm__(".pushsection .rodata\n"
        ".global @symbol@, @symbol@_end\n"
        ".balign 16\n"
        "@symbol@: @directives@\n"
        "@symbol@_end: .byte 0\n"
        ".popsection\n");
]])
  # The definition changes with the content, so that a compiler cache cannot serve a stale copy.
  set(digests "")
  foreach(path IN LISTS ARGN)
    if(EXISTS "${path}")
      file(MD5 "${path}" digest)
      string(APPEND digests "${digest}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    endif()
  endforeach()
  set_source_files_properties("${source}" PROPERTIES
    OBJECT_DEPENDS "${ARGN}" COMPILE_DEFINITIONS "BT_CONTENT=${digests}")
  target_sources(${target} PRIVATE "${source}")
endfunction()

# buildtrend_embed(TARGET SYMBOL FILE) puts FILE into TARGET. src/base/embedded.h reads it.
function(buildtrend_embed target symbol path)
  get_filename_component(path "${path}" ABSOLUTE)
  _buildtrend_embed(${target} ${symbol} ".incbin \\\"${path}\\\"" "${path}")
endfunction()

# buildtrend_embed_texts(TARGET SYMBOL PATH...) embeds text files of the project as a run of C
# strings: the first file's path, its text, the second file's path, and so on.
function(buildtrend_embed_texts target symbol)
  set(directives "")
  set(files "")
  foreach(path IN LISTS ARGN)
    list(APPEND files "${PROJECT_SOURCE_DIR}/${path}")
    string(APPEND directives
      [[.asciz \"]] "${path}" [[\"; .incbin \"]] "${PROJECT_SOURCE_DIR}/${path}" [[\"; .byte 0\n]])
  endforeach()
  _buildtrend_embed(${target} ${symbol} "${directives}" ${files})
endfunction()
