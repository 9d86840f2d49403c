/* What the environment says of the CI job that we run in, read as shell/buildtrend.sh reads it. */
#pragma once

#include "formats/import.h"

/* Sets options->defaults, with text that lasts as long as `texts`. */
void bt_cli_job_defaults(BtImportOptions *options, GStringChunk *texts);

/* The rows for a table of flags. */
/* clang-format off */
#define BT_IMPORT_FLAGS                                                                            \
    {"project", "NAME", "The project (default: default)"},                                         \
    {"site", "NAME", "The machine"},                                                               \
    {"name", "NAME", "The job or build name"},                                                     \
    {"group", "NAME", "The group, such as Nightly"},                                               \
    {"commit", "SHA", "The commit that was built; with --repo, also a short hash or HEAD"},        \
    {"branch", "NAME", "The branch that was built"},                                               \
    {"start", "TIME", "When the build started: ISO 8601 or seconds since 1970"},                   \
    {"repo", "FOLDER", "A git checkout that supplies commits' parents, times and subjects"}
/* clang-format on */
