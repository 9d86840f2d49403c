#include "views/check/request.h"

#include "base/text.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "model/metric.h"
#include "store/decide.h"
#include "views/check/report.h"
#include "views/choice.h"
#include "views/metric.h"

void bt_check_note_build(void *imported, G_GNUC_UNUSED const char *input_name,
                         G_GNUC_UNUSED const char *kind, BtReceipt receipt)
{
    g_hash_table_add(imported, GSIZE_TO_POINTER(receipt.build_id));
}

/* Appends the id of each job's latest build, among the `imported` unless that is NULL. */
static bool add_latest(BtStore *store, const BtBuildFilter *filter, GHashTable *imported,
                       GArray *ids, GError **error)
{
    g_autoptr(GPtrArray) builds = bt_store_find_builds(store, filter, error);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; builds && i < builds->len; i++) {
        BtBuild *build = builds->pdata[i];
        if (imported && !g_hash_table_contains(imported, GSIZE_TO_POINTER(build->id)))
            continue;
        if (!g_hash_table_contains(by_id, &build->job_id)) {
            g_ptr_array_add(jobs, g_ptr_array_new());
            g_hash_table_insert(by_id, &build->job_id, jobs->pdata[jobs->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_id, &build->job_id), build);
    }
    for (guint i = 0; i < jobs->len; i++) {
        const GPtrArray *of_job = jobs->pdata[i];
        int latest = bt_branch_history_latest(store, of_job, error);
        if (latest < 0)
            return false;
        g_array_append_val(ids, ((const BtBuild *)of_job->pdata[latest])->id);
    }
    return builds != NULL;
}

/* Their last builds would fail every check from then on. */
static bool leave_out_retired(BtStore *store, GArray *ids, GError **error)
{
    for (guint i = ids->len; i-- > 0;) {
        g_autoptr(BtBuild) build =
            bt_choose_build_by(store, (BtBuildFilter){.id = g_array_index(ids, int64_t, i)}, error);
        g_autoptr(BtJob) job = build ? bt_store_job_of(store, build, error) : NULL;

        if (!job)
            return false;
        if (job->retired)
            g_array_remove_index(ids, i);
    }
    return ids->len > 0 || bt_fail(error, BT_ERROR_NOT_FOUND, "every job that matches is retired");
}

static bool choose_builds(const BtCheckRequest *request, GArray *ids, GError **error)
{
    BtBuildFilter filter = {0};

    if (request->imported)
        return add_latest(request->own, &filter, request->imported, ids, error) &&
               (ids->len > 0 ||
                bt_fail(error, BT_ERROR_NOT_FOUND, "there is no build in %s", request->input_name));
    if (!bt_choice_filter(request->params, &filter, error))
        return false;
    /* With all-jobs too, for its explanation of why nothing matches. */
    g_autoptr(BtBuild) latest = bt_choose_build_by(request->history, filter, error);
    if (!latest)
        return false;
    if (bt_params_is_set(request->params, "all-jobs"))
        return add_latest(request->history, &filter, NULL, ids, error) &&
               leave_out_retired(request->history, ids, error);
    g_array_append_val(ids, latest->id);
    return true;
}

static BtBuildFilter job_of(const BtBuild *build)
{
    return (BtBuildFilter){.project = build->project, .site = build->site, .name = build->name};
}

/* Whether the checked jobs have the measurement in `store`. Sets no error if they are not there. */
static bool has_measurement(BtStore *store, const GPtrArray *checks, const char *name,
                            GError **error)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)bt_job_free);

    for (guint i = 0; i < checks->len; i++) {
        BtBuildFilter filter = job_of(((const BtCheck *)checks->pdata[i])->build);
        g_autoptr(GPtrArray) found = bt_store_find_jobs(store, &filter, error);
        if (!found)
            return false;
        g_ptr_array_set_free_func(found, NULL);
        for (guint j = 0; j < found->len; j++)
            g_ptr_array_add(jobs, found->pdata[j]);
    }
    BtMetricSearch search = {&(BtViewCall){.store = store}, jobs, BT_CHOICES(NULL)};
    return jobs->len > 0 && bt_verify_metric(&search, name, error);
}

/* A mistyped metric would compare nothing, and so never fail. */
static bool verify_metric(BtStore *history, BtStore *own, const GPtrArray *checks,
                          const char *metric, GError **error)
{
    g_autoptr(GError) in_own = NULL;
    g_autoptr(GError) in_history = NULL;

    if (bt_metric_find(metric) || has_measurement(own, checks, metric, &in_own))
        return true;
    if (own != history && g_error_matches(in_own, BT_ERROR, BT_ERROR_NOT_FOUND) &&
        has_measurement(history, checks, metric, &in_history))
        return true;
    return bt_check(in_history ? in_history : in_own, error);
}

static int by_job(const void *a, const void *b)
{
    const BtBuild *left = (*(BtCheck *const *)a)->build, *right = (*(BtCheck *const *)b)->build;

    return g_strcmp0(left->site, right->site) != 0 ? g_strcmp0(left->site, right->site)
                                                   : g_strcmp0(left->name, right->name);
}

static GPtrArray *run_checks(const BtCheckRequest *request, GArray *budgets, GError **error)
{
    const char *metric = bt_or(bt_params_get(request->params, "metric"), "seconds");
    BtStore *own = request->imported ? request->own : request->history;
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func((GDestroyNotify)bt_check_free);

    if (own != request->history && !bt_store_follow_renames(request->history, own, error))
        return NULL;
    if (!choose_builds(request, ids, error))
        return NULL;
    for (guint i = 0; i < ids->len; i++) {
        BtBuild *build =
            bt_choose_build_by(own, (BtBuildFilter){.id = g_array_index(ids, int64_t, i)}, error);
        if (!build)
            return NULL;
        const char *fork_commit =
            bt_equal(build->commit, request->head_commit) ? request->fork_commit : NULL;
        BtCheck *check = bt_check_build(request->history, own, build, metric, fork_commit, error);
        if (!check)
            return NULL;
        g_ptr_array_add(checks, check);
        for (guint j = 0; j < budgets->len; j++) {
            if (!bt_budget_apply(&g_array_index(budgets, BtBudget, j), own, check, error))
                return NULL;
        }
    }
    g_ptr_array_sort(checks, by_job);
    return verify_metric(request->history, own, checks, metric, error) ? g_steal_pointer(&checks)
                                                                       : NULL;
}

/* A wrong name, or a token for another project, would otherwise look like a new job. */
static bool warn_of_unknown_job(BtStore *history, const BtBuild *build, GPtrArray *warnings,
                                GError **error)
{
    BtBuildFilter filter = job_of(build);
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(history, &filter, error);

    if (jobs && jobs->len == 0) {
        g_autofree char *why = bt_explain_no_match(history, &filter);
        g_ptr_array_add(warnings, g_strdup_printf("the job '%s' on '%s' has no history: %s",
                                                  build->name, build->site, why));
    }
    return jobs != NULL;
}

static BtCheckAnswer *new_answer(void)
{
    BtCheckAnswer *answer = g_new0(BtCheckAnswer, 1);

    answer->warnings = g_ptr_array_new_with_free_func(g_free);
    return answer;
}

BtCheckAnswer *bt_check_answer(const BtCheckRequest *request, GError **error)
{
    const BtParams *params = request->params;
    g_autoptr(GArray) budgets = bt_budgets_parse(bt_params_get_all(params, "budget"), error);
    g_autoptr(GPtrArray) checks = budgets ? run_checks(request, budgets, error) : NULL;
    g_autoptr(BtCheckAnswer) answer = new_answer();
    g_autoptr(GString) jobs = g_string_new(NULL);

    if (!checks)
        return NULL;
    for (guint i = 0; i < checks->len; i++) {
        const BtBuild *build = ((const BtCheck *)checks->pdata[i])->build;

        answer->fails |= bt_check_failed(checks->pdata[i]);
        g_string_append_printf(jobs, "%s\n%s\n%s\n", build->project, build->site, build->name);
        if (request->imported &&
            !warn_of_unknown_job(request->history, build, answer->warnings, error))
            return NULL;
    }
    for (guint i = 0; i < budgets->len; i++) {
        const BtBudget *it = &g_array_index(budgets, BtBudget, i);
        if (!it->matched)
            g_ptr_array_add(answer->warnings,
                            g_strdup_printf("the budget '%s' matches no %s with a value of %s, so "
                                            "it was not checked",
                                            it->text, bt_step_kind_names[it->kind], it->metric));
    }
    answer->jobs = g_strdup(jobs->str);
    answer->report =
        g_string_free(bt_check_report(checks, budgets, bt_params_get(params, "format")), false);
    answer->markdown = g_string_free(bt_check_report(checks, budgets, "markdown"), false);
    return g_steal_pointer(&answer);
}

void bt_check_answer_free(BtCheckAnswer *answer)
{
    g_free(answer->report);
    g_free(answer->markdown);
    g_free(answer->jobs);
    g_ptr_array_unref(answer->warnings);
    g_free(answer);
}

char *bt_check_answer_to_json(const BtCheckAnswer *answer)
{
    BtJsonWriter *object = bt_json_begin_object(g_string_new(NULL));

    bt_json_put_bool(object, "fails", answer->fails);
    bt_json_put(object, "report", bt_text(answer->report));
    bt_json_put(object, "markdown", bt_text(answer->markdown));
    bt_json_put(object, "jobs", bt_text(answer->jobs));
    BtJsonWriter *warnings = bt_json_begin_array(bt_json_next(object, "warnings"));
    for (guint i = 0; i < answer->warnings->len; i++)
        bt_json_put(warnings, NULL, bt_text(answer->warnings->pdata[i]));
    bt_json_end(warnings);
    return g_string_free(g_string_append_c(bt_json_end(object), '\n'), false);
}

BtCheckAnswer *bt_check_answer_from_json(const char *text, size_t size)
{
    g_autoptr(json_t) object = bt_json_parse(text, size, NULL);
    const char *report, *markdown, *jobs;
    json_t *warnings;
    int fails;

    if (json_unpack(object, "{s:b, s:s, s:s, s:s, s:o}", "fails", &fails, "report", &report,
                    "markdown", &markdown, "jobs", &jobs, "warnings", &warnings) != 0)
        return NULL;
    BtCheckAnswer *answer = new_answer();
    answer->fails = fails;
    answer->report = g_strdup(report);
    answer->markdown = g_strdup(markdown);
    answer->jobs = g_strdup(jobs);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        g_ptr_array_add(answer->warnings,
                        g_strdup(bt_or(json_string_value(json_array_get(warnings, i)), "")));
    return answer;
}
