/* Runs a finished schedule as Make and Ninja would: whenever a job slot is free, the first command
 * that is ready starts. Each slot has a core of its own. */
#pragma once

#include "analysis/schedule/schedule.h"

typedef struct {
    guint slots;         /* at least 1 */
    const double *saved; /* how many seconds less each command takes; may be NULL */
    guint halved;        /* from 1: a command that runs as two, each for as long as is left of it */
    double *beside_idle; /* if not NULL, gets each command's seconds with another slot idle */
} BtReplay;

typedef struct {
    double seconds;
    int64_t peak_memory; /* the sum of the peaks of what ran at once; may be unknown */
} BtReplayed;

BtReplayed bt_replay(const BtSchedule *schedule, BtReplay replay);

/* The commands (guint) of the longest chain that wait for each other, first to last, by their
 * recorded times. */
GArray *bt_critical_path(const BtSchedule *schedule);
