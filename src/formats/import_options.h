/* The caller's options for an import. */
#pragma once

#include "base/params.h"
#include "model/sink.h"

/* These override what the files say. Borrowed; may be NULL. */
typedef struct {
    const char *project, *site, *name, *group, *commit, *branch;
    int64_t start_ms; /* or BT_UNKNOWN */
    const char *repo; /* a git checkout that supplies commits' parents, times and subjects */
    /* For a part that names no build itself, such as Done.xml: what the submit URL says. */
    struct {
        const char *site, *name, *stamp, *subproject;
    } fallback;
    /* For a build of unattached inputs, where neither the caller nor they say. */
    struct {
        const char *site, *name, *commit, *branch, *default_branch;
    } defaults;
    /* Done.xml's buildId is one of this store's, as it is when CTest talks to our server. */
    bool trust_build_id;
    /* Called for each part once it is durable. */
    void (*stored)(void *context, const char *input_name, const char *kind, BtReceipt receipt);
    void *context;
} BtImportOptions;

/* Sets the options from `project` to `start_ms`, as the parameters of those names give them. */
bool bt_import_options_read(BtImportOptions *options, const BtParams *params, GError **error);
