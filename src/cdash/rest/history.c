/* The endpoints that take a `buildid`: its summary, the builds before it, and a test's history. */
#include "base/number.h"
#include "base/text.h"
#include "cdash/builds.h"
#include "cdash/rest/rest.h"
#include "cdash/rest/values.h"
#include "store/steps.h"

enum { MAX_PREVIOUS_BUILDS = 50 };

static BtCdashBuild *requested_build(BtCdashBuilds *builds, GHashTable *query, GError **error)
{
    int64_t id;

    if (!bt_rest_count_param(query, "buildid", &id, error))
        return NULL;
    if (id == 0) {
        bt_fail(error, BT_ERROR_USAGE, "name a build with buildid=ID");
        return NULL;
    }
    BtCdashBuild *build = bt_cdash_get_build(builds, id, error);
    return build && bt_cdash_tally(builds, build, error) ? build : NULL;
}

json_t *bt_rest_build_summary(BtStore *store, GHashTable *query, GError **error)
{
    g_autoptr(BtCdashBuilds) builds = bt_cdash_builds_new(store);
    const BtCdashBuild *it = requested_build(builds, query, error);

    if (!it)
        return NULL;
    const BtCdashBuild *configured =
        it->parent && !it->submitted[BT_CDASH_CONFIGURE] ? it->parent : it;
    g_autofree char *log = bt_cdash_configure_log(store, configured, error);
    if (!log)
        return NULL;

    json_t *answer =
        json_pack("{ss s{sI ss ss ss ss? so so so} s{so so so}}", "projectname",
                  it->stored->project, "build", "id", (json_int_t)it->id, "site", it->stored->site,
                  "name", it->stored->name, "type", it->stored->group, "stamp", it->stored->stamp,
                  "starttime", bt_rest_time(it->start_ms, BT_REST_INSTANT), "nerrors",
                  bt_rest_count(it->build_errors), "nwarnings", bt_rest_count(it->build_warnings),
                  "test", "npassed", bt_rest_count(it->tests_passed), "nfailed",
                  bt_rest_count(it->tests_failed), "nnotrun", bt_rest_count(it->tests_not_run));
    const BtStoredPart *part = bt_cdash_last_part(configured, BT_CDASH_CONFIGURE);
    if (part)
        json_object_set_new(
            answer, "configure",
            json_pack("{ss ss so so so}", "output", log, "command", bt_or(part->line, ""), "status",
                      bt_known(part->exit_code) ? json_integer(part->exit_code) : json_null(),
                      "nerrors", bt_rest_count(configured->configure_errors), "nwarnings",
                      bt_rest_count(configured->configure_warnings)));
    return answer;
}

static int oldest_first(const void *a, const void *b)
{
    const BtCdashBuild *left = *(BtCdashBuild *const *)a, *right = *(BtCdashBuild *const *)b;

    if (left->start_ms != right->start_ms)
        return left->start_ms < right->start_ms ? -1 : 1;
    return BT_COMPARE(left->id, right->id);
}

/* Of the same job, group and subproject, up to the requested one, oldest first. */
static GPtrArray *find_history(BtCdashBuilds *builds, GHashTable *query, GError **error)
{
    const BtCdashBuild *last = requested_build(builds, query, error);

    if (!last)
        return NULL;

    BtBuildFilter filter = {.job_id = last->stored->job_id, .group = last->stored->group};
    g_autoptr(GPtrArray) all = bt_cdash_find_builds(builds, &filter, error);
    if (!all)
        return NULL;
    GPtrArray *history = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        BtCdashBuild *build = bt_cdash_owner(all->pdata[i], last->subproject);
        if (bt_equal(build->subproject, last->subproject) && build->start_ms <= last->start_ms)
            g_ptr_array_add(history, build);
    }
    g_ptr_array_sort(history, oldest_first);
    return history;
}

json_t *bt_rest_previous_builds(BtStore *store, GHashTable *query, GError **error)
{
    g_autoptr(BtCdashBuilds) builds = bt_cdash_builds_new(store);
    g_autoptr(GPtrArray) history = find_history(builds, query, error);
    g_autoptr(json_t) list = json_array();

    if (!history)
        return NULL;
    for (guint i = history->len; i-- > 0 && json_array_size(list) < MAX_PREVIOUS_BUILDS;) {
        BtCdashBuild *it = history->pdata[i];
        if (!bt_cdash_tally(builds, it, error))
            return NULL;
        json_array_append_new(
            list, json_pack("{sI so sI so so so so so so}", "id", (json_int_t)it->id, "starttime",
                            bt_rest_time(it->start_ms, "%Y-%m-%d %H:%M:%S"), "timestamp",
                            (json_int_t)it->start_ms, "time", bt_rest_count(it->total_seconds),
                            "configureerrors", bt_rest_count(it->configure_errors),
                            "configurewarnings", bt_rest_count(it->configure_warnings),
                            "builderrors", bt_rest_count(it->build_errors), "buildwarnings",
                            bt_rest_count(it->build_warnings), "testfailed",
                            bt_rest_count(it->tests_failed)));
    }
    return json_pack("{sO}", "builds", list);
}

typedef struct {
    const char *test, *type, *measurement;
    const BtCdashBuild *build;
    json_t *points;
} Graph;

static double plotted_value(const Graph *graph, const BtTest *test)
{
    if (bt_equal(graph->type, "time"))
        return test->seconds;
    if (bt_equal(graph->type, "status"))
        return (test->status == BT_TEST_PASSED) - (test->status == BT_TEST_FAILED);
    for (size_t i = 0; i < test->measurement_count; i++) {
        if (bt_equal(test->measurements[i].name, graph->measurement))
            return bt_measurement_number(&test->measurements[i]);
    }
    return NAN;
}

static bool plot_test(void *context, const BtTest *test)
{
    const Graph *graph = context;
    const BtCdashBuild *build = graph->build;

    if (!bt_equal(test->name, graph->test) ||
        (build->parent && !bt_equal(test->subproject, build->subproject)))
        return true;

    double value = plotted_value(graph, test);
    if (!isnan(value))
        json_array_append_new(
            graph->points,
            json_pack("{sI sf sI}", "x", (json_int_t)build->start_ms, "y", value, "buildtestid",
                      (json_int_t)bt_cdash_step_id(build->stored->id, test->position)));
    return false;
}

json_t *bt_rest_test_graph(BtStore *store, GHashTable *query, GError **error)
{
    g_autoptr(json_t) points = json_array();
    Graph graph = {.test = bt_rest_param(query, "testname"),
                   .type = bt_rest_param(query, "type"),
                   .measurement = bt_rest_param(query, "measurementname"),
                   .points = points};
    const char *label = bt_equal(graph.type, "time")          ? "Execution Time (seconds)"
                        : bt_equal(graph.type, "status")      ? "Failing/Passing"
                        : bt_equal(graph.type, "measurement") ? graph.measurement
                                                              : NULL;
    if (!graph.test || !label) {
        bt_fail(error, BT_ERROR_USAGE,
                "give a testname, and a type of time, status, or measurement with a "
                "measurementname");
        return NULL;
    }

    g_autoptr(BtCdashBuilds) builds = bt_cdash_builds_new(store);
    g_autoptr(GPtrArray) history = find_history(builds, query, error);
    if (!history)
        return NULL;
    for (guint i = 0; i < history->len; i++) {
        graph.build = history->pdata[i];
        if (!bt_store_each_test(store, graph.build->stored, plot_test, &graph, error))
            return NULL;
    }
    return json_pack("[{ss sO}]", "label", label, "data", points);
}
