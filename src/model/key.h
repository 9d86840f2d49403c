/* What makes a command the same command in the next build, wherever the checkout is. */
#pragma once

#include "model/step.h"

/* Replaces `key` with the command's first output relative to the build folder, else its source
 * relative to the source folder, else its kind after its target. The folders may be NULL.
 * A key that the command already has is taken as it is. */
void bt_command_key(GString *key, const BtCommand *command, const char *source_dir,
                    const char *binary_dir);
/* Replaces `key` with the tidied path, relative to the build or source folder if it is in one. */
void bt_header_key(GString *key, const char *path, const char *source_dir, const char *binary_dir);
/* Replaces `key` with a test's name, with "*" for each part that differs from run to run: an
 * address, a time, a temporary name, a UUID. True if there was one. A fixed parameter can look
 * like these, so tests of one build that get the same key must still be kept apart. */
bool bt_test_key(GString *key, const char *name);

/* Both take Windows's paths too. */
bool bt_path_is_absolute(const char *path);
/* What is left of `path` below `folder`, or NULL if it is not there or either is NULL. */
const char *bt_path_below(const char *folder, const char *path);
