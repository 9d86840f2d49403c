/* One metric of every step of a build, by the steps' ids: the quick way to read whole histories. */
#pragma once

#include "store/builds.h"

typedef struct {
    int32_t step;
    int32_t form; /* of a command; for a section, its depth */
    double value;
} BtCell;

/* Whether steps of this kind have a column for it. Other metrics are measurements. */
bool bt_store_has_metric(BtStepKind kind, const char *metric);
/* Whether the build's steps of this kind may count at all, given that it may have failed. */
bool bt_store_counts_in(const BtBuild *build, BtStepKind kind);
/* Replaces `cells`. With `counted_only`, those of failed or unfinished steps are left out. */
bool bt_store_read_cells(BtStore *store, const BtBuild *build, BtStepKind kind, const char *metric,
                         bool counted_only, GArray *cells, GError **error);

/* The keys of a job's steps of one kind, indexed by id, with NULL where there is none. */
GPtrArray *bt_store_step_keys(BtStore *store, int64_t job_id, BtStepKind kind, GError **error);
/* A command's source, relative to the source folder where it is in that; "" if it has none. */
char *bt_store_step_source(BtStore *store, int64_t job_id, int32_t step, GError **error);

typedef struct {
    char *kind, *target; /* of the commands that have this form; may be NULL */
} BtFormRole;

/* BtFormRole, indexed by the form's id. */
GArray *bt_store_form_roles(BtStore *store, int64_t job_id, GError **error);
/* The form's command line, with words such as <source> for what differs from file to file. */
char *bt_store_form_line(BtStore *store, int64_t job_id, int32_t form, GError **error);
