#include "store/steps.h"

#include "store/internal.h"

static BtTally *tally_of(GHashTable *tallies, const char *subproject)
{
    BtTally *tally = g_hash_table_lookup(tallies, subproject);

    if (!tally) {
        tally = g_new0(BtTally, 1);
        g_hash_table_insert(tallies, g_strdup(subproject), tally);
    }
    return tally;
}

GHashTable *bt_store_tally_subprojects(BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(BtRows) tests =
        bt_db_query(store->db,
                    "SELECT coalesce(f.subproject, ''), t.status, count(*)"
                    " FROM tests t {CROSS JOIN forms f ON f.job_id = $2 AND f.id = t.form_id}"
                    " WHERE t.build_id = $1 GROUP BY 1, 2",
                    BT_VALUES(bt_int(build->id), bt_int(build->job_id)));

    while (bt_rows_next(tests)) {
        BtTally *tally = tally_of(tallies, bt_rows_text(tests));
        int64_t status = bt_rows_int(tests);
        tally->tests[CLAMP(status, 0, BT_TEST_NOT_RUN)] = bt_rows_int(tests);
    }

    g_autoptr(BtRows) diagnostics =
        bt_db_query(store->db,
                    "SELECT coalesce(subproject, ''), is_error, count(*)"
                    " FROM diagnostics WHERE build_id = $1 GROUP BY 1, 2",
                    BT_VALUES(bt_int(build->id)));
    while (bt_rows_next(diagnostics)) {
        BtTally *tally = tally_of(tallies, bt_rows_text(diagnostics));
        int64_t *count = bt_rows_bool(diagnostics) ? &tally->errors : &tally->warnings;
        *count = bt_rows_int(diagnostics);
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&tallies) : NULL;
}
