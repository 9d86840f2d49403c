/* Rows for what is inside a build. Each kind is loaded whole, into the build's arena. */
#pragma once

#include "cdash/graphql/context.h"

/* The build's own, in document order. They last only while the build's arena is pinned. */
BtCdashRows bt_cdash_steps(BtCdashContext *context, const BtCdashBuild *build, BtCdashKind kind);
/* The same, where `owner` is the build or one of its targets. */
BtCdashRows bt_cdash_steps_of(BtCdashContext *context, const BtCdashBuild *build, const void *owner,
                              BtCdashKind kind);
/* Readers of a build's steps of the kind `number`, and of its files of the kind `key`. */
BtCdashRows bt_cdash_read_steps(const BtCdashCall *call);
BtCdashRows bt_cdash_read_files(const BtCdashCall *call);

/* Up to `count` commands after the first `skip`, without loading the rest. False if that would
 * save nothing. */
bool bt_cdash_some_commands(BtCdashContext *context, const BtCdashBuild *build, size_t skip,
                            size_t count, BtCdashRows *rows, size_t *total);
/* A copy that lasts as long as the request; NULL if there is no such test. */
void *bt_cdash_keep_test(BtCdashContext *context, int64_t id);
/* NULL if there is no such command. */
void *bt_cdash_find_command(BtCdashContext *context, int64_t id);
