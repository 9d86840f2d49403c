/* A job's findings whose detail has been pruned. views/changes/kept.h reads the text. */
#pragma once

#include "store/builds.h"

typedef struct {
    int64_t settled_ms; /* they cover the builds up to this time */
    char *data;         /* NULL if the job has none */
} BtKeptFindings;

/* Also marks the job's builds up to `pruned_ms` that have no detail as pruned. */
bool bt_store_keep_findings(BtStore *store, int64_t job_id, const BtKeptFindings *kept,
                            int64_t pruned_ms, GError **error);
/* The caller frees `data`. */
bool bt_store_find_kept_findings(BtStore *store, int64_t job_id, BtKeptFindings *kept,
                                 GError **error);
