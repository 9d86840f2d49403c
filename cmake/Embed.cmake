# buildtrend_embed(TARGET SYMBOL FILE) puts FILE into TARGET. src/base/embedded.h reads it.
function(buildtrend_embed target symbol path)
  get_filename_component(path "${path}" ABSOLUTE)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
__asm__(".pushsection .rodata\n"
        ".global @symbol@, @symbol@_end\n"
        ".balign 16\n"
        "@symbol@: .incbin \"@path@\"\n"
        "@symbol@_end: .byte 0\n"
        ".popsection\n");
]])
  # The definition changes with the content, so that a compiler cache cannot serve a stale copy.
  set(digest "")
  if(EXISTS "${path}")
    file(MD5 "${path}" digest)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  endif()
  set_source_files_properties("${source}" PROPERTIES
    OBJECT_DEPENDS "${path}" COMPILE_DEFINITIONS "BT_CONTENT=${digest}")
  target_sources(${target} PRIVATE "${source}")
endfunction()
