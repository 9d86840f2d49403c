# The targets are compiled with the unit tests too, so that any compiler and clang-tidy see them.
file(GLOB targets CONFIGURE_DEPENDS *.c)
add_library(buildtrend_fuzz_targets OBJECT ${targets})
target_link_libraries(buildtrend_fuzz_targets PUBLIC buildtrend_core)
target_compile_definitions(buildtrend_fuzz_targets PRIVATE TESTS="${PROJECT_SOURCE_DIR}/tests")

if(BUILDTREND_FUZZ)
  add_executable(buildtrend-fuzz)
  target_link_libraries(buildtrend-fuzz PRIVATE buildtrend_fuzz_targets -fsanitize=fuzzer)
  set_target_properties(buildtrend-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()
