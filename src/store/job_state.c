#include "store/job_state.h"

#include "store/internal.h"

/* A job has stopped when its project has gone on without it for LEAST_DAYS, and for PAUSES times
 * the longest pause in its own last RECENT_DAYS. */
enum { LEAST_DAYS = 10, PAUSES = 3, RECENT_DAYS = 60 };

const char *const bt_job_state_names[] = {"active", "stopped", "retired"};

/* Each job's last build is left out. Otherwise one wrong clock, or the first job to end after a
 * holiday, would stop all the others. */
static int64_t project_newest_ms(BtDb *db, int64_t project_id)
{
    return bt_db_query_int(db,
                           "SELECT max((SELECT start_ms FROM builds WHERE job_id = j.id"
                           " ORDER BY start_ms DESC LIMIT 1 OFFSET 1))"
                           " FROM jobs j WHERE j.project_id = $1",
                           BT_VALUES(bt_int(project_id)));
}

static bool has_stopped(BtDb *db, int64_t job_id, int64_t newest_ms)
{
    int64_t last_ms = bt_db_query_int(db, "SELECT max(start_ms) FROM builds WHERE job_id = $1",
                                      BT_VALUES(bt_int(job_id)));

    if (!bt_known(newest_ms) || !bt_known(last_ms) || newest_ms - last_ms <= LEAST_DAYS * BT_DAY_MS)
        return false;

    g_autoptr(BtRows) rows =
        bt_db_query(db, "SELECT start_ms FROM builds WHERE job_id = $1 ORDER BY start_ms DESC",
                    BT_VALUES(bt_int(job_id)));
    int64_t longest_ms = 0;
    for (int64_t later_ms = last_ms; bt_rows_next(rows);) {
        int64_t start_ms = bt_rows_int(rows);

        if (last_ms - later_ms < RECENT_DAYS * BT_DAY_MS)
            longest_ms = MAX(longest_ms, later_ms - start_ms);
        later_ms = start_ms;
    }
    return newest_ms - last_ms > PAUSES * longest_ms;
}

BtJobState *bt_store_job_states(BtStore *store, const GPtrArray *jobs, GError **error)
{
    g_autofree BtJobState *states = g_new(BtJobState, jobs->len + 1);
    int64_t project_id = BT_UNKNOWN, newest_ms = BT_UNKNOWN;

    for (guint i = 0; i < jobs->len; i++) {
        const BtJob *job = jobs->pdata[i];

        if (job->project_id != project_id)
            newest_ms = project_newest_ms(store->db, project_id = job->project_id);
        states[i] = job->retired                                 ? BT_JOB_RETIRED
                    : has_stopped(store->db, job->id, newest_ms) ? BT_JOB_STOPPED
                                                                 : BT_JOB_ACTIVE;
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&states) : NULL;
}
