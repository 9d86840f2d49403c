#include "cli/unsent.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/import.h"
#include "formats/stream.h"
#include "formats/walk.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define TOP ".cmake/instrumentation/v1/"

typedef struct {
    char *stem; /* the files' path, up to their number */
    int count;
} Keeper;

/* The folder above the data, or NULL. */
static char *folder_of(const char *const *paths)
{
    const char *top = paths[1] ? NULL : strstr(paths[0], TOP "data/index/");

    return top ? g_strndup(paths[0], (size_t)(top - paths[0]) + strlen(TOP)) : NULL;
}

/* The first batch is the build, and any other has its commits. */
static bool keep_batch(void *context, const BtSpool *batch, GArray *receipts, GError **error)
{
    Keeper *keeper = context;
    g_autofree char *path =
        g_strdup_printf("%s-%d" BT_UNSENT_SUFFIX, keeper->stem, ++keeper->count);
    g_autoptr(GString) bytes = bt_spool_head(batch, (size_t)bt_spool_size(batch), error);

    if (!bytes || !bt_file_replace(path, bytes->str, bytes->len, true, error))
        return false;
    if (keeper->count == 1) {
        g_array_append_val(receipts, (BtReceipt){BT_UNKNOWN});
        bt_note("The build is kept as %s, and the next callback will store it", path);
    }
    return true;
}

void bt_unsent_keep(const char *const *paths, const BtImportOptions *options)
{
    g_autofree char *folder = folder_of(paths);

    if (!folder)
        return;

    g_autofree char *stem = g_build_filename(folder, strrchr(paths[0], '/'), NULL);
    g_autoptr(BtSink) sink = bt_stream_sink_new(keep_batch, &(Keeper){stem});
    g_autoptr(GError) failure = NULL;
    BtImportOptions quiet = *options;

    quiet.stored = NULL;
    g_autoptr(BtImport) import = bt_import_new(sink, &quiet);
    if (!bt_import_paths(import, paths, &failure))
        bt_warn("the build cannot be kept for the next callback: %s", failure->message);
}

void bt_unsent_store(const char *const *paths, const BtImportOptions *options, BtSink *sink)
{
    g_autofree char *folder = folder_of(paths);
    g_autoptr(GDir) dir = folder ? g_dir_open(folder, 0, NULL) : NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    /* The files say what the options were when they were kept. */
    const BtImportOptions none = {
        .start_ms = BT_UNKNOWN, .stored = options->stored, .context = options->context};

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (g_str_has_suffix(name, BT_UNSENT_SUFFIX))
            g_ptr_array_add(files, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(files, bt_compare_texts);
    for (guint i = 0; i < files->len; i++) {
        const char *const file[] = {files->pdata[i], NULL};
        g_autoptr(BtImport) import = bt_import_new(sink, &none);
        g_autoptr(GError) failure = NULL;

        if (!bt_import_paths(import, file, &failure))
            bt_warn("%s; it is kept for the next callback", failure->message);
        else if (unlink(*file) != 0)
            bt_warn("cannot remove %s: %s", *file, g_strerror(errno));
    }
}
