#include "pages/data_files.h"

#include "base/file.h"
#include "base/gzip.h"
#include "base/spool.h"

#include <glib/gstdio.h>
#include <string.h>

#define DATA_NAME "^\\d+-[a-z]+(-\\d+)?-\\d+\\.js$"
/* zlib's default takes nearly three times as long, for files 15% smaller. */
enum { COMPRESSION_LEVEL = 3 };

struct BtDataFiles {
    GMutex lock;
    BtSpool *contents;   /* of all files, so that they take little memory and one descriptor */
    GHashTable *extents; /* by name */
};

typedef struct {
    int64_t offset;
    size_t size;
} Extent;

BtDataFiles *bt_data_files_new(void)
{
    BtDataFiles *files = g_new(BtDataFiles, 1);

    g_mutex_init(&files->lock);
    files->contents = bt_spool_new();
    files->extents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return files;
}

void bt_data_files_free(BtDataFiles *files)
{
    g_mutex_clear(&files->lock);
    bt_spool_free(files->contents);
    g_hash_table_unref(files->extents);
    g_free(files);
}

int64_t bt_data_files_add(BtDataFiles *files, const char *stem, const GString *json, GError **error)
{
    g_autoptr(GString) packed = bt_zlib_compress(json->str, json->len, COMPRESSION_LEVEL);
    g_autofree char *base64 = g_base64_encode((const guchar *)packed->str, packed->len);
    g_autofree char *script =
        g_strconcat("buildtrendFile(\"", stem, "\", \"", base64, "\");\n", NULL);
    size_t size = strlen(script);
    Extent *extent = g_new(Extent, 1);

    g_mutex_lock(&files->lock);
    *extent = (Extent){bt_spool_size(files->contents), size};
    g_hash_table_insert(files->extents, g_strconcat(stem, ".js", NULL), extent);
    bool ok = bt_spool_write(files->contents, script, size, error);
    g_mutex_unlock(&files->lock);
    return ok ? (int64_t)size : -1;
}

int64_t bt_data_files_size(const BtDataFiles *files)
{
    return bt_spool_size(files->contents);
}

bool bt_data_files_write(const BtDataFiles *files, const char *folder, GError **error)
{
    GHashTableIter each;
    void *name, *value;

    if (!bt_file_make_folder(folder, error))
        return false;
    bt_file_remove_temp_files(folder, "*");
    for (g_hash_table_iter_init(&each, files->extents);
         g_hash_table_iter_next(&each, &name, &value);) {
        const Extent *extent = value;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GString) text =
            bt_spool_slice(files->contents, extent->offset, extent->size, error);
        if (!text || !bt_file_replace(path, text->str, text->len, false, error))
            return false;
    }
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *found; listing && (found = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, found, NULL);
        if (!g_hash_table_contains(files->extents, found) &&
            g_regex_match_simple(DATA_NAME, found, G_REGEX_RAW, 0) && g_unlink(path) != 0)
            return bt_fail_errno(error, "cannot remove %s", path);
    }
    return true;
}
