#include "formats/import.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "formats/formats.h"
#include "formats/git.h"
#include "formats/import_sink.h"
#include "formats/instrumentation/instrumentation.h"
#include "formats/walk.h"

#include <string.h>

struct BtImport {
    BtImportSink *sink;
    bool repo_checked;
    char *full_commit;
};

/* A Done.xml that waits for the parts which sort after it. */
typedef struct {
    BtInput *input;
    int64_t build_id; /* of the part before it in its folder, if there was one */
    bool named_outright;
} Waiting;

/* One call of bt_import_paths. */
typedef struct {
    BtImport *import;
    BtFailures failures;
    GArray *waiting;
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
    import->repo_checked = true;
    return true;
}

static bool finish(BtImport *import, bool ok, GError **error)
{
    BtSink *sink = &import->sink->base;

    return sink->finish(sink, ok, ok ? error : NULL) && ok;
}

static bool store_revisions(BtImport *import, GError **error)
{
    BtImportSink *sink = import->sink;

    if (!sink->options.repo)
        return true;
    bool ok = bt_git_give_revisions(sink->options.repo, sink->commits, NULL, &sink->base, error);
    g_hash_table_remove_all(sink->commits);
    return finish(import, ok, error);
}

static bool store_input(BtImport *import, BtInput *input, GError **error)
{
    const BtFormat *format = bt_format_of(input);

    if (!format)
        return bt_format_fail_unknown(input, error);
    import->sink->input_name = bt_input_name(input);
    import->sink->relayed = format->relays;
    return finish(import, format->read(input, &import->sink->base, error), error);
}

bool bt_import_input(BtImport *import, BtInput *input, GError **error)
{
    return check_repo(import, error) && store_input(import, input, error) &&
           store_revisions(import, error);
}

static bool is_done_part(const BtInput *input)
{
    const char *tag = bt_input_head(input, NULL);

    tag += strspn(tag, " \t\r\n");
    while (tag && (g_str_has_prefix(tag, "<?") || g_str_has_prefix(tag, "<!")))
        tag = strchr(tag + 1, '<');
    return tag && g_str_has_prefix(tag, "<Done");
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

/* Returns false if the file was passed over. */
static bool add_file(Batch *batch, const char *path, bool named_outright)
{
    g_autofree char *folder = g_path_get_dirname(path);
    GError *failure = NULL;
    g_autoptr(BtInput) input = bt_input_open(path, &failure);

    bt_failures_add(&batch->failures, failure);
    if (!input)
        return true;
    if (!named_outright && !bt_format_of(input))
        return false;
    if (!bt_equal(folder, batch->folder)) {
        finish_builds(batch);
        g_free(batch->folder);
        batch->folder = g_steal_pointer(&folder);
    }
    if (is_done_part(input)) {
        Waiting done = {g_steal_pointer(&input), batch->import->sink->open_build_id,
                        named_outright};
        g_array_append_val(batch->waiting, done);
    } else {
        store_in_batch(batch, input);
    }
    return true;
}

static void add_folder(Batch *batch, const char *folder)
{
    g_autoptr(GPtrArray) files = bt_walk(folder);
    bool found = false;

    bt_instrumentation_drop_listed(files);
    for (guint i = 0; i < files->len; i++)
        found = add_file(batch, files->pdata[i], false) || found;
    if (!found)
        bt_failures_add(&batch->failures, g_error_new(BT_ERROR, BT_ERROR_NOT_FOUND,
                                                      "%s: nothing to import in it", folder));
}

bool bt_import_paths(BtImport *import, const char *const *paths, GError **error)
{
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(Waiting));
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    Batch batch = {.import = import, .waiting = waiting, .last_build_id = BT_UNKNOWN};
    GError *failure = NULL;

    if (!check_repo(import, error))
        return false;
    for (; *paths; paths++)
        g_ptr_array_add(named, (void *)*paths);
    bt_instrumentation_drop_listed(named);
    for (guint i = 0; i < named->len; i++) {
        if (g_file_test(named->pdata[i], G_FILE_TEST_IS_DIR))
            add_folder(&batch, named->pdata[i]);
        else
            add_file(&batch, named->pdata[i], true);
    }
    finish_builds(&batch);
    g_free(batch.folder);
    store_revisions(import, &failure);
    bt_failures_add(&batch.failures, failure);
    return bt_failures_end(&batch.failures, error);
}
