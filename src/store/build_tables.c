#include "store/build_tables.h"

const BtBuildTable bt_build_tables[] = {
    {"parts", .blob_column = "log_blob"},
    {"sections", .step_kind = BT_STEP_SECTION},
    {"targets", .step_kind = BT_STEP_TARGET, .has_command_template = true},
    {"commands", .is_detail = true, .step_kind = BT_STEP_COMMAND, .has_command_template = true},
    {"tests", .is_detail = true, .step_kind = BT_STEP_TEST, .has_command_template = true,
     .blob_column = "output_blob"},
    {"headers", .is_detail = true, .step_kind = BT_STEP_HEADER, .has_kind = true},
    {"headers", .is_detail = true, .step_kind = BT_STEP_TEMPLATE, .has_kind = true},
    {"diagnostics", .is_detail = true},
    {"files", .is_detail = true, .blob_column = "blob_id"},
    {"evidence", .is_detail = true},
    {"evidence_summaries"},
    {NULL},
};

static void delete_rows(BtDb *db, const BtBuildTable *table, int64_t build_id)
{
    g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE build_id = $1", table->name);

    bt_db_run(db, sql, BT_VALUES(bt_int(build_id)));
}

static void clear_blobs(BtDb *db, const BtBuildTable *table, int64_t build_id)
{
    g_autofree char *sql =
        g_strdup_printf("UPDATE %s SET %s = NULL WHERE build_id = $1 AND %s IS NOT NULL",
                        table->name, table->blob_column, table->blob_column);

    bt_db_run(db, sql, BT_VALUES(bt_int(build_id)));
}

void bt_build_tables_prune(BtDb *db, int64_t build_id, GHashTable *keep_set)
{
    for (const BtBuildTable *table = bt_build_tables; table->name; table++) {
        if (keep_set && g_hash_table_contains(keep_set, table))
            continue;
        if (table->is_detail)
            delete_rows(db, table, build_id);
        else if (table->blob_column)
            clear_blobs(db, table, build_id);
    }
}
