#include "views/advise/touches.h"

#include "base/digest.h"
#include "base/each.h"
#include "base/text.h"
#include "store/commit_files.h"

#include <stdio.h>

enum { MOST_COMMITS = 250 };

/* `earlier` has each path that a file had before a rename, or that another file had before it. */
static void count_files(const GArray *files, const BtIncludeGraph *graph, GHashTable *earlier,
                        guint *touches)
{
    BT_EACH (const BtTouchedFile, it, files) {
        void *found;
        guint file = g_hash_table_lookup_extended(earlier, it->path, NULL, &found)
                         ? GPOINTER_TO_UINT(found)
                         : bt_find_file(graph, it->path);

        touches[file]++;
        if (it->old_path) {
            g_hash_table_insert(earlier, (char *)it->path, NULL);
            g_hash_table_insert(earlier, (char *)it->old_path, GUINT_TO_POINTER(file));
        }
    }
}

bool bt_count_touches(BtStore *store, const BtBuild *build, const BtIncludeGraph *graph,
                      guint *touches, guint *commits, GError **error)
{
    g_autoptr(BtJob) job = bt_store_job_of(store, build, error);
    g_autoptr(GPtrArray) revisions =
        job ? bt_store_find_revisions(store, job->project_id, error) : NULL;
    g_autoptr(GHashTable) parents = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(GHashTable) earlier = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    const char *commit = build->commit;

    if (!revisions)
        return false;
    BT_EACH_POINTER (const BtRevision, it, revisions) {
        if (bt_nonempty(it->parents))
            g_hash_table_insert(
                parents, (char *)it->sha,
                g_string_chunk_insert_len(texts, it->parents, (gssize)strcspn(it->parents, " ")));
    }
    *commits = 0;
    for (int i = 0; commit && i < MOST_COMMITS; i++) {
        bool known;
        g_autoptr(GArray) files =
            bt_store_touched_files(store, job->project_id, commit, texts, &known, error);

        if (!files)
            return false;
        *commits += known;
        count_files(files, graph, earlier, touches);
        commit = g_hash_table_lookup(parents, commit);
    }
    return true;
}
