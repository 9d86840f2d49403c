/* A history's records, for a store. */
#pragma once

#include "history/history.h"
#include "model/job_rules.h"

typedef struct {
    const char *project; /* may be NULL */
    /* BtJobName patterns, or NULL for all. Jobs that are not wanted give only what affects those
     * that are: their commits, and their newest builds. */
    const GArray *jobs;
    int64_t until_ms;
    /* Called before each record, and may give what stands for it and clear *wanted. */
    bool (*prepare)(void *context, const BtTimings *record, bool *wanted, GError **error);
    void *context;
    const GPtrArray *rules; /* the history's, by which a job is wanted under all its names */
} BtGiveOptions;

bool bt_job_is_wanted(const BtGiveOptions *options, const BtPart *part);

/* Gives all decisions, and the records up to `until_ms` to `sink`, but does not finish it. */
bool bt_history_give(BtHistory *history, const BtGiveOptions *options, BtSink *sink,
                     GError **error);
