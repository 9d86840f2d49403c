/* The words of the advice on a build's schedule. Each gives a sentence, for g_free. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;
    bool is_link;
    double seconds, beside_idle_seconds, saves_seconds;
    guint slots;
    bool is_measured; /* the dependencies are */
} BtSplitFacts;

typedef struct {
    guint slots, better_slots, cores;
    bool knows_usable_cores, knows_memory;
    bool is_limited_by_memory; /* that is why `better_slots` is not the number of cores */
    double saves_seconds;
    double waiting;              /* the share of the commands' time, if it is large; else 0 */
    int64_t peak_memory, memory; /* the peak with `slots` */
    bool fits;                   /* with `better_slots` */
    bool is_measured;
} BtJobsFacts;

char *bt_describe_split(const BtSplitFacts *facts);
char *bt_describe_more_jobs(const BtJobsFacts *facts);
char *bt_describe_fewer_jobs(const BtJobsFacts *facts);
