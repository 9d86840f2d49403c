#include "store/kept_findings.h"

#include "store/internal.h"

bool bt_store_keep_findings(BtStore *store, int64_t job_id, const BtKeptFindings *kept,
                            int64_t pruned_ms, GError **error)
{
    BtDb *db = store->db;

    bt_db_begin(db, BT_DB_WRITE);
    bt_job_note_write(db, job_id);
    bt_db_run(db, "INSERT INTO kept_findings (job_id, settled_ms, data) VALUES ($1, $2, $3)",
              BT_VALUES(bt_int(job_id), bt_int(kept->settled_ms), bt_text(kept->data)));
    bt_db_run(db,
              "UPDATE builds SET pruned = 1"
              " WHERE job_id = $1 AND start_ms <= $2 AND commands + tests + targets = 0",
              BT_VALUES(bt_int(job_id), bt_int(pruned_ms)));
    return bt_db_end(db, error);
}

bool bt_store_find_kept_findings(BtStore *store, int64_t job_id, BtKeptFindings *kept,
                                 GError **error)
{
    g_autoptr(BtRows) rows =
        bt_db_query(store->db, "SELECT settled_ms, data FROM kept_findings WHERE job_id = $1",
                    BT_VALUES(bt_int(job_id)));

    *kept = (BtKeptFindings){0};
    if (bt_rows_next(rows)) {
        kept->settled_ms = bt_rows_int(rows);
        kept->data = bt_rows_copy(rows);
    }
    return bt_db_check(store->db, error);
}
