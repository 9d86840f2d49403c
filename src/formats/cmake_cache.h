/* What a build folder's CMakeCache.txt says of where the build was made. */
#pragma once

/* Each is the caller's, or NULL if there is no such file or entry. */
char *bt_cmake_source_dir(const char *build_folder);
char *bt_cmake_binary_dir(const char *build_folder);
