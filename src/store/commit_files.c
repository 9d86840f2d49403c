/* A row's bytes are texts that each end in a NUL: the source folder, and then for each file its
 * path, old path, added include and that include's line. An empty one is absent. */
#include "store/commit_files.h"

#include "base/text.h"
#include "store/internal.h"
#include "store/scope.h"

#include <stdlib.h>
#include <string.h>

static void put_text(GString *out, const char *text)
{
    g_string_append_c(g_string_append(out, bt_or(text, "")), '\0');
}

void bt_commit_files_save(BtDb *db, int64_t project_id, const BtRevision *revision)
{
    if (!revision->knows_files)
        return;
    g_autoptr(GString) bytes = g_string_new(NULL);

    put_text(bytes, revision->source_folder);
    for (size_t i = 0; i < revision->file_count; i++) {
        const BtTouchedFile *file = &revision->files[i];

        put_text(bytes, file->path);
        put_text(bytes, file->old_path);
        put_text(bytes, file->added_include);
        if (file->added_include)
            g_string_append_printf(bytes, "%u", file->include_line);
        put_text(bytes, NULL);
    }
    /* A job that records no sources cannot tell their folder, so the longer record is kept. */
    bt_db_run(db,
              "INSERT INTO commit_files (project_id, sha, files) VALUES ($1, $2, $3)"
              " ON CONFLICT (project_id, sha) DO UPDATE SET files = excluded.files"
              " WHERE length(excluded.files) > length(commit_files.files)",
              BT_VALUES(bt_int(project_id), bt_name_column(db, "commit", revision->sha),
                        bt_blob(bytes->str, bytes->len)));
}

/* NULL for an empty text, and at the end. */
static const char *take_text(const char **at, const char *end)
{
    const char *text = *at;

    if (text == end)
        return NULL;
    *at += strlen(text) + 1;
    return bt_nonempty(text);
}

static const char *relative_to(const char *folder, const char *path, GStringChunk *texts)
{
    if (!path)
        return NULL;
    g_auto(GStrv) names = g_strsplit(bt_or(folder, ""), "/", -1);
    g_autoptr(GString) relative = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        if (relative->len == 0 && g_str_has_prefix(path, *name) && path[strlen(*name)] == '/')
            path += strlen(*name) + 1;
        else
            g_string_append(relative, "../");
    }
    return g_string_chunk_insert_const(texts, g_string_append(relative, path)->str);
}

/* The last byte must be a NUL. */
static bool read_files(const char *at, const char *end, GStringChunk *texts, GArray *files)
{
    const char *folder = take_text(&at, end);

    while (at < end) {
        BtTouchedFile file = {.path = relative_to(folder, take_text(&at, end), texts)};

        file.old_path = relative_to(folder, take_text(&at, end), texts);
        const char *include = take_text(&at, end);
        file.added_include = include ? g_string_chunk_insert_const(texts, include) : NULL;
        file.include_line = (guint)strtoul(bt_or(take_text(&at, end), "0"), NULL, 10);
        if (!file.path)
            return false;
        g_array_append_val(files, file);
    }
    return true;
}

GArray *bt_store_touched_files(BtStore *store, int64_t project_id, const char *sha,
                               GStringChunk *texts, bool *known, GError **error)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(BtTouchedFile));
    g_autoptr(BtRows) rows =
        bt_db_query(store->db, "SELECT files FROM commit_files WHERE project_id = $1 AND sha = $2",
                    BT_VALUES(bt_int(bt_scope_project(store, project_id)), bt_text(sha)));

    *known = bt_rows_next(rows);
    if (*known) {
        BtValue row = bt_rows_blob(rows);
        const char *bytes = row.text;

        if (row.size == 0 || bytes[row.size - 1] != '\0' ||
            !read_files(bytes, bytes + row.size, texts, files))
            bt_db_fail(store->db, BT_ERROR_INPUT, "the stored files of commit %s are damaged", sha);
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&files) : NULL;
}
