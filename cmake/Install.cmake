# What `cmake --install` installs. The tarball and the .deb both start from it.
install(TARGETS buildtrend buildtrend-launch)
install(FILES cmake/BuildTrend.cmake shell/buildtrend.sh
  DESTINATION "${CMAKE_INSTALL_DATADIR}/buildtrend")
install(DIRECTORY templates DESTINATION "${CMAKE_INSTALL_DATADIR}/buildtrend")
install(FILES CHANGELOG.md LICENSE README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")

# The program has a font and some npm packages inside it, so their licences go with it.
set(licenses "${CMAKE_INSTALL_DOCDIR}/licenses")

find_file(BUILDTREND_FONT_LICENSE NAMES copyright LICENSE NO_DEFAULT_PATH
  PATHS /usr/share/doc /usr/share/licenses
  PATH_SUFFIXES fonts-dejavu-core dejavu-sans-fonts dejavu-fonts ttf-dejavu
  DOC "The licence of BUILDTREND_FONT")
if(BUILDTREND_FONT_LICENSE)
  install(FILES "${BUILDTREND_FONT_LICENSE}" DESTINATION "${licenses}/dejavu" RENAME LICENSE)
endif()

set(npm_list "")
buildtrend_bundled_npm_packages(npm_folders)
foreach(folder IN LISTS npm_folders)
  set(folder "${PROJECT_SOURCE_DIR}/web/${folder}")
  file(READ "${folder}package.json" description)
  foreach(key name version license)
    string(JSON npm_${key} GET "${description}" ${key})
  endforeach()
  string(APPEND npm_list "${npm_name} ${npm_version}\n  licence: ${npm_license}\n"
    "  source:  npm pack ${npm_name}@${npm_version}\n\n")
  file(GLOB texts LIST_DIRECTORIES false "${folder}LICENSE*" "${folder}NOTICE*" "${folder}licenses/*")
  install(FILES ${texts} DESTINATION "${licenses}/${npm_name}")
endforeach()
file(WRITE "${PROJECT_BINARY_DIR}/npm-packages.txt" "${npm_list}")
install(FILES "${PROJECT_BINARY_DIR}/npm-packages.txt" DESTINATION "${licenses}")
