#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/evidence/internal.h"
#include "model/key.h"

#include <stdlib.h>

typedef struct {
    BtInputFile file;
    const char *path; /* as built */
    int64_t changed_ms, first_read_ms;
    bool is_lost; /* it could not be read */
} Entry;

struct BtInputFiles {
    const BtPlace *place;
    GPtrArray *entries;
    GHashTable *by_path; /* from an absolute path, however it is spelled, to an index */
    GStringChunk *texts;
    GString *content, *scratch;
};

static void free_entry(void *data)
{
    Entry *entry = data;

    if (entry)
        g_free((void *)entry->file.includes);
    g_free(entry);
}

BtInputFiles *bt_input_files_new(const BtPlace *place)
{
    BtInputFiles *files = g_new(BtInputFiles, 1);

    *files = (BtInputFiles){place,
                            g_ptr_array_new_with_free_func(free_entry),
                            g_hash_table_new(bt_text_hash, g_str_equal),
                            g_string_chunk_new(1 << 16),
                            g_string_new(NULL),
                            g_string_new(NULL)};
    g_ptr_array_add(files->entries, NULL);
    return files;
}

void bt_input_files_free(BtInputFiles *files)
{
    g_ptr_array_unref(files->entries);
    g_hash_table_unref(files->by_path);
    g_string_chunk_free(files->texts);
    g_string_free(files->content, true);
    g_string_free(files->scratch, true);
    g_free(files);
}

static const char *keep_key(BtInputFiles *files, const char *format, const char *path)
{
    bt_place_key(files->place, files->scratch, path);
    g_autofree char *valid = g_utf8_make_valid(files->scratch->str, -1);
    g_autofree char *text = g_strconcat(format, valid, format, NULL);
    return g_string_chunk_insert_const(files->texts, text);
}

/* Leaves a mark in the place of each mention of a folder. */
static void hide_folder(BtInputFiles *files, const char *folder, char mark)
{
    size_t length = folder ? strlen(folder) : 0;
    char *out = files->content->str;
    const char *at = out, *end = at + files->content->len;

    if (length <= 1)
        return;
    for (const char *hit; (hit = memmem(at, (size_t)(end - at), folder, length));) {
        size_t kept = (size_t)(hit - at);
        bool is_whole = (hit == files->content->str || !g_ascii_isalnum(hit[-1])) &&
                        strchr("/\"'", hit[length]);

        out = (char *)memmove(out, at, kept + length) + kept + (is_whole ? 1 : length);
        if (is_whole)
            out[-1] = mark;
        at = hit + length;
    }
    memmove(out, at, (size_t)(end - at));
    g_string_truncate(files->content, (size_t)(out - files->content->str + (end - at)));
}

static void scan(BtInputFiles *files, Entry *entry, BtSyntax syntax)
{
    GArray *includes = g_array_new(false, false, sizeof(BtInclude));

    /* Not a compiled module. */
    if (strlen(files->content->str) == files->content->len)
        bt_scan_includes(files->content->str, syntax, includes, files->texts);
    BT_EACH (BtInclude, include, includes) {
        /* As in the sources that CMake writes for unity builds and precompiled headers. */
        if (g_str_has_prefix(include->name, "\"/")) {
            g_autofree char *written = g_strndup(include->name + 1, strlen(include->name) - 2);
            g_autofree char *path = bt_path_from(NULL, written);
            include->name = keep_key(files, "\"", path);
        }
    }
    entry->file.include_count = includes->len;
    entry->file.includes = (BtInclude *)(void *)g_array_free(includes, false);
}

static void load(BtInputFiles *files, Entry *entry, BtSyntax syntax)
{
    const BtPlace *place = files->place;
    g_autofree char *path = bt_place_current_path(place, entry->path);
    struct stat status, link;

    entry->is_lost =
        !bt_read_plain_file(path, files->content, &status, NULL) || lstat(path, &link) != 0;
    if (entry->is_lost)
        return;
    /* Not the mtime, which `mv` and `cp -p` set back. */
    entry->changed_ms = MAX(bt_file_time_ms(status.st_ctim), bt_file_time_ms(link.st_ctim));
    scan(files, entry, syntax);
    /* Generated files name the checkout, whose path differs in the next pipeline. */
    if (!bt_path_is_absolute(entry->file.path)) {
        bool is_inner = bt_path_below(place->source_dir, place->binary_dir);

        hide_folder(files, is_inner ? place->binary_dir : NULL, '\1');
        hide_folder(files, bt_or(place->source_dir, place->checkout_dir), '\2');
        hide_folder(files, is_inner ? NULL : place->binary_dir, '\1');
    }

    BtDigest digest = bt_digest(files->content->str, files->content->len);
    memcpy(&entry->file.hash, digest.bytes, sizeof entry->file.hash);
    entry->file.hash = MAX(GUINT64_FROM_LE(entry->file.hash), 1);
    entry->file.size = (int64_t)files->content->len;
}

static guint look_up(const BtInputFiles *files, const char *path)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(files->by_path, path));
}

guint bt_input_files_unknown(BtInputFiles *files, const char *path)
{
    guint index = look_up(files, path);

    if (index)
        return index;

    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.file = {.path = keep_key(files, "", path), .size = BT_UNKNOWN},
                     .path = g_string_chunk_insert(files->texts, path),
                     .changed_ms = BT_UNKNOWN,
                     .first_read_ms = INT64_MAX};
    g_hash_table_insert(files->by_path, (char *)entry->path, GUINT_TO_POINTER(files->entries->len));
    g_ptr_array_add(files->entries, entry);
    return files->entries->len - 1;
}

/* After a symbolic link, ".." leads to the parent of the link's target. */
static char *resolve(const char *spelled)
{
    char *tidy = bt_path_from(NULL, spelled);
    struct stat meant, found;

    if (!strstr(spelled, "/../") || stat(spelled, &meant) != 0 ||
        (stat(tidy, &found) == 0 && found.st_ino == meant.st_ino && found.st_dev == meant.st_dev))
        return tidy;

    g_autofree char *real = realpath(spelled, NULL);
    if (!real)
        return tidy;
    g_free(tidy);
    return g_steal_pointer(&real);
}

guint bt_input_files_find(BtInputFiles *files, const BtCompile *compile, const char *path)
{
    if (path[0] != '/') {
        g_string_append_c(g_string_assign(files->scratch, compile->working_dir), '/');
        path = g_string_append(files->scratch, path)->str;
    }
    guint index = look_up(files, path);
    if (index)
        return index;

    char *spelled = g_string_chunk_insert(files->texts, path);
    g_autofree char *tidy = resolve(spelled);
    if (!(index = look_up(files, tidy))) {
        index = bt_input_files_unknown(files, tidy);
        if (files->place->is_here)
            load(files, files->entries->pdata[index],
                 compile->is_fortran ? BT_SYNTAX_FORTRAN : BT_SYNTAX_C);
    }
    g_hash_table_insert(files->by_path, spelled, GUINT_TO_POINTER(index));
    return index;
}

const BtInputFile *bt_input_files_get(const BtInputFiles *files, guint index)
{
    return &((Entry *)files->entries->pdata[index])->file;
}

const char *bt_input_files_path(const BtInputFiles *files, guint index)
{
    return ((Entry *)files->entries->pdata[index])->path;
}

bool bt_input_files_read_by(BtInputFiles *files, guint index, const BtCompile *compile)
{
    Entry *entry = files->entries->pdata[index];

    entry->first_read_ms = MIN(entry->first_read_ms, compile->read_ms);
    return entry->file.hash && entry->changed_ms <= compile->read_ms;
}

GPtrArray *bt_input_files_finish(BtInputFiles *files)
{
    GPtrArray *used = g_ptr_array_new();
    const char *example = NULL;
    guint stale = 0;

    g_ptr_array_set_size(used, (gint)files->entries->len);
    for (guint i = 1; i < files->entries->len; i++) {
        Entry *entry = files->entries->pdata[i];

        if (entry->first_read_ms == INT64_MAX)
            continue;
        used->pdata[i] = &entry->file;
        if (!entry->is_lost && entry->changed_ms <= entry->first_read_ms)
            continue;
        entry->file.hash = entry->file.include_count = 0;
        entry->file.size = BT_UNKNOWN;
        example = stale++ ? example : entry->file.path;
    }
    if (stale > 0)
        bt_note("The content of %u input %s (%s%s) is not recorded: changed or gone since it was "
                "compiled. Import right after the build",
                stale, stale == 1 ? "file" : "files", example, stale == 1 ? "" : ", ...");
    return used;
}
