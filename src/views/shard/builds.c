#include "views/shard/builds.h"

#include "base/each.h"
#include "base/text.h"
#include "store/steps.h"

#define SAME_TESTS 0.75
#define DIGITS "0123456789"
enum { BUILDS_SEARCHED = 1000, MOST_COMMITS = 20, FEWEST_COMMITS = 3, MOST_TESTS = 2000000 };

static bool has_tests(const BtBuild *build)
{
    return build->tests > 0 && !build->pruned;
}

static GPtrArray *new_builds(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)bt_build_free);
}

/* Leaves an empty build for the array to free in its place. */
static BtBuild *take_build(GPtrArray *builds, guint index)
{
    BtBuild *build = builds->pdata[index];

    builds->pdata[index] = g_new0(BtBuild, 1);
    return build;
}

/* As "test 1/3" and "test", or "test (1)" and "test (2)". */
static bool may_be_shards(const char *name, const char *other)
{
    g_autoptr(GRegex) gitlab_suffix = g_regex_new(" \\d+/\\d+$", 0, 0, NULL);
    g_autofree char *a = g_regex_replace_literal(gitlab_suffix, name, -1, 0, "", 0, NULL);
    g_autofree char *b = g_regex_replace_literal(gitlab_suffix, other, -1, 0, "", 0, NULL);
    size_t at = 0;

    while (a[at] && a[at] == b[at])
        at++;
    if (a[at] == b[at])
        return true;
    while (at > 0 && g_ascii_isdigit(a[at - 1]))
        at--;
    return g_ascii_isdigit(a[at]) && g_ascii_isdigit(b[at]) &&
           bt_equal(a + at + strspn(a + at, DIGITS), b + at + strspn(b + at, DIGITS));
}

static int newest_first(const void *a, const void *b)
{
    const BtBuild *left = *(BtBuild *const *)a, *right = *(BtBuild *const *)b;
    int order = BT_COMPARE(right->start_ms, left->start_ms);

    order = order ? order : strcmp(left->name, right->name);
    order = order ? order : strcmp(left->site, right->site);
    return order ? order : g_strcmp0(right->stamp, left->stamp);
}

/* Those with tests of all jobs that may be shards of `name`, newest first. */
static GPtrArray *find_candidates(BtStore *store, BtBuildFilter filter, const char *name,
                                  GError **error)
{
    g_autoptr(GPtrArray) found = new_builds();
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(
        store, &(BtBuildFilter){.project = filter.project, .site = filter.site}, error);

    if (!jobs)
        return NULL;
    BT_EACH_POINTER (const BtJob, job, jobs) {
        if (!may_be_shards(name, job->name))
            continue;
        BtBuildFilter own = {.job_id = job->id, .group = filter.group, .limit = BUILDS_SEARCHED};
        g_autoptr(GPtrArray) builds = bt_store_find_builds(store, &own, error);
        if (!builds)
            return NULL;
        for (guint i = 0; i < builds->len; i++) {
            if (has_tests(builds->pdata[i]))
                g_ptr_array_add(found, take_build(builds, i));
        }
    }
    g_ptr_array_sort(found, newest_first);
    return g_steal_pointer(&found);
}

static bool is_of_same_commit(const BtBuild *a, const BtBuild *b)
{
    return a->commit && bt_equal(a->commit, b->commit);
}

typedef struct {
    GHashTable *names;
    guint shared;
} Overlap;

static bool note_name(void *context, const BtTest *test)
{
    Overlap *overlap = context;

    overlap->shared += !g_hash_table_add(overlap->names, g_strdup(test->key));
    return true;
}

/* Whether the job of `other` runs the tests of the chosen job once more, as "gcc 13" does those of
 * "gcc 12". That shows at a commit that both built, or else in their newest builds. */
static bool repeats_tests(BtStore *store, const GPtrArray *builds, const BtBuild *chosen,
                          const BtBuild *other, bool *repeats, GError **error)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Overlap overlap = {names};

    BT_EACH_POINTER (BtBuild, build, builds) {
        if (build->job_id == chosen->job_id && build->commit)
            g_hash_table_insert(own, build->commit, build);
    }
    BT_EACH_POINTER (const BtBuild, build, builds) {
        if (build->job_id == other->job_id && build->commit &&
            g_hash_table_contains(own, build->commit)) {
            chosen = g_hash_table_lookup(own, build->commit);
            other = build;
            break;
        }
    }
    bool ok = bt_store_each_test(store, chosen, note_name, &overlap, error) &&
              bt_store_each_test(store, other, note_name, &overlap, error);
    *repeats = overlap.shared > SAME_TESTS * (double)MAX(chosen->tests, other->tests);
    return ok;
}

/* The ids of the chosen job and its shards. */
static GHashTable *find_shards(BtStore *store, const GPtrArray *builds, const BtBuild *chosen,
                               GError **error)
{
    g_autoptr(GHashTable) shards = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) judged = g_hash_table_new(g_int64_hash, g_int64_equal);

    BT_EACH_POINTER (BtBuild, build, builds) {
        bool repeats = false;
        if (!g_hash_table_add(judged, &build->job_id) || !bt_equal(build->project, chosen->project))
            continue;
        if (build->job_id != chosen->job_id &&
            !repeats_tests(store, builds, chosen, build, &repeats, error))
            return NULL;
        if (repeats)
            continue;
        int64_t *id = g_new(int64_t, 1);
        *id = build->job_id;
        g_hash_table_add(shards, id);
    }
    return g_steal_pointer(&shards);
}

typedef struct {
    GHashTable *jobs;
    const char *branches[2]; /* the default one and another; NULL first for any */
    const BtBuild *newest;   /* may be NULL */
} Wanted;

static bool is_wanted(const Wanted *wanted, const BtBuild *build)
{
    return g_hash_table_contains(wanted->jobs, &build->job_id) &&
           (!wanted->branches[0] || !build->branch ||
            bt_equal(build->branch, wanted->branches[0]) ||
            bt_equal(build->branch, wanted->branches[1])) &&
           (!wanted->newest || build->start_ms <= wanted->newest->start_ms ||
            is_of_same_commit(build, wanted->newest));
}

static void group_by_commit(GPtrArray *builds, const Wanted *wanted, GPtrArray *commits)
{
    int64_t tests = 0;

    for (guint i = 0; i < builds->len; i++) {
        const BtBuild *build = builds->pdata[i];
        GPtrArray *same = NULL;
        if (!is_wanted(wanted, build))
            continue;
        BT_EACH_POINTER (GPtrArray, held, commits)
            same = is_of_same_commit(build, held->pdata[0]) ? held : same;
        if (!same && commits->len < (tests < MOST_TESTS ? MOST_COMMITS : FEWEST_COMMITS))
            g_ptr_array_add(commits, same = new_builds());
        if (same) {
            tests += build->tests;
            g_ptr_array_add(same, take_build(builds, i));
        }
    }
}

static const BtBuild *first_with_tests(const GPtrArray *builds)
{
    BT_EACH_POINTER (const BtBuild, build, builds) {
        if (has_tests(build))
            return build;
    }
    return NULL;
}

GPtrArray *bt_recent_test_builds(BtStore *store, BtBuildFilter filter, GError **error)
{
    g_autoptr(GPtrArray) commits =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const char *branch = g_steal_pointer(&filter.branch);
    bool picks_build = filter.id || filter.commit || filter.start.length_ms;

    filter.limit = BUILDS_SEARCHED;
    g_autoptr(GPtrArray) matches = bt_store_find_builds(store, &filter, error);
    if (!matches)
        return NULL;
    const BtBuild *match = first_with_tests(matches);
    if (!match && (picks_build || !filter.name))
        return g_steal_pointer(&commits);

    g_autoptr(GPtrArray) builds =
        find_candidates(store, filter, match ? match->name : filter.name, error);
    if (!builds || builds->len == 0)
        return builds ? g_steal_pointer(&commits) : NULL;
    const BtBuild *chosen = match ? match : builds->pdata[0];
    g_autoptr(GHashTable) jobs = find_shards(store, builds, chosen, error);
    g_autoptr(BtJob) job = jobs ? bt_store_job_of(store, chosen, error) : NULL;
    g_autofree char *usual = job ? bt_store_default_branch(store, job->project_id, error) : NULL;
    if (!usual)
        return NULL;

    Wanted wanted = {jobs, {usual, branch}};
    if (picks_build)
        wanted = (Wanted){jobs, {usual, chosen->branch}, chosen};
    group_by_commit(builds, &wanted, commits);
    wanted.branches[0] = NULL;
    if (commits->len == 0)
        group_by_commit(builds, &wanted, commits);
    return g_steal_pointer(&commits);
}
