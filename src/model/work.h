/* One build's commands with their evidence, held in memory: what advice is worked out from. */
#pragma once

#include "model/evidence.h"

/* Its members are BtCommand's. */
typedef struct {
    const char *key, *kind, *target, *source, *language;
    int64_t start_ms, duration_ms, cpu_ms, peak_rss;
    bool failed;
    const BtCommandEvidence *evidence; /* may be NULL */
} BtWorkItem;

typedef struct {
    const BtWorkItem *items; /* without the commands that enclose others */
    guint count;
    const BtEvidence *evidence; /* may be NULL */
} BtWork;

/* Its CPU time, or else its wall time; 0 if neither is known. */
static inline double bt_work_cpu_seconds(const BtWorkItem *item)
{
    int64_t ms = bt_known(item->cpu_ms) ? item->cpu_ms : item->duration_ms;

    return bt_known(ms) ? bt_ms_to_seconds(ms) : 0;
}

/* Of most of its compiles. Ninja's log has wall time only. */
static inline bool bt_work_knows_cpu_time(const BtWork *work)
{
    int balance = 0;

    for (const BtWorkItem *it = work->items; it < work->items + work->count; it++)
        balance += !it->evidence ? 0 : bt_known(it->cpu_ms) ? 1 : -1;
    return balance >= 0;
}
