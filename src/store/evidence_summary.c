#include "store/evidence_summary.h"

#include "store/internal.h"

#define COLUMNS "build_id, cache_hits, cache_misses, compiler, cpu_model, cores, job_slots, memory"

static void free_summary(void *data)
{
    BtEvidenceSummary *summary = data;

    g_free((char *)summary->compiler);
    g_free((char *)summary->machine.cpu_model);
    g_free(summary);
}

GHashTable *bt_store_find_evidence_summaries(BtStore *store, const GPtrArray *builds,
                                             GError **error)
{
    g_autoptr(GHashTable) summaries =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_summary);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_int64_hash, g_int64_equal);
    int64_t first = INT64_MAX, last = 0;

    for (guint i = 0; i < builds->len; i++) {
        BtBuild *build = builds->pdata[i];
        g_hash_table_add(wanted, &build->id);
        first = MIN(first, build->id);
        last = MAX(last, build->id);
    }

    g_autoptr(BtRows) rows = bt_db_query(
        store->db, "SELECT " COLUMNS " FROM evidence_summaries WHERE build_id BETWEEN $1 AND $2",
        BT_VALUES(bt_int(first), bt_int(last)));
    while (bt_rows_next(rows)) {
        int64_t build_id = bt_rows_int(rows);
        if (!g_hash_table_contains(wanted, &build_id))
            continue;

        BtEvidenceSummary *summary = g_new(BtEvidenceSummary, 1);
        summary->build_id = build_id;
        summary->cache_hits = bt_rows_int(rows);
        summary->cache_misses = bt_rows_int(rows);
        summary->compiler = bt_rows_copy(rows);
        summary->machine.cpu_model = bt_rows_copy(rows);
        summary->machine.cores = bt_rows_int(rows);
        summary->machine.job_slots = bt_rows_int(rows);
        summary->machine.memory = bt_rows_int(rows);
        g_hash_table_insert(summaries, &summary->build_id, summary);
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&summaries) : NULL;
}

void bt_evidence_summary_save(BtStore *store, const BtEvidenceSummary *summary)
{
    const BtMachine *machine = &summary->machine;

    bt_db_run(store->db,
              "INSERT INTO evidence_summaries AS old (" COLUMNS ")"
              " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (build_id) DO UPDATE SET"
              " cache_hits = excluded.cache_hits, cache_misses = excluded.cache_misses,"
              " compiler = excluded.compiler,"
              " cpu_model = coalesce(old.cpu_model, excluded.cpu_model),"
              " cores = coalesce(old.cores, excluded.cores),"
              " job_slots = coalesce(old.job_slots, excluded.job_slots),"
              " memory = coalesce(old.memory, excluded.memory)",
              BT_VALUES(bt_int(summary->build_id), bt_int(summary->cache_hits),
                        bt_int(summary->cache_misses), bt_text(summary->compiler),
                        bt_text(machine->cpu_model), bt_int(machine->cores),
                        bt_int(machine->job_slots), bt_int(machine->memory)));
}
