/* Which metrics a job has, to tell a mistyped one from one in which nothing was found. */
#pragma once

#include "store/builds.h"

/* Both add names to the set `names`, which owns its keys; unless `only` is NULL, no other than
 * that. The first adds the columns that the job's newest builds fill for steps of this kind. */
bool bt_store_find_filled_columns(BtStore *store, const BtJob *job, BtStepKind kind,
                                  const char *only, GHashTable *names, GError **error);
/* The numeric measurements of the commands, or else the tests, of any of its builds. */
bool bt_store_find_measurements(BtStore *store, const BtJob *job, BtStepKind kind, const char *only,
                                GHashTable *names, GError **error);
