#include "store/cells.h"

#include "base/text.h"
#include "store/internal.h"
#include "store/metric.h"
#include "store/template.h"

bool bt_store_has_metric(BtStepKind kind, const char *metric)
{
    return bt_metric_column(kind, metric) != NULL;
}

bool bt_store_counts_in(const BtBuild *build, BtStepKind kind)
{
    return !build->failed || !bt_step_tables[kind].needs_whole_build;
}

bool bt_store_read_cells(BtStore *store, const BtBuild *build, BtStepKind kind, const char *metric,
                         bool counted_only, GArray *cells, GError **error)
{
    static const char *const forms[BT_STEP_KINDS] = {
        [BT_STEP_SECTION] = "min(r.depth)", [BT_STEP_COMMAND] = "r.form_id"};
    static const char *const endings[BT_STEP_KINDS] = {[BT_STEP_SECTION] = "GROUP BY r.step_id",
                                                       [BT_STEP_TEST] =
                                                           "ORDER BY r.step_id, r.position"};
    const BtMetricColumn *column = bt_metric_column(kind, metric);
    const BtStepTable *rows_in = &bt_step_tables[kind];
    g_autofree char *sql = g_strdup_printf(
        "SELECT r.step_id, %s, %s FROM %s r WHERE r.build_id = $1 AND %s AND %s %s",
        bt_or(forms[kind], "0"), column->expression, rows_in->table, rows_in->of_kind,
        counted_only ? rows_in->counted : "1 = 1", bt_or(endings[kind], ""));
    g_autoptr(BtRows) rows = bt_db_query(store->db, sql, BT_VALUES(bt_int(build->id)));

    g_array_set_size(cells, 0);
    while (bt_rows_next(rows)) {
        BtCell cell;
        cell.step = (int32_t)bt_rows_int(rows);
        cell.form = (int32_t)bt_rows_int(rows);
        cell.value = bt_rows_real(rows) / column->unit;
        if (!isnan(cell.value))
            g_array_append_val(cells, cell);
    }
    return bt_db_check(store->db, error);
}

GPtrArray *bt_store_step_keys(BtStore *store, int64_t job_id, BtStepKind kind, GError **error)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(BtRows) rows = bt_db_query(
        store->db, "SELECT id, key FROM steps WHERE job_id = $1 AND kind = $2 ORDER BY id",
        BT_VALUES(bt_int(job_id), bt_int(kind)));

    while (bt_rows_next(rows)) {
        g_ptr_array_set_size(keys, (int)bt_rows_int(rows));
        g_ptr_array_add(keys, bt_rows_copy(rows));
    }
    return bt_store_checked(store, keys, error);
}

static char *expand_found(BtDb *db, const char *sql, BtValues values, const BtSlots *slots,
                          GError **error)
{
    g_autofree char *stored = bt_db_query_text(db, sql, values);

    if (!bt_db_check(db, error))
        return NULL;
    GString *text = g_string_new(NULL);
    bt_template_expand(text, bt_or(stored, ""), slots);
    return g_string_free(text, false);
}

char *bt_store_step_source(BtStore *store, int64_t job_id, int32_t step, GError **error)
{
    static const BtSlots slots = {{[BT_SLOT_SOURCE_DIR] = ".", [BT_SLOT_BINARY_DIR] = "<build>"}};
    g_autofree char *source = expand_found(
        store->db, "SELECT source FROM steps WHERE job_id = $1 AND kind = $2 AND id = $3",
        BT_VALUES(bt_int(job_id), bt_int(BT_STEP_COMMAND), bt_int(step)), &slots, error);

    return source ? g_strdup(source + (g_str_has_prefix(source, "./") ? 2 : 0)) : NULL;
}

char *bt_store_form_line(BtStore *store, int64_t job_id, int32_t form, GError **error)
{
    static const BtSlots slots = {{NULL, "<source>", "<build>", "<output>", "<input>"}};

    return expand_found(store->db, "SELECT line FROM forms WHERE job_id = $1 AND id = $2",
                        BT_VALUES(bt_int(job_id), bt_int(form)), &slots, error);
}

static void clear_role(void *data)
{
    BtFormRole *role = data;

    g_free(role->kind);
    g_free(role->target);
}

GArray *bt_store_form_roles(BtStore *store, int64_t job_id, GError **error)
{
    g_autoptr(GArray) roles = g_array_new(false, true, sizeof(BtFormRole));
    g_autoptr(BtRows) rows =
        bt_db_query(store->db, "SELECT id, role, target FROM forms WHERE job_id = $1 ORDER BY id",
                    BT_VALUES(bt_int(job_id)));

    g_array_set_clear_func(roles, clear_role);
    while (bt_rows_next(rows)) {
        BtFormRole role;
        g_array_set_size(roles, (guint)bt_rows_int(rows));
        role.kind = bt_rows_copy(rows);
        role.target = bt_rows_copy(rows);
        g_array_append_val(roles, role);
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&roles) : NULL;
}
