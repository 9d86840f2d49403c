#include "formats/git_diff.h"

#include "base/each.h"
#include "base/text.h"
#include "formats/evidence/scan.h"

#include <stdlib.h>

enum { MOST_INCLUDE_BYTES = 1024 };

typedef struct {
    GHashTable *commits;
    GStringChunk *texts;
    guint most_files;
    const char *sha;
    GArray *files;       /* of that commit; NULL once they are too many */
    BtTouchedFile *file; /* whose patch is being read, or NULL */
    bool in_hunk;
    guint line;          /* in the new file, of the next added line */
    GArray *added;       /* its added #include lines */
    GHashTable *removed; /* and the names in those that it lost */
} Reader;

static const char *keep(Reader *reader, const char *text, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);

    return g_string_chunk_insert_const(reader->texts, valid);
}

/* Ends at a tab. One with an unusual character is quoted as in C. */
static const char *keep_path(Reader *reader, const char *text)
{
    size_t size = strcspn(text, "\t");

    if (text[0] != '"' || size < 2)
        return keep(reader, text, size);
    g_autofree char *escaped = g_strndup(text + 1, size - 2);
    g_autofree char *path = g_strcompress(escaped);
    return keep(reader, path, strlen(path));
}

/* An include that only moved within its file is not added. */
static void end_file(Reader *reader)
{
    for (guint i = 0; reader->file && !reader->file->added_include && i < reader->added->len; i++) {
        const BtInclude *added = &g_array_index(reader->added, BtInclude, i);

        if (!g_hash_table_contains(reader->removed, added->name)) {
            reader->file->added_include = added->name;
            reader->file->include_line = added->line;
        }
    }
    g_array_set_size(reader->added, 0);
    g_hash_table_remove_all(reader->removed);
    reader->file = NULL;
    reader->in_hunk = false;
}

static void begin_commit(Reader *reader, const char *sha)
{
    end_file(reader);
    reader->sha = keep(reader, sha, strlen(sha));
    reader->files = g_array_new(false, false, sizeof(BtTouchedFile));
    g_hash_table_insert(reader->commits, (char *)reader->sha, reader->files);
}

/* ":MODES HASHES STATUS", a tab and the path; for a rename, the old path and the new. */
static void add_file(Reader *reader, const char *line)
{
    const char *first = strchr(line, '\t'), *last = strrchr(line, '\t');

    if (!first)
        return;
    if (reader->files->len == reader->most_files) {
        g_hash_table_remove(reader->commits, reader->sha);
        reader->files = NULL;
        return;
    }
    BtTouchedFile file = {.path = keep_path(reader, last + 1),
                          .old_path = first == last ? NULL : keep_path(reader, first + 1)};
    g_array_append_val(reader->files, file);
}

static void begin_file(Reader *reader, const char *quoted_path)
{
    const char *path = keep_path(reader, quoted_path);

    BT_EACH (BtTouchedFile, file, reader->files) {
        if (!reader->file && file->path == path)
            reader->file = file;
    }
}

static void read_changed_line(Reader *reader, const char *line)
{
    guint count = reader->added->len;

    bt_scan_includes(line + 1, BT_SYNTAX_C, reader->added, reader->texts);
    if (reader->added->len > count) {
        BtInclude *include = &g_array_index(reader->added, BtInclude, count);

        include->line = reader->line;
        if (*line == '-')
            g_hash_table_add(reader->removed, (char *)include->name);
        g_array_set_size(reader->added,
                         count + (*line == '+' && strlen(include->name) <= MOST_INCLUDE_BYTES));
    }
    reader->line += *line != '-';
}

static void read_line(Reader *reader, const char *line)
{
    if (strlen(line) >= 40 && line[strspn(line, "0123456789abcdef")] == '\0') {
        begin_commit(reader, line);
    } else if (!reader->files) {
        return;
    } else if (*line == ':') {
        end_file(reader);
        add_file(reader, line);
    } else if (g_str_has_prefix(line, "diff ")) {
        end_file(reader);
    } else if (g_str_has_prefix(line, "@@ ") && strchr(line, '+')) {
        reader->line = (guint)strtoul(strchr(line, '+') + 1, NULL, 10);
        reader->in_hunk = true;
    } else if (reader->in_hunk && *line != '\\' && *line != '\0') {
        read_changed_line(reader, line);
    } else if (g_str_has_prefix(line, "+++ ")) {
        begin_file(reader, line + strlen("+++ "));
    }
}

GHashTable *bt_git_diff_read(FILE *output, bool whole, guint most_files, GStringChunk *texts)
{
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(BtInclude));
    g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
    Reader reader = {
        .commits =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
        .texts = texts,
        .most_files = most_files,
        .added = added,
        .removed = removed,
    };
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, output) > 0) {
        line[strcspn(line, "\n")] = '\0';
        read_line(&reader, line);
    }
    free(line);
    end_file(&reader);
    if (reader.sha && (!whole || ferror(output)))
        g_hash_table_remove(reader.commits, reader.sha);
    return reader.commits;
}
