#include "store/decisions.h"

#include "base/digest.h"
#include "base/each.h"
#include "base/text.h"
#include "model/job_decision.h"
#include "model/mask.h"
#include "store/builds.h"
#include "store/job_names.h"
#include "store/merge.h"
#include "store/projects.h"
#include "store/scope.h"

/* Any filter may be null. */
static GPtrArray *find(BtStore *store, const char *project, BtValue subject, BtValue except_kind)
{
    GPtrArray *decisions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(BtSql) sql = bt_sql_new(
        "SELECT d.kind, p.name, d.site, d.name, d.sha, d.new_site, d.new_name, d.note, d.undo,"
        " d.time_ms, d.descendant_sha FROM decisions d, projects p WHERE p.id = d.project_id");

    bt_scope_add(store, sql);
    bt_sql_add(sql, " AND p.name = ?", bt_text(project));
    bt_sql_add(sql, " AND d.subject = ?", subject);
    bt_sql_add(sql, " AND d.kind <> ?", except_kind);
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtDecision it = {.kind = (BtDecisionKind)bt_rows_int(rows)};

        it.project = bt_rows_text(rows);
        it.site = bt_rows_text(rows);
        it.name = bt_rows_text(rows);
        it.commit = bt_rows_text(rows);
        it.new_site = bt_rows_text(rows);
        it.new_name = bt_rows_text(rows);
        it.note = bt_rows_text(rows);
        it.undo = bt_rows_bool(rows);
        it.time_ms = bt_rows_int(rows);
        it.descendant = bt_rows_text(rows);
        g_ptr_array_add(decisions, bt_decision_copy(&it));
    }
    g_ptr_array_sort(decisions, bt_decisions_oldest_first);
    return decisions;
}

GPtrArray *bt_store_find_decisions(BtStore *store, const char *project, GError **error)
{
    return bt_store_checked(store, find(store, project, bt_null(), bt_null()), error);
}

GPtrArray *bt_store_job_rules(BtStore *store, const char *project)
{
    g_autoptr(GPtrArray) decisions =
        find(store, bt_or(project, "default"), bt_null(), bt_int(BT_DECISION_ACCEPT));

    return bt_job_rules_new(decisions);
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

/* The texts themselves could be too long for an index. */
static char *subject_of(const BtDecision *it)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%d%c%s%c%s%c%s%c%s", (int)it->kind, 0, bt_or(it->site, ""), 0,
                    bt_or(it->name, ""), 0, bt_or(it->commit, ""), 0, bt_or(it->descendant, ""));
    return bt_digest_base64(bt_digest(text->str, text->len));
}

void bt_merge_decision(BtStore *store, const BtDecision *it)
{
    int64_t project_id = bt_merge_project(store, it->project);
    g_autofree char *subject = subject_of(it);
    g_autoptr(GPtrArray) held =
        find(store, bt_or(it->project, "default"), bt_text(subject), bt_null());

    if (held->len > 0 && bt_decision_compare(it, held->pdata[0]) <= 0)
        return;
    bt_db_run(store->db, "DELETE FROM decisions WHERE project_id = $1 AND subject = $2",
              BT_VALUES(bt_int(project_id), bt_text(subject)));
    bt_db_run(store->db,
              "INSERT INTO decisions (project_id, subject, kind, site, name, sha, new_site,"
              " new_name, note, undo, time_ms, descendant_sha)"
              " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
              BT_VALUES(bt_int(project_id), bt_text(subject), bt_int(it->kind), bt_text(it->site),
                        bt_text(it->name), bt_text(it->commit), bt_text(it->new_site),
                        bt_text(it->new_name), bt_text(it->note), bt_int(it->undo),
                        bt_int(it->time_ms), bt_text(it->descendant)));
    if (it->kind != BT_DECISION_ACCEPT)
        bt_job_names_apply(store, project_id, it->project);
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
