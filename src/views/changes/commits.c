#include "views/changes/commits.h"

#include "analysis/file_kinds.h"
#include "base/text.h"
#include "store/commit_files.h"

enum { MOST_BETWEEN = 100 };

typedef struct {
    BtStore *store;
    int64_t project_id;
} Source;

struct BtCommits {
    GArray *sources;
    GHashTable *parents, *subjects;
    GHashTable *files; /* a commit to its BtTouchedFile, or to NULL if those are not known */
    GStringChunk *texts;
};

static void free_files(void *files)
{
    if (files)
        g_array_unref(files);
}

BtCommits *bt_commits_new(void)
{
    BtCommits *self = g_new(BtCommits, 1);

    *self = (BtCommits){g_array_new(false, false, sizeof(Source)),
                        g_hash_table_new(g_str_hash, g_str_equal),
                        g_hash_table_new(g_str_hash, g_str_equal),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_files),
                        g_string_chunk_new(4096)};
    return self;
}

void bt_commits_free(BtCommits *commits)
{
    g_array_unref(commits->sources);
    g_hash_table_unref(commits->parents);
    g_hash_table_unref(commits->subjects);
    g_hash_table_unref(commits->files);
    g_string_chunk_free(commits->texts);
    g_free(commits);
}

bool bt_commits_add_store(BtCommits *commits, BtStore *store, const BtJob *job, GError **error)
{
    g_autoptr(GPtrArray) revisions = bt_store_find_revisions(store, job->project_id, error);
    Source source = {store, job->project_id};

    g_array_append_val(commits->sources, source);
    for (guint i = 0; revisions && i < revisions->len; i++) {
        const BtRevision *it = revisions->pdata[i];
        char *sha = g_string_chunk_insert(commits->texts, it->sha);
        if (it->subject)
            g_hash_table_insert(commits->subjects, sha,
                                g_string_chunk_insert(commits->texts, it->subject));
        if (it->parents)
            g_hash_table_insert(commits->parents, sha,
                                g_string_chunk_insert_len(commits->texts, it->parents,
                                                          (gssize)strcspn(it->parents, " ")));
    }
    return revisions != NULL;
}

GHashTable *bt_commits_parents(const BtCommits *commits)
{
    return commits->parents;
}

const char *bt_commits_subject(const BtCommits *commits, const char *commit)
{
    return g_hash_table_lookup(commits->subjects, commit);
}

/* The commits after `previous` up to `commit`; NULL unless first parents lead from one to the
 * other. */
static GPtrArray *list_between(const BtCommits *commits, const char *previous, const char *commit)
{
    g_autoptr(GPtrArray) between = g_ptr_array_new();

    for (; commit && previous && between->len < MOST_BETWEEN;
         commit = g_hash_table_lookup(commits->parents, commit)) {
        if (bt_equal(commit, previous))
            return g_steal_pointer(&between);
        g_ptr_array_insert(between, 0, (char *)commit);
    }
    return NULL;
}

/* Sets *files to NULL if they are not known. */
static bool find_files(BtCommits *self, const char *commit, const GArray **files, GError **error)
{
    GArray *found = NULL;

    if (g_hash_table_lookup_extended(self->files, commit, NULL, (void **)files))
        return true;
    for (guint i = 0; !found && i < self->sources->len; i++) {
        const Source *source = &g_array_index(self->sources, Source, i);
        bool known;
        g_autoptr(GArray) read = bt_store_touched_files(source->store, source->project_id, commit,
                                                        self->texts, &known, error);
        if (!read)
            return false;
        found = known ? g_steal_pointer(&read) : NULL;
    }
    g_hash_table_insert(self->files, g_strdup(commit), found);
    *files = found;
    return true;
}

bool bt_commits_fill_column(BtCommits *commits, BtJobHistory *history, guint column,
                            const char *previous, const char *commit, GError **error)
{
    g_autoptr(GPtrArray) between = list_between(commits, previous, commit);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(BtTouchedFile));

    for (guint i = 0; between && i < between->len; i++) {
        const GArray *files;
        if (!find_files(commits, between->pdata[i], &files, error))
            return false;
        if (!files)
            return true;
        g_array_append_vals(all, files->data, files->len);
    }
    if (between && between->len > 0)
        history->column[column].touched = g_steal_pointer(&all);
    return true;
}

/* 2 if the file surely introduced the cause, 1 if it may have, else 0. */
static int fit_of(const BtTouchedFile *file, const BtCulprit *culprit)
{
    if (culprit->sign == BT_SIGN_FLAGS)
        return bt_is_build_file(file->path);
    if (!bt_equal(file->path, culprit->file))
        return 0;
    return 1 + (culprit->name && bt_equal(file->added_include, culprit->name));
}

/* Marks the suspects that fit best, or all if none is known to fit. */
static bool mark_likeliest(BtCommits *self, const BtCulprit *culprit, const GPtrArray *suspects,
                           bool *marks, GError **error)
{
    g_autofree int *fits = g_new0(int, suspects->len);
    int best = 0;

    for (guint i = 0; i < suspects->len; i++) {
        const GArray *files;
        if (!find_files(self, suspects->pdata[i], &files, error))
            return false;
        fits[i] = files ? 0 : 1;
        for (guint k = 0; files && k < files->len; k++)
            fits[i] = MAX(fits[i], fit_of(&g_array_index(files, BtTouchedFile, k), culprit));
        best = files ? MAX(best, fits[i]) : best;
    }
    for (guint i = 0; i < suspects->len; i++)
        marks[i] |= fits[i] >= best;
    return true;
}

bool bt_commits_narrow(BtCommits *commits, const BtFinding *finding, GPtrArray *suspects,
                       GError **error)
{
    g_autofree bool *marks = g_new0(bool, suspects->len);
    const BtCulprit main_file = {BT_SIGN_EDIT, finding->file};

    for (guint i = 0; i < MAX(finding->culprit_count, 1); i++) {
        const BtCulprit *culprit = i < finding->culprit_count ? &finding->culprits[i] : &main_file;
        if (!mark_likeliest(commits, culprit, suspects, marks, error))
            return false;
    }
    for (guint i = suspects->len; i-- > 0;) {
        if (!marks[i])
            g_ptr_array_remove_index(suspects, i);
    }
    return true;
}
