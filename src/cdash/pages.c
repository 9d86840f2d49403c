#include "cdash/pages.h"

#include "base/text.h"
#include "cdash/builds.h"
#include "formats/json_read.h"
#include "store/projects.h"
#include "store/steps.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    BtStore *store;
    GHashTable *query; /* what is yet to be applied */
    int64_t id;
    const char *to; /* the row's */
    GString *link;
} Opening;

static void add(GString *link, const char *name, const char *value)
{
    g_string_append(link, g_str_has_suffix(link->str, "?") ? "" : "&");
    g_string_append_uri_escaped(link, name, NULL, false);
    g_string_append_c(link, '=');
    g_string_append_uri_escaped(link, value, NULL, false);
}

static GList *sorted_names(GHashTable *query)
{
    return g_list_sort(g_hash_table_get_keys(query), (GCompareFunc)strcmp);
}

void bt_cdash_append_query(GString *out, GHashTable *query)
{
    g_autoptr(GList) names = sorted_names(query);

    for (GList *name = names; name; name = name->next)
        add(out, name->data, g_hash_table_lookup(query, name->data));
}

static const char *take(Opening *it, const char *name)
{
    const char *value = g_hash_table_lookup(it->query, name);

    g_hash_table_remove(it->query, name);
    return value;
}

/* These pages of the UI hand their parameters to CDash's API, and account for each. */
static void pass_on_query(Opening *it)
{
    bt_cdash_append_query(it->link, it->query);
    g_hash_table_remove_all(it->query);
}

static bool open_overview(Opening *it, GError **error G_GNUC_UNUSED)
{
    const char *project = take(it, "project");

    g_string_assign(it->link, "#/?");
    if (project)
        add(it->link, "project", project);
    return true;
}

static bool open_list(Opening *it, GError **error)
{
    if (!bt_nonempty(g_hash_table_lookup(it->query, "project")))
        return open_overview(it, error);
    g_string_printf(it->link, "#/%s?", it->to);
    pass_on_query(it);
    return true;
}

/* Its `project` is an id. */
static bool open_test_summary(Opening *it, GError **error)
{
    g_autoptr(GPtrArray) projects = bt_store_find_projects(it->store, NULL, error);
    const char *name = take(it, "name"), *date = take(it, "date");

    for (guint i = 0; projects && i < projects->len; i++) {
        const BtProject *project = projects->pdata[i];
        if (project->id != it->id)
            continue;
        g_string_assign(it->link, "#/cdash-tests?");
        add(it->link, "project", project->name);
        if (date)
            add(it->link, "date", date);
        if (name)
            add(g_string_append(it->link, "&filtercount=1&field1=testname&compare1=61"), "value1",
                name);
        return true;
    }
    return projects && bt_fail(error, BT_ERROR_NOT_FOUND, "there is no project %" PRId64, it->id);
}

static bool open_site(Opening *it, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        bt_store_find_jobs(it->store, &(BtBuildFilter){.job_id = it->id}, error);

    if (!jobs || jobs->len == 0)
        return jobs && bt_fail(error, BT_ERROR_NOT_FOUND, "there is no site %" PRId64, it->id);
    add(g_string_assign(it->link, "#/?"), "site", ((const BtJob *)jobs->pdata[0])->site);
    return true;
}

static void link_to_build(Opening *it, const BtCdashBuild *build)
{
    g_string_printf(it->link, "#/build?build=%" PRId64 "&tab=%s", build->stored->id, it->to);
    if (build->subproject)
        add(it->link, "is.subproject", build->subproject);
}

static bool open_build(Opening *it, GError **error)
{
    g_autoptr(BtCdashBuilds) builds = bt_cdash_builds_new(it->store);
    const BtCdashBuild *build = bt_cdash_get_build(builds, it->id, error);

    if (build)
        link_to_build(it, build);
    return build != NULL;
}

static bool open_errors(Opening *it, GError **error)
{
    if (!open_build(it, error))
        return false;
    add(it->link, "is.severity", bt_equal(take(it, "type"), "1") ? "warning" : "error");
    return true;
}

/* Applies a GraphQL filter that is one condition on the status, as CDash's own links have. */
static void apply_status_filter(Opening *it)
{
    const char *text = bt_or(g_hash_table_lookup(it->query, "filters"), "");
    g_autoptr(json_t) whole = bt_json_parse(text, strlen(text), NULL);
    const json_t *all = json_object_get(whole, "all");
    const json_t *only = json_array_size(all) == 1 ? json_array_get(all, 0) : whole;
    const json_t *equal = json_object_get(only, "eq");
    const json_t *operand = equal ? equal : json_object_get(only, "ne");
    const char *status = bt_json_text(operand, "status");

    if (json_object_size(whole) != 1 || json_object_size(only) != 1 ||
        json_object_size(operand) != 1 ||
        !g_strv_contains((const char *[]){"PASSED", "FAILED", "NOT_RUN", NULL}, bt_or(status, "")))
        return;
    add(it->link, equal ? "is.status" : "not.status",
        bt_test_status_names[*status == 'P'   ? BT_TEST_PASSED
                             : *status == 'F' ? BT_TEST_FAILED
                                              : BT_TEST_NOT_RUN]);
    take(it, "filters");
}

static bool open_tests(Opening *it, GError **error)
{
    static const char *const switches[] = {[BT_TEST_PASSED] = "onlypassed",
                                           [BT_TEST_FAILED] = "onlyfailed",
                                           [BT_TEST_NOT_RUN] = "onlynotrun"};
    g_autoptr(BtCdashBuilds) builds = bt_cdash_builds_new(it->store);
    const BtCdashBuild *build = bt_cdash_get_build(builds, it->id, error);

    if (!build)
        return false;
    /* The API takes filters for a whole build only. */
    bool as_list = !build->parent && g_hash_table_contains(it->query, "filtercount");
    if (as_list) {
        g_string_printf(it->link, "#/cdash-tests?parentid=%" PRId64, build->id);
        add(it->link, "project", build->stored->project);
    } else {
        link_to_build(it, build);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        if (take(it, switches[i]))
            add(it->link, "is.status", bt_test_status_names[i]);
    }
    apply_status_filter(it);
    if (as_list)
        pass_on_query(it);
    return true;
}

typedef struct {
    int64_t position;
    GPtrArray *keys; /* of the tests up to that position */
    bool found;
} TestSearch;

static bool note_test(void *context, const BtTest *test)
{
    TestSearch *search = context;

    g_ptr_array_add(search->keys, g_strdup(test->key));
    search->found = test->position == search->position;
    return !search->found;
}

static bool open_test(Opening *it, GError **error)
{
    int64_t build_id = bt_cdash_step_build(it->id);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    TestSearch search = {bt_cdash_step_position(it->id), keys};
    g_autoptr(GPtrArray) builds =
        build_id ? bt_store_find_builds(it->store, &(BtBuildFilter){.id = build_id}, error)
                 : g_ptr_array_new();

    if (!builds || (builds->len &&
                    !bt_store_each_test(it->store, builds->pdata[0], note_test, &search, error)))
        return false;
    if (!search.found)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no test %" PRId64, it->id);

    const char *key = keys->pdata[keys->len - 1];
    guint run = 0;
    for (guint i = 0; i < keys->len; i++)
        run += bt_equal(keys->pdata[i], key);
    g_string_printf(it->link, "#/step?build=%" PRId64 "&step=test&run=%u", build_id, run);
    add(it->link, "key", key);
    take(it, "build"); /* the id tells it */
    return true;
}

typedef struct {
    const char *pattern; /* a regular expression; its group, if any, is the id */
    bool (*open)(Opening *it, GError **error);
    const char *to;            /* the UI's page, or its build's tab */
    const char *id, *other_id; /* the parameters that may have the id instead */
} Page;

#define BUILD "builds?/(\\d+)"

static const Page pages[] = {
    {"index\\.php", open_list, "cdash-builds"},
    {"(?:queryTests|testOverview)\\.php", open_list, "cdash-tests"},
    {"(?:viewProjects|overview)\\.php", open_overview},
    {"testSummary\\.php", open_test_summary, .id = "project"},
    {"sites/(\\d+)", open_site},
    {"viewSite\\.php", open_site, .id = "siteid"},
    {"tests?/(\\d+)", open_test},
    {"testDetails\\.php", open_test, .id = "buildtestid", "test"},
    {BUILD "(?:/update)?", open_build, "summary"},
    {"(?:buildSummary|viewUpdate)\\.php", open_build, "summary", "buildid"},
    {BUILD "/configure", open_build, "configure"},
    {"viewConfigure\\.php", open_build, "configure", "buildid"},
    {BUILD "/(?:build|errors)", open_build, "diagnostics"},
    {"viewBuildError\\.php", open_errors, "diagnostics", "buildid"},
    {BUILD "/tests", open_tests, "tests"},
    {"viewTest\\.php", open_tests, "tests", "buildid"},
    {BUILD "/targets", open_build, "targets"},
    {BUILD "/(?:instrumentation|commands)", open_build, "commands"},
    {BUILD "/(?:notes|files)", open_build, "files"},
    {"(?:viewNotes|viewFiles)\\.php", open_build, "files", "buildid"},
};

/* `id` may be NULL; else it gets the pattern's group, or NULL, for the caller to free. */
static const Page *find_page(const char *path, const char **start, char **id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_autofree char *pattern = g_strdup_printf("(?<![^/])%s/?$", pages[i].pattern);
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int offset = 0;

        if (!g_regex_match(regex, path, 0, &match))
            continue;
        g_match_info_fetch_pos(match, 0, &offset, NULL);
        *start = path + offset;
        if (id)
            *id = g_match_info_get_match_count(match) > 1 ? g_match_info_fetch(match, 1) : NULL;
        return &pages[i];
    }
    return NULL;
}

const char *bt_cdash_page_in(const char *path)
{
    const char *start = NULL;

    find_page(path, &start, NULL);
    return start;
}

static bool read_id(Opening *it, const Page *page, const char *in_path, GError **error)
{
    const char *text = page->id ? take(it, page->id) : in_path;

    if (!text && page->other_id)
        text = take(it, page->other_id);
    return (!text && !page->id) || (text && bt_parse_int(text, &it->id) && it->id > 0) ||
           bt_fail(error, BT_ERROR_USAGE, "the address has no valid %s", bt_or(page->id, "id"));
}

char *bt_cdash_page_link(BtStore *store, const char *name, GHashTable *query, GError **error)
{
    g_autofree char *id = NULL;
    const char *start = NULL;
    const Page *page = find_page(name, &start, &id);
    g_autoptr(GString) link = g_string_new(NULL);
    Opening it = {store, query, .to = page ? page->to : NULL, .link = link};

    if (!page) {
        bt_fail(error, BT_ERROR_NOT_FOUND, "there is no page '%s'", name);
        return NULL;
    }
    if (!read_id(&it, page, id, error) || !page->open(&it, error))
        return NULL;

    g_autoptr(GList) left = sorted_names(query);
    for (GList *each = left; each; each = each->next) {
        const char *value = bt_nonempty(g_hash_table_lookup(query, each->data));
        g_autofree char *pair = g_strjoin("=", each->data, value, NULL);
        add(link, "ignored", pair);
    }
    return g_strdup(link->str);
}
