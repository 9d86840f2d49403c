# One stage of a CTest dashboard, so that ci.sh can time each as a section:
#
#   ctest -S dashboard.cmake -DSTAGE=configure|build|test|submit -DBUILD_DIR=... -DURL=...
cmake_minimum_required(VERSION 3.21)

cmake_host_system_information(RESULT CTEST_SITE QUERY HOSTNAME)
set(CTEST_BUILD_NAME ctest)
set(CTEST_SOURCE_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}")
set(CTEST_BINARY_DIRECTORY "${BUILD_DIR}")
set(CTEST_CMAKE_GENERATOR Ninja)
set(CTEST_SUBMIT_URL "${URL}")

# CTest 4.3 and newer then time every command, and report whole command lines.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 4.3)
  set(ENV{CTEST_USE_INSTRUMENTATION} 1)
  set(ENV{CTEST_USE_VERBOSE_INSTRUMENTATION} 1)
endif()

if(STAGE STREQUAL "configure")
  ctest_start(Experimental)
  # Records the commit, and leaves the checkout alone.
  find_program(CTEST_GIT_COMMAND git REQUIRED)
  set(CTEST_UPDATE_VERSION_ONLY ON)
  ctest_update()
  set(options -DCMAKE_BUILD_TYPE=Release)
  if(DEFINED ENV{BUILDTREND_MODULE})
    # Records the time and memory of each compile and link, with any CTest.
    list(APPEND options "-DCMAKE_PROJECT_INCLUDE=$ENV{BUILDTREND_MODULE}")
  endif()
  ctest_configure(OPTIONS "${options}" RETURN_VALUE status)
else()
  ctest_start(APPEND)
  if(STAGE STREQUAL "build")
    ctest_build(PARALLEL_LEVEL 2 RETURN_VALUE status)
  elseif(STAGE STREQUAL "test")
    ctest_test(RETURN_VALUE status)
  else()
    ctest_submit(RETURN_VALUE status)
  endif()
endif()

if(NOT status EQUAL 0)
  message(FATAL_ERROR "The ${STAGE} stage failed")
endif()
