/* Ninja's .ninja_deps, which has what each output's depfile said. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

typedef struct BtNinjaDeps BtNinjaDeps;

/* Takes the file, and indexes it. It always gives what came before a fault, and sets `error` too.
 * A message names no file. */
BtNinjaDeps *bt_ninja_deps_new(FILE *file, GError **error);
void bt_ninja_deps_free(BtNinjaDeps *deps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtNinjaDeps, bt_ninja_deps_free)

/* The paths, as char *, by their ids. */
const GPtrArray *bt_ninja_deps_paths(const BtNinjaDeps *deps);
/* Replaces `ids`, of guint32, with the output's inputs, and gives the time at which that output was
 * written. False if there is no valid record of it. */
bool bt_ninja_deps_find(BtNinjaDeps *deps, const char *output, GArray *ids, int64_t *written_ms);
