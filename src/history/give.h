/* A history's records, for a store. */
#pragma once

#include "history/history.h"

/* NULL matches any. */
typedef struct {
    const char *site, *name;
} BtJobName;

/* `jobs` (BtJobName) may be NULL, for all. */
bool bt_job_is_wanted(const GArray *jobs, const BtPart *part);

typedef struct {
    const char *project; /* may be NULL */
    /* Jobs that are not wanted give only what bears on those that are: their commits, and their
     * newest builds. */
    const GArray *jobs;
    int64_t until_ms;
    /* Comes before each record, and may give what stands for it and clear *wanted. */
    bool (*prepare)(void *context, const BtTimings *record, bool *wanted, GError **error);
    void *context;
} BtGiving;

/* Gives all decisions, and the records up to `until_ms` to `sink`, but does not finish it. */
bool bt_history_give(BtHistory *history, const BtGiving *giving, BtSink *sink, GError **error);
