#include "store/acceptances.h"

#include "base/each.h"
#include "base/text.h"
#include "formats/json_read.h"
#include "model/trailer.h"
#include "store/decide.h"
#include "store/decisions.h"

typedef struct {
    const char *start;
    GPtrArray *found; /* BtDecision: each project and commit once */
} Search;

static void consider(const Search *search, const char *project, const char *commit)
{
    if (g_ascii_strncasecmp(commit, search->start, strlen(search->start)) != 0)
        return;
    BT_EACH_POINTER (const BtDecision, it, search->found) {
        if (bt_equal(it->project, project) && bt_equal(it->commit, commit))
            return;
    }
    /* A few are enough to tell that it is ambiguous, but an exact match wins. */
    if (search->found->len < 3 || bt_equal(commit, search->start))
        g_ptr_array_add(search->found,
                        bt_decision_copy(&(BtDecision){.project = project, .commit = commit}));
}

static bool search_project(const Search *search, BtStore *store, const BtJob *job, GError **error)
{
    g_autoptr(GPtrArray) revisions = bt_store_find_revisions(store, job->project_id, error);
    g_autoptr(GPtrArray) decisions =
        revisions ? bt_store_find_decisions(store, job->project, error) : NULL;

    if (!decisions)
        return false;
    BT_EACH_POINTER (const BtRevision, it, revisions) {
        g_auto(GStrv) parents = g_strsplit(bt_or(it->parents, ""), " ", -1);

        consider(search, job->project, it->sha);
        for (char **parent = parents; *parent; parent++)
            consider(search, job->project, *parent);
    }
    BT_EACH_POINTER (const BtDecision, it, decisions)
        consider(search, job->project, bt_or(it->commit, ""));
    return true;
}

/* One commit's id may be a prefix of another's, as with Subversion's numbers. */
static void prefer_whole_names(const Search *search)
{
    bool has_whole = false;

    BT_EACH_POINTER (const BtDecision, it, search->found)
        has_whole |= bt_equal(it->commit, search->start);
    for (guint i = search->found->len; has_whole && i-- > 0;) {
        if (!bt_equal(((const BtDecision *)search->found->pdata[i])->commit, search->start))
            g_ptr_array_remove_index(search->found, i);
    }
}

static bool check_single(const Search *search, GError **error)
{
    const BtDecision *const *found = (const BtDecision *const *)search->found->pdata;

    if (search->found->len == 0)
        return bt_fail(error, BT_ERROR_NOT_FOUND,
                       "no known commit starts with '%s'; 'buildtrend changes --columns "
                       "commit,explanation' lists those of the findings",
                       search->start);
    if (search->found->len == 1)
        return true;
    if (bt_equal(found[0]->project, found[1]->project))
        return bt_fail(
            error, BT_ERROR_USAGE,
            "several commits start with '%s', among them %s and %s; give a longer prefix",
            search->start, found[0]->commit, found[1]->commit);
    return bt_fail(error, BT_ERROR_USAGE,
                   "the projects '%s' and '%s' both have a commit '%s'; name the project",
                   found[0]->project, found[1]->project, search->start);
}

BtDecision *bt_store_resolve_acceptance(BtStore *store, const BtDecision *given, GError **error)
{
    const BtBuildFilter filter = {
        .project = given->project, .site = given->site, .name = given->name};
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(store, &filter, error);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    const Search search = {given->commit, found};
    int64_t searched = BT_UNKNOWN;

    if (!jobs)
        return NULL;
    if (jobs->len == 0 && (given->project || given->site || given->name)) {
        bt_fail(error, BT_ERROR_NOT_FOUND,
                "no job has that project, site and name; 'buildtrend jobs' lists them");
        return NULL;
    }
    BT_EACH_POINTER (const BtJob, job, jobs) {
        if (job->project_id != searched && !search_project(&search, store, job, error))
            return NULL;
        searched = job->project_id;
    }
    prefer_whole_names(&search);
    if (!check_single(&search, error))
        return NULL;

    BtDecision it = *given;
    it.project = ((const BtDecision *)found->pdata[0])->project;
    it.commit = ((const BtDecision *)found->pdata[0])->commit;
    return bt_decision_copy(&it);
}

void bt_merge_update_trailers(BtStore *store, const BtBuild *build, const BtPart *part)
{
    g_autoptr(json_t) details = bt_json_parse_own(part->details);
    const json_t *files = json_object_get(details, "files");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const char *commit = bt_json_nonempty(file, "revision");
        g_autofree BtDecision *it = commit && g_hash_table_add(seen, (char *)commit)
                                        ? bt_trailer_acceptance(commit, bt_json_text(file, "log"))
                                        : NULL;

        if (!it)
            continue;
        it->project = build->project;
        bt_merge_decision(store, it);
        if (!build->commit || bt_equal(build->commit, commit))
            continue;
        /* An update names no parents. It only shows that this job had the commit here. */
        it->site = build->site;
        it->name = build->name;
        it->descendant = build->commit;
        bt_merge_decision(store, it);
    }
}
