#include "store/webhooks.h"

#include "base/each.h"
#include "base/text.h"
#include "store/internal.h"

/* Much longer than a job's search or an attempt takes. */
enum { LEASE_MS = 5 * 60 * 1000 };

#define IS_DUE "state = 1 AND coalesce(due_ms, 0) <= "

BtWebhook *bt_store_load_webhook(BtStore *store, int64_t project_id, GError **error)
{
    g_autoptr(BtWebhook) webhook = g_new0(BtWebhook, 1);
    g_autoptr(BtRows) rows =
        bt_db_query(store->db, "SELECT url, for_slack FROM webhooks WHERE project_id = $1",
                    BT_VALUES(bt_int(project_id)));

    while (bt_rows_next(rows)) {
        webhook->url = bt_rows_copy(rows);
        webhook->for_slack = bt_rows_bool(rows);
    }
    if (!webhook->url)
        bt_db_fail(store->db, BT_ERROR_NOT_FOUND, "the project has no webhook");
    return bt_db_check(store->db, error) ? g_steal_pointer(&webhook) : NULL;
}

GPtrArray *bt_store_find_messages(BtStore *store, int64_t project_id, bool only_due, GError **error)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func(bt_message_free);
    g_autoptr(BtSql) sql = bt_sql_new("SELECT digest, state, created_ms, attempts, tried_ms,"
                                      " due_ms, error, findings FROM webhook_messages");

    bt_sql_add(sql, " WHERE project_id = ?", bt_int(project_id));
    bt_sql_add(sql, " AND " IS_DUE "?", only_due ? bt_int(bt_now_ms()) : bt_null());
    g_string_append(sql->text, " ORDER BY created_ms, digest");
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtMessage *it = g_new(BtMessage, 1);

        it->id = bt_rows_copy(rows);
        it->state = (BtMessageState)bt_rows_int(rows);
        it->created_ms = bt_rows_int(rows);
        it->attempts = bt_rows_int(rows);
        it->tried_ms = bt_rows_int(rows);
        it->due_ms = bt_rows_int(rows);
        it->error = bt_rows_copy(rows);
        it->findings = bt_rows_copy(rows);
        g_ptr_array_add(messages, it);
    }
    return bt_store_checked(store, messages, error);
}

static void add_search(BtDb *db, int64_t project_id, const BtWebhookSearch *search)
{
    BT_EACH_POINTER (const BtJob, job, search->jobs)
        bt_db_run(db,
                  "INSERT INTO webhook_jobs (job_id, writes) VALUES ($1, $2)"
                  " ON CONFLICT (job_id) DO UPDATE SET writes = excluded.writes",
                  BT_VALUES(bt_int(job->id), bt_int(job->writes)));
    BT_EACH_POINTER (const BtMessage, it, search->messages)
        bt_db_run(db,
                  "INSERT INTO webhook_messages (project_id, digest, state, created_ms, attempts,"
                  " findings) VALUES ($1, $2, $3, $4, 0, $5) ON CONFLICT DO NOTHING",
                  BT_VALUES(bt_int(project_id), bt_text(it->id), bt_int(it->state),
                            bt_int(it->created_ms), bt_text(it->findings)));
}

bool bt_store_set_webhook(BtStore *store, int64_t project_id, const BtWebhook *webhook,
                          const BtWebhookSearch *first, GError **error)
{
    bt_db_begin(store->db, BT_DB_WRITE);
    bt_db_run(store->db,
              "INSERT INTO webhooks (project_id, url, for_slack, lease_ms) VALUES ($1, $2, $3, 0)"
              " ON CONFLICT (project_id) DO UPDATE SET url = excluded.url,"
              " for_slack = excluded.for_slack",
              BT_VALUES(bt_int(project_id), bt_text(webhook->url), bt_int(webhook->for_slack)));
    bt_db_run(store->db,
              "UPDATE webhook_messages SET due_ms = NULL WHERE project_id = $1 AND state = 1",
              BT_VALUES(bt_int(project_id)));
    if (first)
        add_search(store->db, project_id, first);
    return bt_db_end(store->db, error);
}

bool bt_store_remove_webhook(BtStore *store, int64_t project_id, GError **error)
{
    BtValues project = BT_VALUES(bt_int(project_id));

    bt_db_begin(store->db, BT_DB_WRITE);
    bt_db_run(store->db, "DELETE FROM webhooks WHERE project_id = $1", project);
    bt_db_run(store->db, "DELETE FROM webhook_messages WHERE project_id = $1", project);
    bt_db_run(
        store->db,
        "DELETE FROM webhook_jobs WHERE job_id IN (SELECT id FROM jobs WHERE project_id = $1)",
        project);
    return bt_db_end(store->db, error);
}

static GPtrArray *find_jobs(BtStore *store, const char *sql, BtValues values, GError **error)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)bt_job_free);
    g_autoptr(BtRows) rows = bt_db_query(store->db, sql, values);

    while (bt_rows_next(rows)) {
        BtJob *job = g_new0(BtJob, 1);

        job->project_id = bt_rows_int(rows);
        job->id = bt_rows_int(rows);
        job->writes = bt_rows_int(rows);
        g_ptr_array_add(jobs, job);
    }
    return bt_store_checked(store, jobs, error);
}

GPtrArray *bt_store_find_unsearched_jobs(BtStore *store, GError **error)
{
    return find_jobs(store,
                     "SELECT j.project_id, j.id, j.writes FROM webhooks w"
                     " JOIN jobs j ON j.project_id = w.project_id"
                     " LEFT JOIN webhook_jobs s ON s.job_id = j.id"
                     " WHERE j.writes <> coalesce(s.writes, -1) ORDER BY j.id",
                     BT_NO_VALUES, error);
}

GPtrArray *bt_store_find_due_projects(BtStore *store, GError **error)
{
    return find_jobs(store,
                     "SELECT DISTINCT project_id, 0, 0 FROM webhook_messages WHERE " IS_DUE "$1",
                     BT_VALUES(bt_int(bt_now_ms())), error);
}

/* Begins a transaction. The row stays locked until it ends. */
static void begin_with_lease(BtDb *db, BtWebhookLease lease, bool may_take)
{
    int64_t now_ms = bt_now_ms();

    bt_db_begin(db, BT_DB_WRITE);
    bt_db_run(db,
              "UPDATE webhooks SET lease_holder = $2, lease_ms = $3"
              " WHERE project_id = $1 AND (lease_holder = $2 OR lease_ms < $4)",
              BT_VALUES(bt_int(lease.project_id), bt_text(lease.holder), bt_int(now_ms + LEASE_MS),
                        bt_int(may_take ? now_ms : 0)));
    if (!bt_known(bt_db_query_int(
            db, "SELECT 1 FROM webhooks WHERE project_id = $1 AND lease_holder = $2",
            BT_VALUES(bt_int(lease.project_id), bt_text(lease.holder)))))
        bt_db_fail(db, BT_ERROR_DENIED, "another server is handling the webhook");
}

bool bt_store_take_lease(BtStore *store, BtWebhookLease lease, GError **error)
{
    begin_with_lease(store->db, lease, true);
    return bt_db_end(store->db, error);
}

bool bt_store_end_lease(BtStore *store, BtWebhookLease lease, GError **error)
{
    bt_db_begin(store->db, BT_DB_WRITE);
    bt_db_run(store->db,
              "UPDATE webhooks SET lease_holder = NULL, lease_ms = 0"
              " WHERE project_id = $1 AND lease_holder = $2",
              BT_VALUES(bt_int(lease.project_id), bt_text(lease.holder)));
    return bt_db_end(store->db, error);
}

bool bt_store_add_search(BtStore *store, BtWebhookLease lease, const BtWebhookSearch *search,
                         GError **error)
{
    begin_with_lease(store->db, lease, false);
    add_search(store->db, lease.project_id, search);
    return bt_db_end(store->db, error);
}

bool bt_store_update_message(BtStore *store, BtWebhookLease lease, const BtMessage *it,
                             GError **error)
{
    begin_with_lease(store->db, lease, false);
    bt_db_run(store->db,
              "UPDATE webhook_messages SET state = $3, attempts = $4, tried_ms = $5, due_ms = $6,"
              " error = $7 WHERE project_id = $1 AND digest = $2",
              BT_VALUES(bt_int(lease.project_id), bt_text(it->id), bt_int(it->state),
                        bt_int(it->attempts), bt_int(it->tried_ms), bt_int(it->due_ms),
                        bt_text(it->error)));
    return bt_db_end(store->db, error);
}
