/* The tables whose rows belong to one build, by their column build_id. */
#pragma once

#include "model/step.h"
#include "store/db.h"

typedef struct {
    const char *name;          /* a row with none ends the list */
    const char *blob_column;   /* if it has one; pruning drops the blob even where the row stays */
    BtStepKind step_kind;      /* of its step_id; BT_STEP_BUILD if it has none */
    bool is_detail;            /* pruning drops its rows */
    bool has_command_template; /* a form_id */
    bool has_kind; /* a column `kind`: the table is listed once for each kind of step in it */
} BtBuildTable;

extern const BtBuildTable bt_build_tables[];

/* Deletes its detail, except from the tables that are keys of `keep_set`, which may be NULL. */
void bt_build_tables_prune(BtDb *db, int64_t build_id, GHashTable *keep_set);
