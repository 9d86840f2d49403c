cmake_minimum_required(VERSION 3.21)
project(tally LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(.)

add_library(words OBJECT text/words.c)
add_library(counts STATIC text/counts.c)
target_link_libraries(counts PRIVATE words)
set_target_properties(words counts PROPERTIES LABELS "text")

add_library(report SHARED report/filter.cpp report/report.cpp report/summary.cpp)
set_target_properties(report PROPERTIES LABELS "report")

add_executable(tally app/main.cpp)
target_link_libraries(tally PRIVATE counts report)
set_target_properties(tally PROPERTIES LABELS "app")

# A longer text for the smoke test: the sources themselves.
file(GLOB sources text/* report/*)
add_custom_target(corpus ALL COMMAND "${CMAKE_COMMAND}" -E cat ${sources} > corpus.txt
  BYPRODUCTS corpus.txt VERBATIM)
set_target_properties(corpus PROPERTIES LABELS "app")

enable_testing()
add_subdirectory(tests)
