#include "store/test_results.h"

#include "base/text.h"
#include "store/internal.h"
#include "store/template.h"

#include <string.h>

enum { MOST_SKIPPED = 32 }; /* reading so many tests costs about as much as another query */

GArray *bt_store_find_test_ids(BtStore *store, int64_t job_id, const char *text, GError **error)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(BtStepIds));

    if (!text) {
        g_array_append_vals(ranges, &(BtStepIds){0, INT32_MAX}, 1);
        return g_steal_pointer(&ranges);
    }
    g_autoptr(BtRows) rows = bt_db_query(
        store->db, "SELECT id, key, name FROM steps WHERE job_id = $1 AND kind = $2 ORDER BY id",
        BT_VALUES(bt_int(job_id), bt_int(BT_STEP_TEST)));
    while (bt_rows_next(rows)) {
        int64_t id = bt_rows_int(rows);
        const char *key = bt_rows_text(rows);
        const char *name = bt_rows_text(rows);
        if (!strcasestr(key, text) && !strcasestr(bt_or(name, ""), text))
            continue;
        BtStepIds *last = ranges->len ? &g_array_index(ranges, BtStepIds, ranges->len - 1) : NULL;
        if (last && id - last->last <= MOST_SKIPPED)
            last->last = id;
        else
            g_array_append_vals(ranges, &(BtStepIds){id, id}, 1);
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&ranges) : NULL;
}

bool bt_store_each_test_result(BtStore *store, const BtBuild *build, BtTestStatus status,
                               BtStepIds ids, BtTestResultVisitor visit, void *context,
                               GError **error)
{
    BtValue values[] = {bt_int(build->id), bt_int(build->job_id), bt_int(BT_STEP_TEST),
                        bt_int(status),    bt_int(ids.first),     bt_int(ids.last)};
    const BtSlots folders = {
        {[BT_SLOT_SOURCE_DIR] = build->source_dir, [BT_SLOT_BINARY_DIR] = build->binary_dir}};
    g_autoptr(GString) details = g_string_new(NULL);
    g_autoptr(BtRows) rows = bt_db_query(
        store->db,
        "SELECT s.key, coalesce(s.name, s.key), f.role, r.step_id, r.output_blob, r.run, r.seconds"
        " FROM (SELECT t.*, (SELECT count(*) FROM tests o WHERE o.build_id = $1"
        "  AND o.step_id = t.step_id AND o.position <= t.position) AS run"
        "  FROM tests t WHERE t.build_id = $1 AND t.status = $4 AND t.step_id BETWEEN $5 AND $6) r"
        " {CROSS JOIN steps s ON s.job_id = $2 AND s.kind = $3 AND s.id = r.step_id}"
        " {CROSS JOIN forms f ON f.job_id = $2 AND f.id = r.form_id} ORDER BY r.position",
        (BtValues){values, G_N_ELEMENTS(values)});

    for (bool more = true; more && bt_rows_next(rows);) {
        BtTestResult it;
        it.key = bt_rows_text(rows);
        it.name = bt_rows_text(rows);
        const char *stored = bt_rows_text(rows);
        bt_template_expand(g_string_truncate(details, 0), bt_or(stored, ""), &folders);
        it.details = stored ? details->str : NULL;
        it.step_id = bt_rows_int(rows);
        it.output_blob = bt_rows_int(rows);
        it.run = bt_rows_int(rows);
        it.seconds = bt_rows_real(rows);
        more = visit(context, &it);
    }
    return bt_db_check(store->db, error);
}

/* The builds up to `build` in which the test ran and had this status. One failure among several
 * runs makes it failed. The index on a job's start times lets a LIMIT end the search. */
static BtSql *select_builds(const BtBuild *build, int64_t step_id, const char *branch,
                            bool is_default, BtTestStatus status)
{
    BtSql *sql = bt_sql_new("SELECT b.id, b.start_ms, b.sha FROM builds b");

    G_STATIC_ASSERT(BT_TEST_PASSED < BT_TEST_FAILED);
    bt_sql_add(sql, " WHERE b.job_id = ?", bt_int(build->job_id));
    bt_sql_add(sql, " AND b.start_ms <= ? AND (b.start_ms < ?", bt_int(build->start_ms));
    bt_sql_add(sql, " OR b.id <= ?)", bt_int(build->id));
    bt_sql_add(sql,
               is_default ? " AND (b.branch = ? OR b.branch IS NULL OR b.was_default = 1)"
                          : " AND b.branch = ?",
               bt_text(branch));
    bt_sql_add(sql,
               " AND (SELECT max(t.status) FROM tests t WHERE t.build_id = b.id AND t.step_id = ?",
               bt_int(step_id));
    bt_sql_add(sql, " AND t.status <> ?)", bt_int(BT_TEST_NOT_RUN));
    bt_sql_add(sql, " = ?", bt_int(status));
    return sql;
}

bool bt_store_find_first_failure(BtStore *store, const BtBuild *build, int64_t step_id,
                                 const char *branch, bool is_default, BtFirstFailure *out,
                                 GError **error)
{
    g_autoptr(BtSql) passed = select_builds(build, step_id, branch, is_default, BT_TEST_PASSED);
    g_autoptr(BtSql) failed = select_builds(build, step_id, branch, is_default, BT_TEST_FAILED);

    *out = (BtFirstFailure){BT_UNKNOWN, BT_UNKNOWN, NULL, BT_UNKNOWN};
    g_string_append(passed->text, " ORDER BY b.start_ms DESC, b.id DESC LIMIT 1");
    BtRows *rows = bt_db_query_sql(store->db, passed);
    if (bt_rows_next(rows)) {
        int64_t id = bt_rows_int(rows);
        out->passed_ms = bt_rows_int(rows);
        bt_sql_add(failed, " AND b.start_ms >= ? AND (b.start_ms > ?", bt_int(out->passed_ms));
        bt_sql_add(failed, " OR b.id > ?)", bt_int(id));
    }
    bt_rows_free(rows);

    g_string_append(failed->text, " ORDER BY b.start_ms, b.id LIMIT 1");
    rows = bt_db_query_sql(store->db, failed);
    if (bt_rows_next(rows)) {
        out->build_id = bt_rows_int(rows);
        out->start_ms = bt_rows_int(rows);
        out->commit = bt_rows_copy(rows);
    }
    bt_rows_free(rows);
    return bt_db_check(store->db, error);
}
