# Lets `cpack` make a .deb that uses the libraries of the system it is built on.
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The buildtrend authors"
  CACHE STRING "Whom the .deb names as its maintainer")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "shows where a project's CI time goes")
set(CPACK_PACKAGE_DESCRIPTION [[
buildtrend records how long the sections, targets, commands and tests of each
build take, charts them over commits, and names the commit and the file behind
a slow-down. It works as a static site made in the pipeline, or as a server
that CTest submits to.]])
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It is loaded, not linked, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libpangocairo-1.0-0)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git, tzdata")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/DebLayout.cmake")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
