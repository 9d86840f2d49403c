#include "store/decide.h"

#include "base/each.h"
#include "base/text.h"
#include "model/job_decision.h"
#include "model/mask.h"
#include "store/builds.h"
#include "store/decisions.h"
#include "store/internal.h"
#include "store/job_names.h"
#include "store/projects.h"

void bt_merge_decision(BtStore *store, const BtDecision *it)
{
    int64_t project_id = bt_store_ensure_project(store, it->project);

    if (bt_decision_save(store, project_id, it) && it->kind != BT_DECISION_ACCEPT)
        bt_job_names_apply(store, project_id, it->project);
}

bool bt_store_follow_renames(BtStore *from, BtStore *to, GError **error)
{
    g_autoptr(GPtrArray) projects = bt_store_find_projects(to, NULL, error);
    g_autoptr(BtSink) sink = bt_store_sink_new(to);
    bool ok = projects != NULL;

    for (guint i = 0; ok && i < projects->len; i++) {
        g_autoptr(GPtrArray) rules =
            bt_store_job_rules(from, ((const BtProject *)projects->pdata[i])->name);

        ok = bt_db_check(from->db, error);
        BT_EACH_POINTER (const BtDecision, it, rules)
            ok = ok && (!bt_decision_moves(it) || sink->decision(sink, it, error));
    }
    return bt_sink_finish(sink, ok, error);
}

/* For a decision that names none. */
static char *usual_project(BtStore *store, GError **error)
{
    g_autoptr(GPtrArray) projects = bt_store_find_projects(store, NULL, error);

    for (guint i = 0; projects && i < projects->len; i++) {
        const char *name = ((const BtProject *)projects->pdata[i])->name;

        if (projects->len == 1 || bt_equal(name, "default"))
            return g_strdup(name);
    }
    if (projects)
        bt_fail(error, BT_ERROR_USAGE, "name the job's project");
    return NULL;
}

static bool check_jobs(BtStore *store, const BtDecision *it, const GPtrArray *earlier, bool *is_new,
                       GError **error)
{
    const char *project = it->project;
    g_autoptr(GPtrArray) jobs =
        bt_store_project_id(store, project, &(int64_t){0}, error)
            ? bt_store_find_jobs(store, &(BtBuildFilter){.project = project}, error)
            : NULL;
    g_autoptr(GPtrArray) rules = bt_job_rules_new(earlier);
    g_autoptr(GArray) names = g_array_new(false, false, sizeof(BtJobName));

    if (!jobs)
        return false;
    BT_EACH_POINTER (const BtJob, job, jobs)
        g_array_append_vals(names, &(BtJobName){job->site, job->name}, 1);
    return bt_job_decision_check(it, rules, names, is_new, error);
}

bool bt_store_decide(BtStore *store, const BtDecision *decision, GError **error)
{
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    g_autofree char *project =
        decision->project ? g_strdup(decision->project) : usual_project(store, error);
    g_autoptr(GPtrArray) earlier = project ? bt_store_find_decisions(store, project, error) : NULL;
    g_autofree char *note = decision->note ? bt_mask_text(decision->note) : NULL;
    BtDecision it = *decision;

    if (!earlier)
        return false;
    it.project = project;
    bool is_new = true;
    if (it.kind != BT_DECISION_ACCEPT && !check_jobs(store, &it, earlier, &is_new, error))
        return false;
    if (!is_new)
        return true;
    it.note = bt_or(note, it.note);
    it.time_ms = bt_decision_next_ms(earlier);
    return bt_sink_finish(sink, sink->decision(sink, &it, error), error);
}
