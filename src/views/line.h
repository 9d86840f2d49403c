/* A job's line: its commits on one branch and in one group, oldest first, with the builds of each.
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
    bool is_default;
    char *group; /* NULL if none was asked for and the branch has no builds */
    char *
        *groups; /* those with builds on the branch, `group` first; only that if it was asked for */
    GArray *points;
    GPtrArray *builds; /* owns them: all the job's that passed the filter, on the line or not */
} BtLine;

/* `branch` NULL means the project's default one; `group` NULL, the job's main group on it. */
BtLine *bt_line_load(BtStore *store, const BtJob *job, const char *branch, const char *group,
                     GError **error);
/* The default branch's line in the build's group, or in the main group if its own has no other
 * build there. The build may be of another store. */
BtLine *bt_line_load_for(BtStore *store, const BtJob *job, const BtBuild *build, GError **error);
/* The same on any branch. */
BtLine *bt_line_load_on(BtStore *store, const BtJob *job, const char *branch, const BtBuild *build,
                        GError **error);
void bt_line_free(BtLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtLine, bt_line_free)

/* Until it is called with no line, this thread's loads give `line` again where they would read the
 * same. `line` is the job's on the default branch, loaded with no group. */
void bt_line_lend(BtStore *store, const BtJob *job, BtLine *line);
/* Frees the first `count` points, and all builds that are on none of the others. */
void bt_line_drop_oldest(BtLine *line, guint count);

/* The index of the latest among `builds`, which are of one job and newest first: on the branch of
 * the first, the newest build of the newest commit. -1 on failure. */
int bt_line_latest(BtStore *store, const GPtrArray *builds, GError **error);

/* What to ask for to get this line's branch: NULL for the default one. */
static inline const char *bt_line_other_branch(const BtLine *line)
{
    return line->is_default ? NULL : line->branch;
}

/* How many more commits must pass before times alone can show a change. */
guint bt_line_commits_needed(const BtLine *line);

/* The newest build of the point that did not fail, or NULL. */
const BtBuild *bt_point_counted_build(const BtPoint *point);

/* That, or else its newest. */
static inline const BtBuild *bt_point_build(const BtPoint *point)
{
    const BtBuild *counted = bt_point_counted_build(point);

    return counted ? counted : point->builds->pdata[0];
}

typedef struct {
    const BtBuild *build;
    double value;
} BtLineValue;

/* BtLineValue: for each point, the newest build that has one of the BtSample, if any has. */
GArray *bt_line_values(const BtLine *line, const GArray *samples);
