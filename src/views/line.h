/* A job's line: its commits on one branch, oldest first, with the builds of each.
 * Every series and chart has one position for each point of a line. */
#pragma once

#include "store/builds.h"
#include "store/samples.h"

typedef struct {
    const char *commit; /* NULL for a build that has none, which is a point of its own */
    GPtrArray *builds;  /* BtBuild, newest first, failed ones too; never empty */
    int skipped;        /* commits known to lie between the previous point and this one */
} BtPoint;

typedef struct {
    char *branch; /* "" if no build names one */
    GArray *points;
    GPtrArray *builds; /* owns them: all the job's that passed the filter, on the line or not */
} BtLine;

/* `branch` NULL means the project's default one; `group` NULL means any. */
BtLine *bt_line_load(BtStore *store, const BtJob *job, const char *branch, const char *group,
                     GError **error);
void bt_line_free(BtLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtLine, bt_line_free)

/* The newest build of the point that did not fail, or NULL. */
const BtBuild *bt_point_counted_build(const BtPoint *point);

typedef struct {
    const BtBuild *build;
    double value;
} BtLineValue;

/* BtLineValue: for each point, the newest build that has one of the BtSample, if any has. */
GArray *bt_line_values(const BtLine *line, const GArray *samples);
