#include "cli/decide.h"

#include "base/each.h"
#include "base/text.h"
#include "cli/remote.h"
#include "detail/checkout.h"
#include "formats/decision.h"
#include "history/lock.h"
#include "model/job_decision.h"
#include "store/decide.h"

static bool check_jobs(BtHistory *history, const BtDecision *decision, bool *is_new, GError **error)
{
    g_autoptr(GPtrArray) rules = bt_history_job_rules(history);
    g_autoptr(GPtrArray) records = bt_history_records(history);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(BtJobName));

    BT_EACH_POINTER (const BtTimings, it, records) {
        BtJobName job = bt_job_rules_resolve(rules, bt_job_name(it->part.site, it->part.name));

        if (g_hash_table_add(seen,
                             g_strdup_printf("%zu %s%s", strlen(job.site), job.site, job.name)))
            g_array_append_val(jobs, job);
    }
    return bt_job_decision_check(decision, rules, jobs, is_new, error);
}

static bool add_to_history(const char *path, BtDecision decision, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    bool is_committed = bt_equal(name, BT_DECISIONS_FILE); /* so it has no jobs to check */

    if (!is_committed && !g_file_test(path, G_FILE_TEST_EXISTS))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no history %s", path);
    g_autoptr(BtHistoryLock) lock = bt_history_lock(path, error);
    g_autoptr(BtHistory) history = lock ? bt_history_load(path, error) : NULL;
    if (!history)
        return false;

    bool is_new = true;
    if (decision.kind != BT_DECISION_ACCEPT && !is_committed &&
        !check_jobs(history, &decision, &is_new, error))
        return false;
    if (!is_new)
        return true;
    g_autoptr(GPtrArray) earlier = bt_history_decisions(history);
    decision.time_ms = bt_decision_next_ms(earlier);
    g_autoptr(json_t) record = bt_decision_to_json(&decision);
    if (!bt_history_merge_record(history, record, error))
        return false;
    if (!is_committed)
        bt_history_add_checkout(history);
    return bt_history_save(history, error);
}

bool bt_cli_decide(const BtInvocation *invocation, const BtDecision *decision, GError **error)
{
    const char *history = bt_params_get(invocation->params, "history");
    const char *location = bt_cli_db_location(invocation);

    if (history && bt_params_get(invocation->params, "db"))
        return bt_fail(error, BT_ERROR_USAGE, "give --db or --history, not both");
    if (!bt_decision_check(decision, error))
        return false;
    if (history)
        return add_to_history(history, *decision, error);
    if (bt_store_is_server(location)) {
        g_autoptr(BtRemote) remote = bt_remote_new(location, error);
        return remote && bt_remote_decide(remote, decision, error);
    }
    g_autoptr(BtStore) store = bt_store_open(location, BT_STORE_WRITE, error);
    return store && bt_store_decide(store, decision, error);
}
