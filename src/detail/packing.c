#include "detail/packing.h"

#include "base/each.h"
#include "base/log.h"
#include "base/zstd.h"
#include "detail/summary.h"
#include "formats/import.h"
#include "formats/stream.h"
#include "formats/stream/layout.h"

/* Readers need a store's receipts, so each batch goes into one in memory. It is kept as well, since
 * only the end shows which build is wanted. */
typedef struct {
    GString *stream;
    GArray *receipts;
} Batch;

typedef struct {
    BtStore *store;
    GArray *batches;
} Recording;

/* Passes one build on, in a form that is valid in any store. */
typedef struct {
    BtRecordSink taker;
    BtSink *out;
    const BtBuild *build;
    BtPack *pack;
    guint parts;
} Filter;

static void clear_batch(void *data)
{
    g_string_free(((Batch *)data)->stream, true);
    g_array_unref(((Batch *)data)->receipts);
}

static void add_receipt(void *receipts, G_GNUC_UNUSED const char *input_name,
                        G_GNUC_UNUSED const char *kind, BtReceipt receipt)
{
    g_array_append_val(receipts, receipt);
}

bool bt_store_batch(BtStore *store, const BtSpool *batch, GArray *receipts, GError **error)
{
    const BtImportOptions options = {
        .start_ms = BT_UNKNOWN, .stored = add_receipt, .context = receipts};
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    g_autoptr(BtImport) import = bt_import_new(sink, &options);
    g_autoptr(BtInput) input = bt_input_from_spool("the build", batch, error);

    return input && bt_import_input(import, input, error);
}

static bool record_batch(void *context, const BtSpool *spool, GArray *receipts, GError **error)
{
    Recording *recording = context;
    Batch batch = {bt_store_batch(recording->store, spool, receipts, error)
                       ? bt_spool_head(spool, (size_t)bt_spool_size(spool), error)
                       : NULL};

    if (!batch.stream)
        return false;
    batch.receipts = g_array_append_vals(g_array_new(false, false, sizeof(BtReceipt)),
                                         receipts->data, receipts->len);
    g_array_append_val(recording->batches, batch);
    return true;
}

static void pass_record(BtSink *sink, BtRecordKind kind, const void *value)
{
    const BtLayout *layout = &bt_stream_layouts[kind];
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);

    /* A site has the pack whole. */
    layout->give(((Filter *)sink)->out, bt_stream_mask(layout, value, true, memory), NULL);
}

static void pass_evidence(BtSink *sink, const BtEvidence *evidence)
{
    ((Filter *)sink)->out->evidence(((Filter *)sink)->out, evidence);
}

static bool pass_revision(BtSink *sink, const char *project, const BtRevision *revision,
                          GError **error)
{
    Filter *self = (Filter *)sink;

    if (bt_equal(revision->sha, self->build->commit))
        bt_summary_add_revision(json_object_get(self->pack->summary, "record"), revision);
    return self->out->revision(self->out, project, revision, error);
}

static bool pass_decision(BtSink *sink, const BtDecision *decision, GError **error)
{
    return ((Filter *)sink)->out->decision(((Filter *)sink)->out, decision, error);
}

static bool pass_part(BtSink *sink, const BtPart *given, BtReceipt *receipt, GError **error)
{
    Filter *self = (Filter *)sink;
    BtPart part = *given;

    part.build_id = BT_UNKNOWN;
    part.project = self->build->project;
    part.site = self->build->site;
    part.name = self->build->name;
    part.stamp = self->build->stamp;
    /* It is a build of its own wherever it goes, whatever steps an earlier one has there. */
    if (part.merge == BT_MERGE_UNATTACHED)
        part.merge = BT_MERGE_APPEND;
    bt_summary_add_part(json_object_get(self->pack->summary, "record"), &part);
    return self->out->part(self->out, &part, receipt, error);
}

static bool compress(void *context, const BtSpool *batch, GArray *receipts, GError **error)
{
    Filter *filter = context;
    g_autoptr(GString) stream = bt_spool_head(batch, (size_t)bt_spool_size(batch), error);

    if (stream)
        filter->pack->stream = bt_zstd_compress_best(stream->str, stream->len);
    g_array_set_size(receipts, filter->parts);
    return stream != NULL;
}

/* Sets *own to how many of its parts are the build's. A batch with none may describe commits. */
static bool count_parts(const Batch *batch, const BtBuild *build, guint *own, GError **error)
{
    *own = 0;
    BT_EACH (const BtReceipt, receipt, batch->receipts)
        *own += receipt->build_id == build->id && !receipt->new_since_ms;
    return *own == 0 || *own == batch->receipts->len ||
           bt_fail(error, BT_ERROR_INPUT, "a pack holds one build, but one file has several");
}

static bool replay(const Recording *recording, const BtBuild *build, BtPack *pack, GError **error)
{
    Filter filter = {{{.evidence = pass_evidence,
                       .part = pass_part,
                       .revision = pass_revision,
                       .decision = pass_decision},
                      pass_record},
                     .build = build,
                     .pack = pack};
    g_autoptr(BtSink) out = filter.out = bt_stream_sink_new(compress, &filter);
    guint own;

    bt_record_sink_init(&filter.taker);
    BT_EACH (const Batch, batch, recording->batches) {
        if (!count_parts(batch, build, &own, error))
            return false;
        if (own < batch->receipts->len)
            continue;
        g_autoptr(BtInput) input =
            bt_input_from_memory("the build", batch->stream->str, batch->stream->len, error);
        if (!input || !bt_format_stream.read(input, &filter.taker.base, error))
            return false;
        filter.parts += own;
    }
    return bt_sink_finish(out, true, error);
}

static bool check_one_job(const GPtrArray *builds, const char *path, GError **error)
{
    if (builds->len == 0)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no build in %s", path);

    const BtBuild *newest = builds->pdata[0];
    BT_EACH_POINTER (const BtBuild, other, builds) {
        if (other->job_id != newest->job_id)
            return bt_fail(error, BT_ERROR_INPUT,
                           "%s: a pack holds one build, but these files are of '%s' on %s and of "
                           "'%s' on %s",
                           path, newest->name, newest->site, other->name, other->site);
    }
    return true;
}

BtPack *bt_pack_paths(const char *const *paths, const BtImportOptions *options, GError **error)
{
    g_autoptr(BtStore) store = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, error);
    g_autoptr(GArray) batches = g_array_new(false, false, sizeof(Batch));
    Recording recording = {store, batches};
    g_autoptr(BtSink) sink = bt_stream_sink_new(record_batch, &recording);
    g_autoptr(BtImport) import = bt_import_new(sink, options);

    g_array_set_clear_func(batches, clear_batch);
    g_autoptr(GPtrArray) builds = store && bt_import_paths(import, paths, error)
                                      ? bt_store_find_builds(store, &(BtBuildFilter){0}, error)
                                      : NULL;
    if (!builds || !check_one_job(builds, *paths, error))
        return NULL;

    const BtBuild *build = builds->pdata[0];
    if (builds->len > 1)
        bt_note("%s has %u builds of %s; only the newest is packed", *paths, builds->len,
                build->name);
    g_autoptr(BtPack) pack = g_new0(BtPack, 1);
    pack->summary = bt_summary_new(store, build, error);
    return pack->summary && replay(&recording, build, pack, error) ? g_steal_pointer(&pack) : NULL;
}
