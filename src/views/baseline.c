#include "views/baseline.h"

#include <string.h>

GHashTable *bt_first_parents(BtStore *store, const BtJob *job, GError **error)
{
    g_autoptr(GPtrArray) revisions = bt_store_find_revisions(store, job->project_id, error);
    GHashTable *parents =
        revisions ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) : NULL;

    for (guint i = 0; revisions && i < revisions->len; i++) {
        const BtRevision *it = revisions->pdata[i];
        if (it->parents)
            g_hash_table_insert(parents, g_strdup(it->sha),
                                g_strndup(it->parents, strcspn(it->parents, " ")));
    }
    return parents;
}

int bt_baseline_length(BtStore *store, const BtJob *job, const BtLine *line, const BtBuild *build,
                       bool *at_fork, GError **error)
{
    g_autoptr(GHashTable) lengths = g_hash_table_new(g_str_hash, g_str_equal);

    *at_fork = true;
    for (guint i = 0; i < line->points->len; i++) {
        const BtPoint *point = &g_array_index(line->points, BtPoint, i);
        for (guint j = 0; j < point->builds->len; j++) {
            if (((const BtBuild *)point->builds->pdata[j])->id == build->id)
                return (int)i;
        }
        if (point->commit)
            g_hash_table_insert(lengths, (char *)point->commit, GUINT_TO_POINTER(i + 1));
    }

    g_autoptr(GHashTable) parents = bt_first_parents(store, job, error);
    if (!parents)
        return -1;
    /* Bounded, since stated parents may form a circle. */
    const char *commit = build->commit;
    for (guint left = g_hash_table_size(parents) + 1; commit && left > 0; left--) {
        if (g_hash_table_contains(lengths, commit))
            return GPOINTER_TO_INT(g_hash_table_lookup(lengths, commit));
        commit = g_hash_table_lookup(parents, commit);
    }
    *at_fork = false;
    return (int)line->points->len;
}
