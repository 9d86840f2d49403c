# Runs every compile and link of a project through buildtrend-launch. Use either of
#
#   include(BuildTrend)
#   cmake -DCMAKE_PROJECT_INCLUDE=/usr/local/share/buildtrend/BuildTrend.cmake ...
#
# and after the build, `buildtrend import BUILD_FOLDER`. BUILDTREND_LAUNCHER names the program if
# it is not found, and -DBUILDTREND_ENABLE=OFF switches all of this off.
include_guard(GLOBAL)

option(BUILDTREND_ENABLE "Record the time and memory of each compile and link" ON)
get_property(_buildtrend_in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
if(_buildtrend_in_try_compile OR NOT BUILDTREND_ENABLE)
  return()
endif()

# The launcher is next to an installed module, or one in buildtrend's own source. A project's copy
# looks on PATH, and then where the templates for GitLab and GitHub unpack the tarball.
set(_buildtrend_beside "")
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/templates")
  set(_buildtrend_beside "${CMAKE_CURRENT_LIST_DIR}/../../bin")
elseif(EXISTS "${CMAKE_CURRENT_LIST_DIR}/../src/launcher")
  set(_buildtrend_beside "${CMAKE_CURRENT_LIST_DIR}/../build")
endif()
set(_buildtrend_unpacked "${CMAKE_CURRENT_LIST_DIR}/../.buildtrend/bin")
if(DEFINED ENV{RUNNER_TEMP})
  list(APPEND _buildtrend_unpacked "$ENV{RUNNER_TEMP}/buildtrend/bin")
endif()
find_program(BUILDTREND_LAUNCHER buildtrend-launch NO_CMAKE_FIND_ROOT_PATH
  HINTS ${_buildtrend_beside} PATHS ${_buildtrend_unpacked}
  DOC "The program that records each compile and link")
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(WARNING "BuildTrend needs CMake 3.21 or newer; nothing will be recorded.")
  return()
elseif(NOT EXISTS "${BUILDTREND_LAUNCHER}")
  message(WARNING "buildtrend-launch was not found, so nothing will be recorded. "
    "Put it on PATH, or give its full path in BUILDTREND_LAUNCHER.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(_buildtrend_json_string out text)
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" text "${text}")
  string(REGEX REPLACE "[\t\r\n]" " " text "${text}")
  set(${out} "\"${text}\"" PARENT_SCOPE)
endfunction()

function(_buildtrend_describe out target type directory)
  get_property(labels TARGET "${target}" PROPERTY LABELS)
  get_property(directory_labels DIRECTORY "${directory}" PROPERTY LABELS)
  list(APPEND labels ${directory_labels})
  list(REMOVE_DUPLICATES labels)
  set(texts "")
  foreach(label IN LISTS labels)
    _buildtrend_json_string(label "${label}")
    string(APPEND texts ", ${label}")
  endforeach()
  string(REGEX REPLACE "^, " "" texts "${texts}")
  _buildtrend_json_string(name "${target}")
  set(${out} "{\"name\": ${name}, \"type\": \"${type}\", \"labels\": [${texts}]}" PARENT_SCOPE)
endfunction()

# Puts the launcher in front of any that the target has, such as ccache.
function(_buildtrend_wrap target directory)
  set(launcher "${BUILDTREND_LAUNCHER}" "--build-dir=${CMAKE_BINARY_DIR}" "--target=${target}")
  set(tools LINKER COMPILER)

  # The older way to use ccache comes first on the line, where it would take us for the compiler.
  get_property(rule TARGET "${target}" PROPERTY RULE_LAUNCH_COMPILE)
  while(NOT rule AND directory)
    get_property(rule DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_COMPILE)
    get_property(directory DIRECTORY "${directory}" PROPERTY PARENT_DIRECTORY)
  endwhile()
  if(NOT rule)
    get_property(rule GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  endif()
  if(rule AND NOT rule MATCHES " --(launch|instrument) ") # CTest's own pass everything on
    list(JOIN launcher "\" \"" words)
    set_property(TARGET "${target}" PROPERTY RULE_LAUNCH_COMPILE "\"${words}\" ${rule}")
    set(tools LINKER)
  endif()

  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(language IN LISTS languages)
    foreach(tool IN LISTS tools)
      get_property(existing TARGET "${target}" PROPERTY ${language}_${tool}_LAUNCHER)
      list(FILTER existing EXCLUDE REGEX "(^|/)buildtrend-launch$")
      set_property(TARGET "${target}" PROPERTY ${language}_${tool}_LAUNCHER ${launcher} ${existing})
    endforeach()
  endforeach()
endfunction()

# Wraps the targets of a directory and of those below it, and appends their JSON to `entries`.
function(_buildtrend_visit directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(type TARGET "${target}" PROPERTY TYPE)
    if(NOT type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
      _buildtrend_wrap("${target}" "${directory}")
    endif()
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      _buildtrend_describe(entry "${target}" "${type}" "${directory}")
      string(APPEND entries ",\n  ${entry}")
    endif()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _buildtrend_visit("${child}")
  endforeach()
  set(entries "${entries}" PARENT_SCOPE)
endfunction()

function(_buildtrend_finish)
  set(entries "")
  _buildtrend_visit("${CMAKE_SOURCE_DIR}")
  string(REGEX REPLACE "^," "" entries "${entries}")
  _buildtrend_json_string(source "${CMAKE_SOURCE_DIR}")
  _buildtrend_json_string(binary "${CMAKE_BINARY_DIR}")
  # Beside the log folder, so that the log can be emptied without configuring again.
  file(WRITE "${CMAKE_BINARY_DIR}/buildtrend-targets.json"
    "{\"buildtrend_launch\": 1, \"source_dir\": ${source}, \"binary_dir\": ${binary}, "
    "\"targets\": [${entries}\n]}\n")
endfunction()

# At the very end all targets exist, with their labels and launchers. And since no CMAKE_*_LAUNCHER
# variable is set, try_compile is not affected.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _buildtrend_finish)
cmake_policy(POP)
