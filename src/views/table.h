/* Takes a view's rows, and filters, sorts, cuts and writes them as its parameters ask. */
#pragma once

#include "base/params.h"
#include "base/value.h"
#include "model/step.h"
#include "views/column.h"
#include "views/output.h"

typedef struct BtTable BtTable;

extern const BtParamSpec bt_table_params[];

BtTable *bt_table_new(const BtColumn *columns, const BtParams *params, BtViewOutput *output,
                      GError **error);
void bt_table_free(BtTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtTable, bt_table_free)

/* One value for each declared column. False once no more rows are wanted. */
bool bt_table_add(BtTable *table, BtValues row);
/* For a view that `adds_metrics`: the values of its own columns, and a BtCommand or a BtTarget. */
bool bt_table_add_step(BtTable *table, BtValues own, BtStepKind kind, const void *step);
bool bt_table_finish(BtTable *table, GError **error);
bool bt_table_is_empty(const BtTable *table);
/* The amounts of the rows to come are of such steps, which decides their unit. */
void bt_table_set_step(BtTable *table, BtStepKind kind);

/* Says why there are no rows, if there are none. The first such hint is kept. */
void bt_table_set_hint(BtTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says what the rows lack, if there are any. */
void bt_table_set_note(BtTable *table, const char *text);
/* The one of the two that applies, or NULL. */
const char *bt_table_hint(const BtTable *table);
bool bt_table_is_for_people(const BtTable *table);

/* Whether the column is written or sorted by, for views to which some columns are costly. */
bool bt_table_wants(const BtTable *table, const char *column);
/* N if the result is just the N rows that are largest in `column`, else 0. */
int64_t bt_table_top(const BtTable *table, const char *column);
