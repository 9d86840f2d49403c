#include "formats/import_sink.h"

#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"

typedef struct {
    const char *kind, *own_name;
    BtReceipt receipt;
    bool lost_records;
} Pending;

static const char *keep(BtImportSink *import, const char *text)
{
    return text ? g_string_chunk_insert_const(import->texts, text) : NULL;
}

/* Lent until the next call. */
static const void *mask(BtImportSink *import, BtRecordKind kind, const void *value)
{
    if (import->masked->len > 0)
        g_ptr_array_set_size(import->masked, 0);
    return bt_stream_mask(&bt_stream_layouts[kind], value, false, import->masked);
}

static void pass_record(BtSink *base, BtRecordKind kind, const void *value)
{
    BtImportSink *import = (BtImportSink *)base;
    union {
        BtTarget target;
        BtTest test;
        BtDiagnostic diagnostic;
    } placed;
    const char **subproject = kind == BT_RECORD_TARGET       ? &placed.target.subproject
                              : kind == BT_RECORD_TEST       ? &placed.test.subproject
                              : kind == BT_RECORD_DIAGNOSTIC ? &placed.diagnostic.subproject
                                                             : NULL;

    if (subproject) {
        value = memcpy(&placed, value, bt_stream_layouts[kind].size);
        *subproject = *subproject ? *subproject : import->options.fallback.subproject;
    }
    if (kind == BT_RECORD_FOLDERS)
        import->source_dir =
            bt_or(keep(import, ((const BtFoldersCall *)value)->source_dir), import->source_dir);
    bt_stream_layouts[kind].give(import->inner, mask(import, kind, value), NULL);
}

static void pass_evidence(BtSink *base, const BtEvidence *evidence)
{
    ((BtImportSink *)base)->inner->evidence(((BtImportSink *)base)->inner, evidence);
}

static bool pass_revision(BtSink *base, const char *project, const BtRevision *revision,
                          GError **error)
{
    BtImportSink *import = (BtImportSink *)base;
    BtRevisionCall given = {bt_or(import->options.project, project), *revision};
    const BtRevisionCall *call = mask(import, BT_RECORD_REVISION, &given);

    return import->inner->revision(import->inner, call->project, &call->revision, error);
}

static bool pass_decision(BtSink *sink, const BtDecision *decision, GError **error)
{
    BtImportSink *import = (BtImportSink *)sink;
    BtDecision given = *decision;

    given.project = bt_or(import->options.project, given.project);
    return import->inner->decision(import->inner, mask(import, BT_RECORD_DECISION, &given), error);
}

static bool identify_done(const BtImportSink *import, BtPart *part, GError **error)
{
    const BtImportOptions *options = &import->options;

    if (bt_nonempty(options->fallback.site) && bt_nonempty(options->fallback.name) &&
        bt_nonempty(options->fallback.stamp)) {
        part->build_id = BT_UNKNOWN;
        return true;
    }
    if (!(options->trust_build_id || import->role == BT_FORMAT_FORWARDED) ||
        !bt_known(part->build_id))
        part->build_id = import->open_build_id;
    return bt_known(part->build_id) ||
           bt_fail(error, BT_ERROR_INPUT,
                   "%s: it names no build to finish; give it together with the build's other parts",
                   import->input_name);
}

static void identify(BtImportSink *import, BtPart *part)
{
    const BtImportOptions *options = &import->options;

    part->project = bt_or(options->project, part->project);
    part->site = bt_or(options->site, bt_or(part->site, options->fallback.site));
    part->name = bt_or(options->name, bt_or(part->name, options->fallback.name));
    part->stamp = bt_or(part->stamp, options->fallback.stamp);
    if (bt_nonempty(part->stamp) || bt_known(part->build_id))
        return;
    /* Made of content, so that the same call again finds the same build. */
    g_autofree char *stamp = bt_digest_base64(part->digest);
    part->stamp = import->shared_stamp = bt_or(import->shared_stamp, keep(import, stamp));
}

/* A build's parts are laid end to end from the given start, and keep their lengths. */
static void move_start(BtImportSink *import, BtPart *part)
{
    g_autofree char *build =
        g_strjoin("\n", bt_or(part->site, ""), bt_or(part->name, ""), bt_or(part->stamp, ""), NULL);
    int64_t *next_ms = g_hash_table_lookup(import->part_times, build);
    bool has_length = bt_known(part->start_ms) && bt_known(part->end_ms);
    int64_t length_ms = has_length ? MAX(part->end_ms - part->start_ms, 0) : 0;

    if (!next_ms) {
        next_ms = g_new(int64_t, 1);
        *next_ms = import->options.start_ms;
        g_hash_table_insert(import->part_times, g_steal_pointer(&build), next_ms);
    }
    part->start_ms = part->merge == BT_MERGE_REPLACE ? import->options.start_ms : *next_ms;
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

/* With no branch, a build of the checkout's HEAD would count for the default branch. */
static void take_branch(const BtImportSink *import, BtPart *part)
{
    const char *sha = bt_or(import->options.commit, part->revision.sha);

    if (part->branch || !import->checkout.name || !bt_equal(sha, import->checkout.head))
        return;
    part->branch = import->checkout.name;
    part->default_branch = bt_or(part->default_branch, import->checkout.default_name);
}

/* An unattached part is a whole build: the same again if content and options are. Returns its
 * stamp. */
static char *identify_unattached(const BtImportSink *import, BtPart *part)
{
    BtImportOptions resolved = import->options;

    part->site = bt_or(part->site, resolved.defaults.site);
    part->name = bt_or(part->name, resolved.defaults.name);
    part->branch = bt_or(part->branch, resolved.defaults.branch);
    part->default_branch = bt_or(part->default_branch, resolved.defaults.default_branch);
    part->revision.sha = bt_or(part->revision.sha, resolved.defaults.commit);
    take_branch(import, part);
    resolved.branch = bt_or(resolved.branch, part->branch);
    resolved.commit = bt_or(resolved.commit, part->revision.sha);
    part->digest = digest_with(part->digest, &resolved);
    /* A stated start says that it is another build, whatever its steps' times are. */
    if (bt_known(resolved.start_ms))
        part->merge = BT_MERGE_ADD;
    return bt_digest_base64(part->digest);
}

static void override(BtImportSink *import, BtPart *part)
{
    const BtImportOptions *options = &import->options;

    part->group = bt_or(options->group, part->group);
    part->branch = bt_or(options->branch, part->branch);
    if (bt_nonempty(options->commit) &&
        !g_str_has_prefix(bt_or(part->revision.sha, ""), options->commit)) {
        part->revision = BT_REVISION_INIT; /* its parents and subject are another commit's */
        part->revision.sha = options->commit;
    }
    take_branch(import, part);
    if (bt_known(options->start_ms))
        move_start(import, part);
    /* A whole build that is imported again with other options is a correction, not a repeat. */
    if (part->merge == BT_MERGE_REPLACE && import->role != BT_FORMAT_FORWARDED)
        part->digest = digest_with(part->digest, options);
}

static bool take_part(BtSink *base, const BtPart *given, BtReceipt *receipt, GError **error)
{
    BtImportSink *import = (BtImportSink *)base;
    BtPart part = *given;
    const char *const subproject[] = {bt_nonempty(import->options.fallback.subproject), NULL};
    g_autofree char *stamp = !part.stamp && import->role == BT_FORMAT_UNATTACHED
                                 ? identify_unattached(import, &part)
                                 : NULL;

    part.stamp = bt_or(stamp, part.stamp);
    /* The checkout and the end are the whole build's. */
    if (subproject[0] && !(part.subprojects && part.subprojects[0]) && !part.finishes &&
        !bt_equal(part.kind, "update"))
        part.subprojects = subproject;
    if (bt_equal(part.kind, "done") && !part.stamp && !identify_done(import, &part, error))
        return false;
    if (import->role == BT_FORMAT_LISTS_JOBS && bt_nonempty(import->options.name) &&
        import->pending->len > 0 &&
        !bt_equal(g_array_index(import->pending, Pending, 0).own_name, given->name))
        return bt_fail(error, BT_ERROR_INPUT, "%s: it has several jobs, so a name cannot be given",
                       import->input_name);
    identify(import, &part);
    override(import, &part);
    if (!import->inner->part(import->inner, mask(import, BT_RECORD_PART, &part), receipt, error))
        return false;
    if (part.revision.sha)
        g_hash_table_add(import->commits, (char *)keep(import, part.revision.sha));
    g_array_append_vals(import->pending,
                        &(Pending){keep(import, part.kind), keep(import, given->name), *receipt,
                                   bt_equal(part.details, BT_LOST_RECORDS)},
                        1);
    return true;
}

static bool finish(BtSink *base, bool keeps, GError **error)
{
    BtImportSink *import = (BtImportSink *)base;
    bool ok = import->inner->finish(import->inner, keeps, error);

    if (!ok && import->inner->late_receipt && import->pending->len > 0)
        g_prefix_error(error, "%s: ", import->input_name);
    for (guint i = 0; ok && keeps && i < import->pending->len; i++) {
        Pending *part = &g_array_index(import->pending, Pending, i);

        if (import->inner->late_receipt)
            part->receipt = import->inner->late_receipt(import->inner, i);
        if (part->receipt.new_since_ms && import->role != BT_FORMAT_FORWARDED) {
            import->refused = part->receipt;
            continue;
        }
        if (part->lost_records && import->role != BT_FORMAT_FORWARDED)
            bt_warn("%s: the build is incomplete, so its totals are in no trend: the launcher "
                    "could not write the records of some commands; see that its log folder stays "
                    "in place, is writable and has room",
                    import->input_name);
        if (!bt_equal(part->kind, "timings"))
            import->open_build_id = part->receipt.build_id;
        if (import->options.stored)
            import->options.stored(import->options.context, import->input_name, part->kind,
                                   part->receipt);
    }
    g_array_set_size(import->pending, 0);
    return ok;
}

bool bt_import_check_repo(BtImportSink *import, GError **error)
{
    BtImportOptions *options = &import->options;

    if (!options->repo || import->repo_checked)
        return true;
    if (!bt_git_check(options->repo, error))
        return false;

    g_autofree char *sha = bt_git_resolve(options->repo, bt_or(options->commit, "HEAD"));
    if (bt_nonempty(options->commit))
        options->commit = bt_or(keep(import, sha), options->commit);
    else if (!options->commit && !options->defaults.commit)
        options->defaults.commit = keep(import, sha);
    if (!bt_nonempty(options->branch) && !bt_nonempty(options->defaults.branch))
        import->checkout =
            bt_git_other_branch(options->repo, options->defaults.default_branch, import->texts);
    import->repo_checked = true;
    return true;
}

bool bt_import_store_revisions(BtImportSink *import, GError **error)
{
    if (!import->options.repo)
        return true;
    bool ok = bt_git_give_revisions(import->options.repo, import->source_dir, import->commits,
                                    &import->taker.base, error);
    g_hash_table_remove_all(import->commits);
    return bt_sink_finish(&import->taker.base, ok, error);
}

void bt_import_sink_init(BtImportSink *import, BtSink *inner, const BtImportOptions *options)
{
    *import = (BtImportSink){
        .taker = {{.evidence = pass_evidence,
                   .part = take_part,
                   .revision = pass_revision,
                   .decision = pass_decision,
                   .finish = finish},
                  pass_record},
        .inner = inner,
        .options = options ? *options : (BtImportOptions){.start_ms = BT_UNKNOWN},
        .open_build_id = BT_UNKNOWN,
        .masked = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(256),
        .commits = g_hash_table_new(g_str_hash, g_str_equal),
        .pending = g_array_new(false, false, sizeof(Pending)),
        .part_times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    bt_record_sink_init(&import->taker);
}

void bt_import_sink_clear(BtImportSink *import)
{
    g_string_chunk_free(import->texts);
    g_hash_table_unref(import->commits);
    g_hash_table_unref(import->part_times);
    g_array_unref(import->pending);
    g_ptr_array_unref(import->masked);
}
