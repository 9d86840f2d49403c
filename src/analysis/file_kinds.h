/* What a file in a repository is for, by its name. */
#pragma once

#include <stdbool.h>

/* Whether a file of this name says how to build: CMakeLists.txt, a Makefile and the like. */
bool bt_is_build_file(const char *path);
bool bt_is_doc_file(const char *path);
bool bt_is_header_file(const char *path);
