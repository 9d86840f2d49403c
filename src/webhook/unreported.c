#include "webhook/unreported.h"

#include "base/each.h"
#include "pages/rows.h"
#include "views/branch_history.h"

enum {
    MOST_SHIFT = 3, /* in points: how far later builds may move a finding */
    MOST_FACTOR = 2,
    /* A finding that is this far behind its job's newest build came with old builds. */
    OLD_POINTS = 10,
    OLD_DAYS = 30,
    ID_DIGITS = 32,
};

/* A finding on its job's branch history. */
typedef struct {
    json_t *row;
    int from, until;
    bool paired;
} Placed;

BtUnreported bt_unreported_begin(json_t *known, bool is_first)
{
    return (BtUnreported){known, json_array(), json_array(), is_first};
}

void bt_unreported_clear(BtUnreported *unreported)
{
    json_decref(unreported->known);
    json_decref(unreported->fresh);
    json_decref(unreported->silent);
}

static bool agree(const json_t *a, const json_t *b, const char *column)
{
    return bt_equal(bt_json_text(a, column), bt_json_text(b, column));
}

static bool is_gradual(const json_t *row)
{
    return json_is_true(json_object_get(row, "gradual"));
}

static double delta_of(const json_t *row)
{
    return json_number_value(json_object_get(row, "delta"));
}

static int64_t time_of(const json_t *row, const char *column)
{
    BtTimeSpan span;

    return bt_time_parse(bt_or(bt_json_text(row, column), ""), &span, NULL) ? span.start_ms : 0;
}

static int64_t start_at(const BtBranchHistory *branch_history, guint index)
{
    return bt_point_build(&g_array_index(branch_history->points, BtPoint, index))->start_ms;
}

static int point_of(const BtBranchHistory *branch_history, const char *commit, int64_t ms)
{
    int earlier = 0;

    for (guint i = 0; i < branch_history->points->len; i++) {
        if (commit && bt_equal(commit, g_array_index(branch_history->points, BtPoint, i).commit))
            return (int)i;
        earlier += start_at(branch_history, i) < ms;
    }
    return earlier;
}

/* A gradual change may have gone on up to the newest build that there was. */
static void place(GArray *placed, const BtBranchHistory *branch_history, json_t *row)
{
    int from = point_of(branch_history, bt_json_text(row, "commit"), time_of(row, "start"));
    int64_t as_of_ms = time_of(row, "as_of");
    int until =
        is_gradual(row) ? point_of(branch_history, NULL, as_of_ms ? as_of_ms : INT64_MAX) : from;

    g_array_append_vals(placed, &(Placed){row, from, MAX(from, until)}, 1);
}

/* A job has another's finding if it has taken over the build at which that began, as it does when
 * jobs are renamed or merged. */
static bool is_of_job(BtStore *store, const BtJob *job, const BtBranchHistory *branch_history,
                      const json_t *known, bool *is, GError **error)
{
    BtBuildFilter filter = {.project = job->project,
                            .site = bt_json_text(known, "site"),
                            .name = bt_json_text(known, "name"),
                            .start = {time_of(known, "start"), 1}};
    bool has_build = false;

    if ((*is = bt_equal(filter.site, job->site) && bt_equal(filter.name, job->name)))
        return true;
    BT_EACH_POINTER (const BtBuild, build, branch_history->builds)
        has_build |= build->start_ms == filter.start.start_ms &&
                     bt_equal(build->commit, bt_json_text(known, "commit"));
    if (!has_build)
        return true;
    /* An old name finds the builds of the job that it now stands for. */
    g_autoptr(GPtrArray) left = bt_store_find_builds(store, &filter, error);
    *is = left && (left->len == 0 || ((const BtBuild *)left->pdata[0])->job_id == job->id);
    return left != NULL;
}

static bool is_same(const Placed *now, const Placed *known)
{
    return agree(now->row, known->row, "id") || now->from == known->from;
}

static bool has_moved(const Placed *now, const Placed *known, int shift)
{
    double factor = delta_of(now->row) / delta_of(known->row);

    return now->from - known->until <= shift && known->from - now->until <= shift &&
           (is_gradual(now->row) || is_gradual(known->row) ||
            (factor <= MOST_FACTOR && factor * MOST_FACTOR >= 1));
}

/* Only one that is gone from its place can have moved, so that a second regression right after the
 * first is reported. */
static void pair(GArray *current, GArray *known)
{
    BT_EACH (Placed, now, current) {
        BT_EACH (Placed, it, known) {
            if (is_same(now, it))
                now->paired = it->paired = true;
        }
    }
    for (int shift = 0; shift <= MOST_SHIFT; shift++) {
        BT_EACH (Placed, now, current) {
            BT_EACH (Placed, it, known) {
                if (!now->paired && !it->paired && has_moved(now, it, shift))
                    now->paired = it->paired = true;
            }
        }
    }
}

static void add_finding(BtUnreported *unreported, const BtBranchHistory *branch_history,
                        const Placed *it)
{
    guint last = branch_history->points->len - 1;
    bool is_old = it->until + OLD_POINTS < (int)last &&
                  start_at(branch_history, last) - time_of(it->row, "start") > OLD_DAYS * BT_DAY_MS;
    g_autoptr(GString) as_of = g_string_new(NULL);
    json_t *finding = json_object();

    if (unreported->is_first || is_old) {
        for (const char *const *name =
                 BT_CHOICES("id", "site", "name", "group", "commit", "start", "delta", "gradual");
             *name; name++)
            json_object_set(finding, *name, json_object_get(it->row, *name));
    } else {
        json_object_update(finding, it->row);
        json_object_del(finding, "parts");
    }
    bt_append_time(as_of, start_at(branch_history, last));
    bt_json_set_text(finding, "as_of", as_of->str);
    json_array_append_new(unreported->is_first || is_old ? unreported->silent : unreported->fresh,
                          finding);
}

static bool has_row(const json_t *rows, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (agree(json_array_get(rows, i), row, "id"))
            return true;
    }
    return false;
}

/* `all` also has those that were fixed or accepted, which keep their known findings. */
static bool add_group(BtUnreported *unreported, BtStore *store, const BtJob *job,
                      const json_t *example, const json_t *all, const json_t *regressions,
                      GError **error)
{
    g_autoptr(BtBranchHistory) branch_history =
        bt_branch_history_load(store, job, NULL, bt_json_text(example, "group"), error);
    g_autoptr(GArray) current = g_array_new(false, false, sizeof(Placed));
    g_autoptr(GArray) known = g_array_new(false, false, sizeof(Placed));

    if (!branch_history || branch_history->points->len == 0)
        return branch_history != NULL;
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *row = json_array_get(all, i);
        if (agree(row, example, "group") && (delta_of(row) > 0 || has_row(regressions, row)))
            place(current, branch_history, row);
    }
    for (size_t i = 0; i < json_array_size(unreported->known); i++) {
        json_t *row = json_array_get(unreported->known, i);
        bool is_ours = false;

        if (agree(row, example, "group") &&
            !is_of_job(store, job, branch_history, row, &is_ours, error))
            return false;
        if (is_ours)
            place(known, branch_history, row);
    }
    pair(current, known);
    BT_EACH (Placed, it, current) {
        if (!it->paired && has_row(regressions, it->row))
            add_finding(unreported, branch_history, it);
    }
    return true;
}

static json_t *changes_of(BtStore *store, const BtJob *job, const char *regressions, GError **error)
{
    return bt_view_rows(store, "changes",
                        BT_CHOICES("project", job->project, "site", job->site, "name", job->name,
                                   "regressions", regressions),
                        NULL, error);
}

bool bt_unreported_add_job(BtUnreported *unreported, BtStore *store, const BtJob *job,
                           GError **error)
{
    g_autoptr(json_t) regressions = changes_of(store, job, "true", error);
    g_autoptr(json_t) all = NULL;
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < json_array_size(regressions); i++) {
        const json_t *row = json_array_get(regressions, i);

        if (has_row(unreported->known, row) ||
            !g_hash_table_add(groups, (char *)bt_or(bt_json_text(row, "group"), "")))
            continue;
        if ((!all && !(all = changes_of(store, job, NULL, error))) ||
            !add_group(unreported, store, job, row, all, regressions, error))
            return false;
    }
    return regressions != NULL;
}

bool bt_unreported_add_project(BtUnreported *unreported, BtStore *store, const char *project,
                               GError **error)
{
    g_autoptr(GPtrArray) jobs =
        bt_store_find_jobs(store, &(BtBuildFilter){.project = project}, error);

    for (guint i = 0; jobs && i < jobs->len; i++) {
        if (!bt_unreported_add_job(unreported, store, jobs->pdata[i], error))
            return false;
    }
    return jobs != NULL;
}

char *bt_message_id(const json_t *findings)
{
    g_autoptr(GString) ids = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(findings); i++)
        g_string_append(ids, bt_or(bt_json_text(json_array_get(findings, i), "id"), ""));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, ids->str, -1);
    return g_strndup(digest, ID_DIGITS);
}
