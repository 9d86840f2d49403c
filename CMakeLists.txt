cmake_minimum_required(VERSION 3.21)
project(buildtrend VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)
include(cmake/Embed.cmake)
include(cmake/Web.cmake)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(BUILDTREND_TESTS "Build the unit tests" OFF)
option(BUILDTREND_FUZZ "Build the fuzzer; needs the flags of the fuzz preset" OFF)
option(BUILDTREND_TSAN "Show GLib's locks to ThreadSanitizer; see the thread preset" OFF)
option(BUILDTREND_PCH "Precompile GLib's header: quicker, but clang-tidy cannot use the build" OFF)
option(BUILDTREND_WERROR "Treat warnings as errors" OFF)
find_file(BUILDTREND_FONT DejaVuSans.ttf REQUIRED DOC "The font that is embedded for charts"
  PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF truetype fonts)

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
  -Wno-missing-field-initializers $<$<BOOL:${BUILDTREND_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.56
  jansson
  libarchive>=3.3.3
  libcurl>=7.62
  libmicrohttpd
  libpq
  libpng>=1.6.22
  libxml-2.0
  libxxhash>=0.8
  libzstd
  sqlite3>=3.35
  yajl>=2.1
  zlib)
# Only their headers: src/pages/drawing.c loads them when a chart is drawn.
pkg_check_modules(DRAWING REQUIRED fontconfig>=2.12.5 pangocairo)
# libcsv has no pkg-config file.
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

# Everything but main() is one library, which the unit tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(cli/main|launcher/[^/]*)\\.c$")
add_library(buildtrend_core STATIC ${sources})
target_include_directories(buildtrend_core PUBLIC src ${CSV_INCLUDE_DIR})
target_include_directories(buildtrend_core SYSTEM PRIVATE ${DRAWING_INCLUDE_DIRS})
target_link_libraries(buildtrend_core PUBLIC
  PkgConfig::LIBRARIES ${CSV_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)
target_compile_definitions(buildtrend_core PUBLIC
  BT_VERSION="${PROJECT_VERSION}"
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56
  GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56)
if(BUILDTREND_PCH)
  target_precompile_headers(buildtrend_core PRIVATE <glib.h>)
endif()

buildtrend_embed(buildtrend_core bt_embedded_font "${BUILDTREND_FONT}")
buildtrend_embed(buildtrend_core bt_graphql_builtin src/graphql/builtin.graphql)
buildtrend_embed(buildtrend_core bt_embedded_site_css src/pages/site.css)
buildtrend_embed(buildtrend_core bt_embedded_cdash_schema src/cdash/graphql/schema.graphql)
buildtrend_embed(buildtrend_core bt_embedded_shell shell/buildtrend.sh)
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" templates/git*/*)
buildtrend_embed_texts(buildtrend_core bt_embedded_templates cmake/BuildTrend.cmake ${templates})
buildtrend_embed_web(buildtrend_core)

# Named by number and not by the glob, so that a gap or a stray file fails the build.
file(GLOB migration_files CONFIGURE_DEPENDS src/store/migrations/*.sql)
list(LENGTH migration_files schema_version)
foreach(version RANGE 1 ${schema_version})
  list(APPEND migrations src/store/migrations/${version}.sql)
endforeach()
buildtrend_embed_texts(buildtrend_core bt_embedded_migrations ${migrations})

add_executable(buildtrend src/cli/main.c)
target_link_libraries(buildtrend PRIVATE buildtrend_core)
include(cmake/Manual.cmake)

file(GLOB launcher_sources CONFIGURE_DEPENDS src/launcher/*.c)
add_executable(buildtrend-launch ${launcher_sources} src/base/machine.c src/model/credential.c)
target_include_directories(buildtrend-launch PRIVATE src)
target_compile_definitions(buildtrend-launch PRIVATE BT_VERSION="${PROJECT_VERSION}")

include(cmake/Install.cmake)
include(cmake/Deb.cmake)

if(BUILDTREND_TSAN)
  enable_testing()
  add_subdirectory(tests/thread)
endif()

if(BUILDTREND_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(BUILDTREND_TESTS OR BUILDTREND_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
