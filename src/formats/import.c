#include "formats/import.h"

#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/ctest/ctest.h"
#include "formats/failures.h"
#include "formats/formats.h"
#include "formats/git.h"
#include "formats/import_sink.h"
#include "formats/instrumentation/instrumentation.h"
#include "formats/join.h"
#include "formats/time_trace/queue.h"
#include "formats/time_trace/time_trace.h"
#include "formats/walk.h"

#include <stdlib.h>
#include <sys/stat.h>

struct BtImport {
    BtImportSink *sink;
    bool repo_checked;
    char *full_commit, *head;
};

/* A Done.xml that waits for the parts which sort after it. */
typedef struct {
    BtInput *input;
    int64_t build_id; /* of the part before it in its folder, if there was one */
    bool named_outright;
} Waiting;

/* A file whose turn comes after that of the loose ones. */
typedef struct {
    char *path;
    BtInput *input; /* kept open if it cannot be opened again, as a pipe cannot */
    bool is_pipe;
    const BtFormat *format;
    int64_t modified_ms; /* BT_UNKNOWN if it was named outright */
} Later;

/* One call of bt_import_paths. */
typedef struct {
    BtImport *import;
    BtFailures failures;
    BtJoin *join;
    GArray *later, *waiting;
    GHashTable *counts; /* of the files in the folder that is being searched, by their BtFormat */
    const char *loose_name; /* of the first loose input, or of the folder that it was found in */
    size_t loose_operands;
    char *folder;          /* of the last file */
    int64_t last_build_id; /* of the folders before it */
} Batch;

bool bt_import_options_read(BtImportOptions *options, const BtParams *params, GError **error)
{
    const char *start_text = bt_params_get(params, "start");
    BtTimeSpan start = {.start_ms = BT_UNKNOWN};
    g_autoptr(GError) cause = NULL;

    if (start_text && !bt_time_parse_event(start_text, &start, &cause))
        return bt_fail(error, BT_ERROR_USAGE, "start: %s", cause->message);
    options->project = bt_params_get(params, "project");
    options->site = bt_params_get(params, "site");
    options->name = bt_params_get(params, "name");
    options->group = bt_params_get(params, "group");
    options->commit = bt_params_get(params, "commit");
    options->branch = bt_params_get(params, "branch");
    options->start_ms = start.start_ms;
    return true;
}

BtImport *bt_import_new(BtSink *sink, const BtImportOptions *options)
{
    BtImport *import = g_new0(BtImport, 1);

    import->sink = bt_import_sink_new(sink, options);
    return import;
}

void bt_import_free(BtImport *import)
{
    if (!import)
        return;
    bt_sink_free(&import->sink->base);
    g_free(import->full_commit);
    g_free(import->head);
    g_free(import);
}

static bool check_repo(BtImport *import, GError **error)
{
    BtImportOptions *options = &import->sink->options;

    if (!options->repo || import->repo_checked)
        return true;
    if (!bt_git_check(options->repo, error))
        return false;
    if (bt_nonempty(options->commit))
        import->full_commit = bt_git_resolve(options->repo, options->commit);
    options->commit = bt_or(import->full_commit, options->commit);
    if (!options->commit && !options->defaults.commit)
        options->defaults.commit = import->head = bt_git_resolve(options->repo, "HEAD");
    import->repo_checked = true;
    return true;
}

static bool finish(BtImport *import, bool ok, GError **error)
{
    return bt_sink_finish(&import->sink->base, ok, error);
}

static bool store_revisions(BtImport *import, GError **error)
{
    BtImportSink *sink = import->sink;

    if (!sink->options.repo)
        return true;
    bool ok = bt_git_give_revisions(sink->options.repo, sink->source_dir, sink->commits,
                                    &sink->base, error);
    g_hash_table_remove_all(sink->commits);
    return finish(import, ok, error);
}

static bool is_loose(const BtFormat *format)
{
    return format && (format->role == BT_FORMAT_LOOSE || format->role == BT_FORMAT_LOOSE_LAST);
}

static void name_input(BtImport *import, const char *name, BtFormatRole role)
{
    import->sink->input_name = name;
    import->sink->role = role;
}

static bool store_input(BtImport *import, BtInput *input, GError **error)
{
    const BtFormat *format = bt_format_of(input);

    if (!format)
        return bt_format_fail_unknown(input, error);
    name_input(import, bt_input_name(input), format->role);
    return finish(import, format->read(input, &import->sink->base, error), error);
}

/* It is finished, since it may have named a build of its own after all. */
static bool add_loose(BtImport *import, BtJoin *join, const Later *file, BtInput *input,
                      GError **error)
{
    name_input(import, bt_input_name(input), BT_FORMAT_LOOSE);
    return finish(import, bt_join_add(join, file->format, input, file->modified_ms, error), error);
}

/* The store refuses steps that an earlier build has. Then *since_ms is when this one began, and
 * the inputs must be settled and stored again; else it is unknown. */
static bool store_joined(BtImport *import, BtJoin *join, const char *name, int64_t *since_ms,
                         GError **error)
{
    const BtReceipt *refused = &import->sink->refused;

    import->sink->refused = (BtReceipt){0};
    name_input(import, name, BT_FORMAT_LOOSE);
    bool ok = finish(import, bt_join_give(join, error), error);
    guint stale = bt_join_count_stale(join);
    if (refused->new_since_ms && refused->new_since_ms <= *since_ms)
        ok = bt_fail(error, BT_ERROR_INPUT, "%s: its steps are those of build %" G_GINT64_FORMAT,
                     name, refused->build_id);
    else if (refused->new_since_ms == BT_MAX_TIME_MS)
        bt_note("%s: nothing has run since build %" G_GINT64_FORMAT ", so this one has no commands",
                name, refused->build_id);
    else if (!refused->new_since_ms && stale > 0)
        bt_note("Left out %u %s of earlier builds", stale, stale == 1 ? "record" : "records");
    *since_ms = ok && refused->new_since_ms ? refused->new_since_ms : BT_UNKNOWN;
    return ok;
}

static bool store_alone(BtImport *import, BtInput *input, GError **error)
{
    Later file = {.format = bt_format_of(input), .modified_ms = BT_UNKNOWN};

    if (!is_loose(file.format))
        return store_input(import, input, error);

    g_autoptr(BtJoin) join = bt_join_new(&import->sink->base);
    int64_t since_ms = BT_UNKNOWN;
    if (!add_loose(import, join, &file, input, error))
        return false;
    do {
        bt_join_settle(join, NULL, since_ms);
        if (!store_joined(import, join, bt_input_name(input), &since_ms, error))
            return false;
    } while (bt_known(since_ms));
    return true;
}

bool bt_import_input(BtImport *import, BtInput *input, GError **error)
{
    return check_repo(import, error) && store_alone(import, input, error) &&
           store_revisions(import, error);
}

static void store_in_batch(Batch *batch, BtInput *input)
{
    GError *failure = NULL;

    store_input(batch->import, input, &failure);
    bt_failures_add(&batch->failures, failure);
}

/* Stores each waiting Done.xml. One with no part before it finishes the last build of its folder;
 * only if it was named outright may that of another folder stand in. */
static void finish_builds(Batch *batch)
{
    BtImportSink *sink = batch->import->sink;
    int64_t own_id = sink->open_build_id;

    if (bt_known(own_id))
        batch->last_build_id = own_id;
    for (guint i = 0; i < batch->waiting->len; i++) {
        const Waiting *done = &g_array_index(batch->waiting, Waiting, i);
        int64_t last_id = done->named_outright ? batch->last_build_id : own_id;

        sink->open_build_id = bt_known(done->build_id) ? done->build_id : last_id;
        store_in_batch(batch, done->input);
        bt_input_free(done->input);
    }
    g_array_set_size(batch->waiting, 0);
    sink->open_build_id = BT_UNKNOWN;
}

static BtInput *open_in_batch(Batch *batch, const char *path)
{
    GError *failure = NULL;
    BtInput *input = bt_input_open(path, &failure);

    bt_failures_add(&batch->failures, failure);
    return input;
}

static BtInput *reopen(Batch *batch, Later *file)
{
    return file->is_pipe ? g_steal_pointer(&file->input) : open_in_batch(batch, file->path);
}

static void store_later(Batch *batch, Later *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autoptr(BtInput) input = reopen(batch, file);

    if (!input)
        return;
    if (!bt_equal(folder, batch->folder)) {
        finish_builds(batch);
        g_free(batch->folder);
        batch->folder = g_steal_pointer(&folder);
    }
    if (bt_ctest_is_done(input)) {
        Waiting done = {g_steal_pointer(&input), batch->import->sink->open_build_id,
                        !bt_known(file->modified_ms)};
        g_array_append_val(batch->waiting, done);
    } else {
        store_in_batch(batch, input);
    }
}

static void join_in_batch(Batch *batch, const Later *file, BtInput *input)
{
    GError *failure = NULL;

    if (input)
        add_loose(batch->import, batch->join, file, input, &failure);
    if (failure && file->format->by_product && bt_known(file->modified_ms) &&
        failure->code != BT_ERROR_UNAVAILABLE) {
        if (failure->code != BT_ERROR_NOT_FOUND)
            bt_warn("%s; it is left out", failure->message);
        g_clear_error(&failure);
    }
    bt_failures_add(&batch->failures, failure);
}

/* Joins a loose file, and puts off any other. Returns false if it was passed over. */
static bool add_file(Batch *batch, const char *path, bool named_outright, bool *loose)
{
    g_autoptr(BtInput) input = open_in_batch(batch, path);
    Later file = {.format = input ? bt_format_of(input) : NULL, .modified_ms = BT_UNKNOWN};
    struct stat status;

    if (!input || (!named_outright && !file.format))
        return !input;

    bool is_plain = !bt_equal(path, "-") && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (!named_outright) {
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(batch->counts, file.format));
        g_hash_table_insert(batch->counts, (void *)file.format, GSIZE_TO_POINTER(count + 1));
        file.modified_ms = is_plain ? (int64_t)status.st_mtime * 1000 : 0;
    }
    *loose |= is_loose(file.format);
    if (file.format && file.format->role == BT_FORMAT_LOOSE) {
        join_in_batch(batch, &file, input);
    } else {
        file.path = g_strdup(path);
        file.is_pipe = !is_plain;
        file.input = is_plain ? NULL : g_steal_pointer(&input);
        g_array_append_val(batch->later, file);
    }
    return true;
}

static void tell_counts(Batch *batch, const char *folder)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    const BtFormat *format;

    for (size_t i = 0; (format = bt_format_at(i)); i++) {
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(batch->counts, format));

        if (count > 0)
            g_string_append_printf(counts, "%s%s (%zu %s)", counts->len ? ", " : "", format->name,
                                   count, count == 1 ? "file" : "files");
    }
    if (counts->len > 0)
        bt_note("%s: found %s", folder, counts->str);
    g_hash_table_remove_all(batch->counts);
}

static void add_folder(Batch *batch, const char *folder, bool *loose)
{
    g_autoptr(GPtrArray) files = bt_walk(folder);
    bool found = false;

    bt_instrumentation_drop_listed(files);
    for (guint i = 0; i < files->len; i++) {
        bt_progress("Searching %s: %u of %u files", folder, i, files->len);
        found = add_file(batch, files->pdata[i], false, loose) || found;
    }
    tell_counts(batch, folder);
    if (!found)
        bt_failures_add(&batch->failures, g_error_new(BT_ERROR, BT_ERROR_NOT_FOUND,
                                                      "%s: nothing to import in it", folder));
}

static void add_operand(Batch *batch, const char *path)
{
    bool loose = false;

    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        add_folder(batch, path, &loose);
    else
        add_file(batch, path, true, &loose);
    if (loose && batch->loose_operands++ == 0)
        batch->loose_name = path;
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

static void offer_host(Batch *batch, const Later *file)
{
    if (!file->format || file->format->role != BT_FORMAT_HOSTS || file->is_pipe ||
        (bt_known(file->modified_ms) && is_of_older_tag(file->path)))
        return;

    g_autoptr(BtInput) input = bt_input_open(file->path, NULL);
    if (input)
        bt_join_offer_host(batch->join, file->format, input);
}

static bool is_queued(const Later *file)
{
    return file->format == &bt_format_time_trace && !file->is_pipe;
}

static void join_traces(Batch *batch)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (guint i = 0; i < batch->later->len; i++) {
        if (is_queued(&g_array_index(batch->later, Later, i)))
            g_ptr_array_add(paths, g_array_index(batch->later, Later, i).path);
    }
    g_autoptr(BtTraceQueue) queue = bt_trace_queue_new(paths);
    for (guint i = 0; i < batch->later->len; i++) {
        Later *file = &g_array_index(batch->later, Later, i);
        GError *failure = NULL;
        g_autoptr(BtInput) input = is_queued(file)          ? bt_trace_queue_next(queue, &failure)
                                   : is_loose(file->format) ? reopen(batch, file)
                                                            : NULL;

        bt_progress("Joining: %u of %u files", i, batch->later->len);
        bt_failures_add(&batch->failures, failure);
        join_in_batch(batch, file, input);
    }
}

static void store_loose(Batch *batch)
{
    g_autofree char *name =
        batch->loose_operands > 1
            ? g_strdup_printf("%s and %zu more", batch->loose_name, batch->loose_operands - 1)
            : g_strdup(bt_equal(batch->loose_name, "-") ? "standard input" : batch->loose_name);
    g_autofree char *folder = realpath(batch->loose_name, NULL);
    GError *failure = NULL;
    int64_t since_ms = BT_UNKNOWN;

    for (guint i = 0; i < batch->later->len; i++)
        offer_host(batch, &g_array_index(batch->later, Later, i));
    do {
        bt_join_settle(batch->join, folder, since_ms);
        join_traces(batch);
        store_joined(batch->import, batch->join, name, &since_ms, &failure);
    } while (bt_known(since_ms));
    bt_failures_add(&batch->failures, failure);
}

bool bt_import_paths(BtImport *import, const char *const *paths, GError **error)
{
    if (!check_repo(import, error))
        return false;

    g_autoptr(BtJoin) join = bt_join_new(&import->sink->base);
    g_autoptr(GArray) later = g_array_new(false, false, sizeof(Later));
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(Waiting));
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    Batch batch = {.import = import,
                   .join = join,
                   .later = later,
                   .waiting = waiting,
                   .counts = counts,
                   .last_build_id = BT_UNKNOWN};
    GError *failure = NULL;

    for (; *paths; paths++)
        g_ptr_array_add(named, (void *)*paths);
    bt_instrumentation_drop_listed(named);
    for (guint i = 0; i < named->len; i++)
        add_operand(&batch, named->pdata[i]);
    import->sink->open_build_id = BT_UNKNOWN;
    for (guint i = 0; i < later->len; i++) {
        Later *file = &g_array_index(later, Later, i);

        if (!is_loose(file->format))
            store_later(&batch, file);
    }
    finish_builds(&batch);
    g_free(batch.folder);
    if (batch.loose_operands > 0)
        store_loose(&batch);
    for (guint i = 0; i < later->len; i++)
        g_free(g_array_index(later, Later, i).path);
    store_revisions(import, &failure);
    bt_failures_add(&batch.failures, failure);
    return bt_failures_end(&batch.failures, error);
}
