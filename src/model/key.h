/* What makes a command the same command in the next build, wherever the checkout is. */
#pragma once

#include "model/step.h"

/* Replaces `key` with the command's first output relative to the build folder, else its source
 * relative to the source folder, else its kind after its target. The folders may be NULL.
 * A key that the command already has is taken as it is. */
void bt_command_key(GString *key, const BtCommand *command, const char *source_dir,
                    const char *binary_dir);
/* Goes before the key of a file in the build folder if one in the source folder has that key. */
#define BT_BUILD_MARK "<build>/"
/* Replaces `key` with the tidied path, relative to the build or source folder if it is in one. */
void bt_header_key(GString *key, const char *path, const char *source_dir, const char *binary_dir);
/* Replaces `key` with a test's name, with "*" for each part that differs from run to run: an
 * address, a time, a temporary name, a UUID. True if there was one. A fixed parameter can look
 * like these, so tests of one build that get the same key must still be kept apart. */
bool bt_test_key(GString *key, const char *name);
/* Replaces `pattern` with the key, with "*" for each part that may differ between two builds while
 * the step stays the same: a version or a package's hash, or what bt_test_key finds. */
void bt_key_pattern(GString *pattern, BtStepKind kind, const char *key);
/* Whether a file with this pattern may have another path in another checkout. */
bool bt_key_may_move(BtStepKind kind, const char *pattern);

/* Both take Windows's paths too. */
bool bt_path_is_absolute(const char *path);
/* What is left of `path` below `folder`, or NULL if it is not there or either is NULL. */
const char *bt_path_below(const char *folder, const char *path);
/* What follows the last '/'. */
const char *bt_path_name(const char *path);
