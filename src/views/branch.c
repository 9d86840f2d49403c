#include "views/branch.h"

#include "analysis/merged.h"
#include "base/text.h"
#include "model/merge_queue.h"

#include <string.h>

bool bt_is_on_branch(const BtBuild *build, const char *branch, const char *default_branch)
{
    if (branch && !bt_equal(branch, default_branch))
        return bt_equal(build->branch, branch);
    return !build->branch || build->was_default || bt_equal(build->branch, default_branch);
}

static bool is_queued_for(const BtBuild *build, const char *branch, const char *default_branch,
                          BtQueueEntry *entry)
{
    if (!build->commit || !bt_queue_entry_parse(build->branch, entry))
        return false;
    g_autofree char *target = g_strndup(entry->target, entry->target_size);
    return bt_equal(target ? target : default_branch, branch ? branch : default_branch);
}

static void add_parent(BtRevision *revision, const char *sha)
{
    g_autofree char *before = (char *)revision->parents;

    revision->parents = before ? g_strconcat(before, " ", sha, NULL) : g_strdup(sha);
}

/* The set of the commits that joined the branch through its queue. */
static GHashTable *find_merged(BtStore *store, const BtJob *job, const char *branch,
                               const char *default_branch, GPtrArray *revisions, GError **error)
{
    g_autoptr(GPtrArray) outcomes = bt_store_find_outcomes(store, job->project_id, error);
    g_autoptr(GArray) commits = g_array_new(false, false, sizeof(BtBuiltCommit));

    if (!outcomes)
        return NULL;
    for (guint i = 0; i < outcomes->len; i++) {
        const BtBuild *it = outcomes->pdata[i];
        BtQueueEntry entry = {0};
        bool queued = is_queued_for(it, branch, default_branch, &entry);
        BtBuiltCommit commit = {it->commit, queued,       entry.request,
                                entry.base, it->start_ms, it->end_ms};

        if (queued || bt_is_on_branch(it, branch, default_branch))
            g_array_append_val(commits, commit);
    }
    bt_mark_merged(commits, revisions);

    GHashTable *bases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < commits->len; i++) {
        const BtBuiltCommit *it = &g_array_index(commits, BtBuiltCommit, i);
        if (it->queued && it->merged)
            g_hash_table_insert(bases, g_strdup(it->sha), g_strdup(it->base));
    }
    for (guint i = 0; i < revisions->len; i++) {
        BtRevision *revision = revisions->pdata[i];
        const char *base = g_hash_table_lookup(bases, revision->sha);
        if (base && !strstr(bt_or(revision->parents, ""), base))
            add_parent(revision, base);
    }
    return bases;
}

GPtrArray *bt_builds_of_branch(BtStore *store, const BtJob *job, const GPtrArray *builds,
                               const char *branch, const char *default_branch, GPtrArray *revisions,
                               GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GHashTable) merged = NULL;

    for (guint i = 0; i < builds->len; i++) {
        BtBuild *build = builds->pdata[i];
        bool queued = is_queued_for(build, branch, default_branch, &(BtQueueEntry){0});

        if (queued && !merged &&
            !(merged = find_merged(store, job, branch, default_branch, revisions, error)))
            return NULL;
        if (queued ? g_hash_table_contains(merged, build->commit)
                   : bt_is_on_branch(build, branch, default_branch))
            g_ptr_array_add(chosen, build);
    }
    return g_steal_pointer(&chosen);
}
