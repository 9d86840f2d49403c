/* What `check` and `comment` share: choosing the builds, checking them, and printing the report. */
#pragma once

#include "cli/command.h"
#include "views/check/check.h"

/* The rows for a table of flags. */
/* clang-format off */
#define BT_CHECK_FLAGS                                                                             \
    {"history", "FILE", "The history to compare with, in place of a store"},                       \
    BT_DB_FLAG,                                                                                    \
    {"budget", "SPEC", "A bound, as STEP[:KEY][:METRIC]=AMOUNT; a key may have *",                 \
     NULL, true},                                                                                  \
    {"all-jobs", NULL, "Check the newest matching build of every job"},                            \
    {"metric", "NAME", "What to compare",                                                          \
     BT_CHOICES("seconds", "cpu_seconds", "peak_rss", "size")},                                    \
    {"repo", "FOLDER", "With a PATH: a git checkout in which to find the fork point"},             \
    {"format", "FORMAT", "Of what is printed", BT_CHOICES("table", "markdown", "json")}
/* clang-format on */

/* Gives a BtCheck for each job. `markdown`, which may be NULL, gets the report in that form too. */
GPtrArray *bt_cli_check(const BtInvocation *invocation, const char *const *paths,
                        GString **markdown, GError **error);
