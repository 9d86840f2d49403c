#include "formats/import_sink.h"

#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"

typedef struct {
    char *kind;
    BtReceipt receipt;
} Pending;

static void clear_pending(void *pending)
{
    g_free(((Pending *)pending)->kind);
}

static BtSink *inner(BtSink *sink)
{
    return ((BtImportSink *)sink)->inner;
}

static const char *subproject_or_fallback(BtSink *sink, const char *stated)
{
    return stated ? stated : ((BtImportSink *)sink)->options.fallback.subproject;
}

static void pass_folders(BtSink *sink, const char *source_dir, const char *binary_dir)
{
    BtImportSink *self = (BtImportSink *)sink;

    if (source_dir) {
        g_free(self->source_dir);
        self->source_dir = g_strdup(source_dir);
    }
    inner(sink)->folders(inner(sink), source_dir, binary_dir);
}

static void pass_section(BtSink *sink, const BtSection *section)
{
    inner(sink)->section(inner(sink), section);
}

static void pass_target(BtSink *sink, const BtTarget *target)
{
    BtTarget placed = *target;

    placed.subproject = subproject_or_fallback(sink, target->subproject);
    inner(sink)->target(inner(sink), &placed);
}

static void pass_command(BtSink *sink, const BtCommand *command)
{
    inner(sink)->command(inner(sink), command);
}

static void pass_test(BtSink *sink, const BtTest *test)
{
    BtTest placed = *test;

    placed.subproject = subproject_or_fallback(sink, test->subproject);
    inner(sink)->test(inner(sink), &placed);
}

static void pass_header(BtSink *sink, const BtHeader *header)
{
    inner(sink)->header(inner(sink), header);
}

static void pass_diagnostic(BtSink *sink, const BtDiagnostic *diagnostic)
{
    BtDiagnostic placed = *diagnostic;

    placed.subproject = subproject_or_fallback(sink, diagnostic->subproject);
    inner(sink)->diagnostic(inner(sink), &placed);
}

static void pass_file(BtSink *sink, const BtFile *file)
{
    inner(sink)->file(inner(sink), file);
}

static void pass_evidence(BtSink *sink, const BtEvidence *evidence)
{
    inner(sink)->evidence(inner(sink), evidence);
}

static bool pass_revision(BtSink *sink, const char *project, const BtRevision *revision,
                          GError **error)
{
    project = bt_or(((BtImportSink *)sink)->options.project, project);
    return inner(sink)->revision(inner(sink), project, revision, error);
}

static bool identify_done(const BtImportSink *sink, BtPart *part, GError **error)
{
    const BtImportOptions *options = &sink->options;

    if (bt_nonempty(options->fallback.site) && bt_nonempty(options->fallback.name) &&
        bt_nonempty(options->fallback.stamp)) {
        part->build_id = BT_UNKNOWN;
        return true;
    }
    if (!(options->trust_build_id || sink->role == BT_FORMAT_RELAYS) || !bt_known(part->build_id))
        part->build_id = sink->open_build_id;
    return bt_known(part->build_id) ||
           bt_fail(error, BT_ERROR_INPUT,
                   "%s: it names no build to finish; give it together with the build's other parts",
                   sink->input_name);
}

static void identify(BtImportSink *sink, BtPart *part)
{
    const BtImportOptions *options = &sink->options;

    part->project = bt_or(options->project, part->project);
    part->site = bt_or(options->site, bt_or(part->site, options->fallback.site));
    part->name = bt_or(options->name, bt_or(part->name, options->fallback.name));
    part->stamp = bt_or(part->stamp, options->fallback.stamp);
    if (bt_nonempty(part->stamp) || bt_known(part->build_id))
        return;
    /* Made of content, so that the same call again finds the same build. */
    if (!sink->shared_stamp)
        sink->shared_stamp = bt_digest_base64(part->digest);
    part->stamp = sink->shared_stamp;
}

/* A build's parts are laid end to end from the given start, and keep their lengths. */
static void move_start(BtImportSink *sink, BtPart *part)
{
    g_autofree char *build =
        g_strjoin("\n", bt_or(part->site, ""), bt_or(part->name, ""), bt_or(part->stamp, ""), NULL);
    int64_t *next_ms = g_hash_table_lookup(sink->part_times, build);
    bool has_length = bt_known(part->start_ms) && bt_known(part->end_ms);
    int64_t length_ms = has_length ? MAX(part->end_ms - part->start_ms, 0) : 0;

    if (!next_ms) {
        next_ms = g_new(int64_t, 1);
        *next_ms = sink->options.start_ms;
        g_hash_table_insert(sink->part_times, g_steal_pointer(&build), next_ms);
    }
    part->start_ms = part->merge == BT_MERGE_REPLACE ? sink->options.start_ms : *next_ms;
    *next_ms = MIN(part->start_ms + length_ms, BT_MAX_TIME_MS);
    part->end_ms = has_length ? *next_ms : BT_UNKNOWN;
    part->revision.first_seen_ms = BT_UNKNOWN;
}

/* Makes a digest of content one of the group, commit, branch and start too. */
static BtDigest digest_with(BtDigest digest, const BtImportOptions *options)
{
    g_autoptr(GString) text = g_string_new_len((const char *)digest.bytes, sizeof digest.bytes);

    g_string_append_printf(text, "%s\n%s\n%s\n%" G_GINT64_FORMAT, bt_or(options->group, ""),
                           bt_or(options->branch, ""), bt_or(options->commit, ""),
                           options->start_ms);
    return bt_digest(text->str, text->len);
}

/* A loose part is a whole build: the same again if content and options are. Returns its stamp. */
static char *identify_loose(const BtImportSink *sink, BtPart *part)
{
    BtImportOptions settled = sink->options;

    part->site = bt_or(part->site, settled.defaults.site);
    part->name = bt_or(part->name, settled.defaults.name);
    part->branch = bt_or(part->branch, settled.defaults.branch);
    part->default_branch = bt_or(part->default_branch, settled.defaults.default_branch);
    part->revision.sha = bt_or(part->revision.sha, settled.defaults.commit);
    settled.branch = bt_or(settled.branch, part->branch);
    settled.commit = bt_or(settled.commit, part->revision.sha);
    part->digest = digest_with(part->digest, &settled);
    /* A stated start says that it is another build, whatever its steps' times are. */
    if (bt_known(settled.start_ms))
        part->merge = BT_MERGE_ADD;
    return bt_digest_base64(part->digest);
}

static void override(BtImportSink *sink, BtPart *part)
{
    const BtImportOptions *options = &sink->options;

    part->group = bt_or(options->group, part->group);
    part->branch = bt_or(options->branch, part->branch);
    if (bt_nonempty(options->commit) &&
        !g_str_has_prefix(bt_or(part->revision.sha, ""), options->commit)) {
        part->revision = BT_REVISION_INIT; /* its parents and subject are another commit's */
        part->revision.sha = options->commit;
    }
    if (bt_known(options->start_ms))
        move_start(sink, part);
    /* A whole build that is imported again with other options is a correction, not a repeat. */
    if (part->merge == BT_MERGE_REPLACE && sink->role != BT_FORMAT_RELAYS)
        part->digest = digest_with(part->digest, options);
}

static bool take_part(BtSink *base, const BtPart *given, BtReceipt *receipt, GError **error)
{
    BtImportSink *sink = (BtImportSink *)base;
    BtPart part = *given;
    const char *const subproject[] = {bt_nonempty(sink->options.fallback.subproject), NULL};
    g_autofree char *stamp =
        !part.stamp && sink->role == BT_FORMAT_LOOSE ? identify_loose(sink, &part) : NULL;

    part.stamp = bt_or(stamp, part.stamp);
    /* The checkout and the end are the whole build's. */
    if (subproject[0] && !(part.subprojects && part.subprojects[0]) && !part.finishes &&
        !bt_equal(part.kind, "update"))
        part.subprojects = subproject;
    if (bt_equal(part.kind, "done") && !part.stamp && !identify_done(sink, &part, error))
        return false;
    identify(sink, &part);
    override(sink, &part);
    if (!sink->inner->part(sink->inner, &part, receipt, error))
        return false;
    if (part.revision.sha)
        g_hash_table_add(sink->commits, g_strdup(part.revision.sha));
    Pending pending = {g_strdup(part.kind), *receipt};
    g_array_append_val(sink->pending, pending);
    return true;
}

static bool finish(BtSink *base, bool keep, GError **error)
{
    BtImportSink *sink = (BtImportSink *)base;
    bool ok = sink->inner->finish(sink->inner, keep, error);

    if (!ok && sink->inner->late_receipt && sink->pending->len > 0)
        g_prefix_error(error, "%s: ", sink->input_name);
    for (guint i = 0; ok && keep && i < sink->pending->len; i++) {
        Pending *part = &g_array_index(sink->pending, Pending, i);

        if (sink->inner->late_receipt)
            part->receipt = sink->inner->late_receipt(sink->inner, i);
        if (part->receipt.new_since_ms && sink->role != BT_FORMAT_RELAYS) {
            sink->refused = part->receipt;
            continue;
        }
        if (!bt_equal(part->kind, "timings"))
            sink->open_build_id = part->receipt.build_id;
        if (sink->options.stored)
            sink->options.stored(sink->options.context, sink->input_name, part->kind,
                                 part->receipt);
    }
    g_array_set_size(sink->pending, 0);
    return ok;
}

static void free_sink(BtSink *base)
{
    BtImportSink *sink = (BtImportSink *)base;

    g_hash_table_unref(sink->commits);
    g_hash_table_unref(sink->part_times);
    g_array_unref(sink->pending);
    g_free(sink->shared_stamp);
    g_free(sink->source_dir);
    g_free(sink);
}

BtImportSink *bt_import_sink_new(BtSink *inner_sink, const BtImportOptions *options)
{
    BtImportSink *sink = g_new(BtImportSink, 1);

    *sink = (BtImportSink){
        .base = {.folders = pass_folders,
                 .section = pass_section,
                 .target = pass_target,
                 .command = pass_command,
                 .test = pass_test,
                 .header = pass_header,
                 .diagnostic = pass_diagnostic,
                 .file = pass_file,
                 .evidence = pass_evidence,
                 .part = take_part,
                 .revision = pass_revision,
                 .finish = finish,
                 .free = free_sink},
        .inner = inner_sink,
        .options = options ? *options : (BtImportOptions){.start_ms = BT_UNKNOWN},
        .open_build_id = BT_UNKNOWN,
        .commits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .pending = g_array_new(false, false, sizeof(Pending)),
        .part_times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_array_set_clear_func(sink->pending, clear_pending);
    return sink;
}
