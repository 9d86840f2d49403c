/* The order in which one call stores its inputs: those that name their builds, and then the
 * unattached ones, joined. */
#include "formats/import.h"

#include "base/each.h"
#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/ctest/ctest.h"
#include "formats/failures.h"
#include "formats/formats.h"
#include "formats/import_sink.h"
#include "formats/instrumentation/instrumentation.h"
#include "formats/join.h"
#include "formats/launcher.h"
#include "formats/time_trace/queue.h"
#include "formats/time_trace/time_trace.h"
#include "formats/walk.h"

#include <stdlib.h>
#include <sys/stat.h>

struct BtImport {
    BtImportSink sink;
};

typedef struct {
    char *path;
    BtInput *input; /* kept open if it cannot be opened again, as a pipe cannot */
    bool is_pipe;
    const BtFormat *format;
    int64_t modified_ms; /* BT_UNKNOWN if it was named explicitly */
    int64_t build_id;    /* of a Done.xml: that of the part before it in its folder, if any */
} File;

typedef struct {
    BtImportSink *import;
    BtFailures failures;
    BtJoin *join;
    GArray *later;         /* the files that are not joined as soon as they are found */
    int64_t last_build_id; /* of the folders that are done */
    int64_t last_loss_ms;  /* of a record of the launcher */
} Batch;

static Batch begin_batch(BtImportSink *import)
{
    return (Batch){import,
                   {0},
                   bt_join_new(&import->taker.base),
                   g_array_new(false, false, sizeof(File)),
                   BT_UNKNOWN,
                   BT_UNKNOWN};
}

static bool end_batch(Batch *batch, GError **error)
{
    GError *failure = NULL;

    BT_EACH (File, file, batch->later)
        g_free(file->path);
    g_array_unref(batch->later);
    bt_join_free(batch->join);
    bt_import_store_revisions(batch->import, &failure);
    bt_failures_add(&batch->failures, failure);
    return bt_failures_end(&batch->failures, error);
}

static bool is_unattached(const BtFormat *format)
{
    return format &&
           (format->role == BT_FORMAT_UNATTACHED || format->role == BT_FORMAT_UNATTACHED_LAST);
}

/* The sink for what is read next, which the caller finishes. */
static BtSink *sink_for(Batch *batch, const char *name, BtFormatRole role)
{
    batch->import->input_name = name;
    batch->import->role = role;
    return &batch->import->taker.base;
}

static void store_input(Batch *batch, BtInput *input)
{
    const BtFormat *format = bt_format_of(input);
    BtSink *sink = format ? sink_for(batch, bt_input_name(input), format->role) : NULL;
    GError *failure = NULL;

    if (format)
        bt_sink_finish(sink, bt_format_read(format, input, sink, &failure), &failure);
    else
        bt_format_fail_unknown(input, &failure);
    bt_failures_add(&batch->failures, failure);
}

/* The sink is finished, since the file may have named a build of its own after all. */
static void join_input(Batch *batch, const File *file, BtInput *input)
{
    BtSink *sink = sink_for(batch, bt_input_name(input), BT_FORMAT_UNATTACHED);
    GError *failure = NULL;

    bt_sink_finish(sink, bt_join_add(batch->join, file->format, input, file->modified_ms, &failure),
                   &failure);
    if (failure && file->format->is_build_artifact && bt_known(file->modified_ms) &&
        failure->code != BT_ERROR_UNAVAILABLE) {
        if (failure->code != BT_ERROR_NOT_FOUND)
            bt_warn("%s; it is left out", failure->message);
        g_clear_error(&failure);
    }
    bt_failures_add(&batch->failures, failure);
}

static BtInput *open_file(Batch *batch, File *file)
{
    GError *failure = NULL;
    BtInput *input =
        file->is_pipe ? g_steal_pointer(&file->input) : bt_input_open(file->path, &failure);

    bt_failures_add(&batch->failures, failure);
    return input;
}

/* Stores each waiting Done.xml. One with no part before it finishes the last build of its folder;
 * only if it was named explicitly may that of another folder be used. */
static void finish_builds(Batch *batch, GPtrArray *waiting)
{
    int64_t own_id = batch->import->open_build_id;

    if (bt_known(own_id))
        batch->last_build_id = own_id;
    BT_EACH_POINTER (File, done, waiting) {
        int64_t last_id = bt_known(done->modified_ms) ? own_id : batch->last_build_id;

        batch->import->open_build_id = bt_known(done->build_id) ? done->build_id : last_id;
        store_input(batch, done->input);
        g_clear_pointer(&done->input, bt_input_free);
    }
    g_ptr_array_set_size(waiting, 0);
    batch->import->open_build_id = BT_UNKNOWN;
}

/* A Done.xml waits for the parts in its folder, which sort after it. */
static void store_named_builds(Batch *batch)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GString) last_folder = g_string_new(NULL);

    batch->import->open_build_id = BT_UNKNOWN;
    BT_EACH (File, file, batch->later) {
        g_autofree char *folder = g_path_get_dirname(file->path);
        g_autoptr(BtInput) input = is_unattached(file->format) ? NULL : open_file(batch, file);

        if (!input)
            continue;
        if (!bt_equal(folder, last_folder->str))
            finish_builds(batch, waiting);
        g_string_assign(last_folder, folder);
        if (bt_ctest_is_done(input)) {
            file->input = g_steal_pointer(&input);
            file->build_id = batch->import->open_build_id;
            g_ptr_array_add(waiting, file);
        } else {
            store_input(batch, input);
        }
    }
    finish_builds(batch, waiting);
}

/* Joins an unattached file, and defers any other. Gives its format, or NULL. */
static const BtFormat *add_file(Batch *batch, char *path, bool named_outright)
{
    File file = {path, .modified_ms = BT_UNKNOWN};
    g_autoptr(BtInput) input = open_file(batch, &file);
    struct stat status;

    file.format = input ? bt_format_of(input) : NULL;
    if (!input || (!named_outright && !file.format))
        return NULL;
    file.is_pipe = bt_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode);
    if (!named_outright)
        file.modified_ms = file.is_pipe ? 0 : (int64_t)status.st_mtime * 1000;
    if (file.format && file.format->role == BT_FORMAT_UNATTACHED) {
        join_input(batch, &file, input);
    } else {
        file.path = g_strdup(path);
        file.input = file.is_pipe ? g_steal_pointer(&input) : NULL;
        g_array_append_val(batch->later, file);
    }
    return file.format;
}

/* Returns whether it has unattached files. */
static bool add_folder(Batch *batch, const char *folder)
{
    g_autoptr(GPtrArray) files = bt_walk(folder);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    size_t earlier_failures = batch->failures.count;
    const BtFormat *format;
    bool has_unattached = false;

    int64_t loss_ms = bt_launcher_last_loss_ms(folder, files);
    batch->last_loss_ms = MAX(batch->last_loss_ms, loss_ms);
    bt_instrumentation_drop_listed(files);
    for (guint i = 0; i < files->len; i++) {
        bt_progress("Searching %s: %u of %u files", folder, i, files->len);
        format = add_file(batch, files->pdata[i], false);
        has_unattached |= is_unattached(format);
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, format));
        g_hash_table_insert(counts, (void *)format, GSIZE_TO_POINTER(count + 1));
    }
    for (size_t i = 0; (format = bt_format_at(i)); i++) {
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, format));

        if (count > 0)
            g_string_append_printf(found, "%s%s (%zu %s)", found->len ? ", " : "", format->name,
                                   count, count == 1 ? "file" : "files");
    }
    if (g_hash_table_contains(counts, &bt_format_junit))
        bt_join_add_report_dir(batch->join, folder);
    if (found->len > 0)
        bt_note("%s: found %s", folder, found->str);
    else if (batch->failures.count == earlier_failures)
        bt_failures_add(&batch->failures, g_error_new(BT_ERROR, BT_ERROR_NOT_FOUND,
                                                      "%s: nothing to import in it", folder));
    return has_unattached;
}

/* Testing/TAG names the folder of the newest of CTest's builds. */
static bool is_of_older_tag(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *own_tag = g_path_get_basename(folder);
    g_autofree char *tag_path = g_build_filename(folder, "..", "TAG", NULL);
    g_autoptr(GString) tag = g_string_new(NULL);
    g_autoptr(BtInput) input =
        g_file_test(tag_path, G_FILE_TEST_IS_REGULAR) ? bt_input_open(tag_path, NULL) : NULL;

    return input && bt_input_read_line(input, tag, NULL) > 0 &&
           !bt_equal(g_strstrip(tag->str), own_tag);
}

static void add_possible_owners(Batch *batch)
{
    BT_EACH (const File, file, batch->later) {
        if (!file->format || file->format->role != BT_FORMAT_OWNER || file->is_pipe ||
            (bt_known(file->modified_ms) && is_of_older_tag(file->path)))
            continue;
        g_autoptr(BtInput) input = bt_input_open(file->path, NULL);
        if (input)
            bt_join_add_possible_owner(batch->join, file->format, input);
    }
}

static bool is_queued(const File *file)
{
    return file->format == &bt_format_time_trace && !file->is_pipe;
}

static void join_traces(Batch *batch)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    guint done = 0;

    BT_EACH (const File, file, batch->later) {
        if (is_queued(file))
            g_ptr_array_add(paths, file->path);
    }
    g_autoptr(BtTraceQueue) queue = paths->len > 0 ? bt_trace_queue_new(paths) : NULL;
    BT_EACH (File, file, batch->later) {
        GError *failure = NULL;
        g_autoptr(BtInput) input = is_queued(file) ? bt_trace_queue_next(queue, &failure)
                                   : is_unattached(file->format) ? open_file(batch, file)
                                                                 : NULL;

        bt_progress("Joining: %u of %u files", done++, batch->later->len);
        bt_failures_add(&batch->failures, failure);
        if (input)
            join_input(batch, file, input);
    }
}

/* The store refuses steps that an earlier build has, and tells when this one began. Then the inputs
 * are resolved and stored again. */
static void store_joined(Batch *batch, const char *name, const char *folder)
{
    BtReceipt *refused = &batch->import->refused;
    GError *failure = NULL;
    guint stale = 0;

    add_possible_owners(batch);
    for (int64_t since_ms = BT_UNKNOWN; !failure; since_ms = refused->new_since_ms) {
        bt_join_resolve(batch->join, folder, since_ms);
        join_traces(batch);
        *refused = (BtReceipt){0};

        BtSink *sink = sink_for(batch, name, BT_FORMAT_UNATTACHED);
        bt_sink_finish(sink, bt_join_give(batch->join, batch->last_loss_ms, &stale, &failure),
                       &failure);
        if (!refused->new_since_ms)
            break;
        if (refused->new_since_ms <= since_ms)
            bt_fail(&failure, BT_ERROR_INPUT, "%s: its steps are those of build %" G_GINT64_FORMAT,
                    name, refused->build_id);
        else if (refused->new_since_ms == BT_MAX_TIME_MS)
            bt_note("%s: nothing has run since build %" G_GINT64_FORMAT
                    ", so this one has no commands",
                    name, refused->build_id);
    }
    if (!refused->new_since_ms && stale > 0)
        bt_note("Left out %u %s of earlier builds", stale, stale == 1 ? "record" : "records");
    bt_failures_add(&batch->failures, failure);
}

BtImport *bt_import_new(BtSink *sink, const BtImportOptions *options)
{
    BtImport *import = g_new(BtImport, 1);

    bt_import_sink_init(&import->sink, sink, options);
    return import;
}

void bt_import_free(BtImport *import)
{
    bt_import_sink_clear(&import->sink);
    g_free(import);
}

bool bt_import_input(BtImport *import, BtInput *input, GError **error)
{
    if (!bt_import_check_repo(&import->sink, error))
        return false;

    Batch batch = begin_batch(&import->sink);
    File file = {.format = bt_format_of(input), .modified_ms = BT_UNKNOWN};
    if (is_unattached(file.format))
        join_input(&batch, &file, input);
    else
        store_input(&batch, input);
    if (is_unattached(file.format) && batch.failures.count == 0)
        store_joined(&batch, bt_input_name(input), NULL);
    return end_batch(&batch, error);
}

bool bt_import_paths(BtImport *import, const char *const *paths, GError **error)
{
    if (!bt_import_check_repo(&import->sink, error))
        return false;

    Batch batch = begin_batch(&import->sink);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    const char *first = NULL; /* of those that are or have unattached files */
    size_t more = 0;

    for (; *paths; paths++)
        g_ptr_array_add(named, (void *)*paths);
    bt_instrumentation_drop_listed(named);
    BT_EACH_POINTER (char, path, named) {
        if (g_file_test(path, G_FILE_TEST_IS_DIR) ? add_folder(&batch, path)
                                                  : is_unattached(add_file(&batch, path, true))) {
            more += first != NULL;
            first = bt_or(first, path);
        }
    }
    store_named_builds(&batch);
    if (first) {
        g_autofree char *name = more > 0
                                    ? g_strdup_printf("%s and %zu more", first, more)
                                    : g_strdup(bt_equal(first, "-") ? "standard input" : first);
        g_autofree char *folder = realpath(first, NULL);
        store_joined(&batch, name, folder);
    }
    return end_batch(&batch, error);
}
