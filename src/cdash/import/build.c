#include "cdash/import/build.h"

#include "base/timestamp.h"
#include "cdash/import/nodes.h"
#include "cdash/import/stage_runs.h"
#include "formats/ctest/reader.h"
#include "formats/json_write.h"

static const char *const stage_kinds[] = {"update", "configure", "build", "test"};

typedef struct {
    BtCdashSource *source;
    BtSink *sink;
    const json_t *top;
    BtPart common;
    const char *version; /* a digest of the build's summary, which changes as the build grows */
    int64_t start_ms, end_ms;
} Copy;

typedef struct {
    const char *theirs, *ours; /* a row with neither ends the table */
} Name;

static const Name host_names[] = {
    {"generator", "Generator"},
    {"compilerName", "CompilerName"},
    {"compilerVersion", "CompilerVersion"},
    {"operatingSystemName", "OSName"},
    {"operatingSystemRelease", "OSRelease"},
    {"operatingSystemVersion", "OSVersion"},
    {"operatingSystemPlatform", "OSPlatform"},
    {NULL},
};
static const Name update_names[] = {
    {"type", "type"},
    {"status", "status"},
    {"revision", "revision"},
    {"priorRevision", "prior_revision"},
    {NULL},
};
static const Name file_names[] = {
    {"fileName", "full_name"},
    {"authorName", "author"},
    {"authorEmail", "email"},
    {"committerName", "committer"},
    {"committerEmail", "committer_email"},
    {"checkinDate", "checkin_date"},
    {"log", "log"},
    {"revision", "revision"},
    {"priorRevision", "prior_revision"},
    {NULL},
};

static void copy_texts(json_t *to, const json_t *from, const Name *names)
{
    for (const Name *name = names; name->theirs; name++)
        bt_json_set_text(to, name->ours, bt_json_text(from, name->theirs));
}

static bool add_file(void *files, json_t *node, int64_t total G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED)
{
    json_t *file = json_object();
    g_autofree char *status = g_ascii_strdown(bt_or(bt_json_text(node, "status"), ""), -1);

    bt_json_set_text(file, "status", status);
    copy_texts(file, node, file_names);
    json_array_append_new(files, file);
    return true;
}

/* The part's texts are lent by its stage run's node, or by `details` and `texts`. */
typedef struct {
    BtPart part;
    json_t *details;
    GStringChunk *texts;
    BtCdashPath path;
    BtCdashOwner owner;
} Draft;

static bool fetch_update(const Copy *copy, const json_t *node, Draft *draft, GError **error)
{
    const json_t *update = json_object_get(node, "updateStep");
    const BtCdashPath step = {&draft->path, "updateStep"};
    BtRevision *revision = &draft->part.revision;
    json_t *files = json_array();

    json_object_set_new(draft->details, "files", files);
    if (!json_is_object(update))
        return true;
    copy_texts(draft->details, update, update_names);
    draft->part.line = bt_json_nonempty(update, "command");
    if (!bt_cdash_query_each(copy->source, &(BtCdashPath){&step, "updateFiles"}, add_file, files,
                             error))
        return false;
    bt_ctest_read_revision(draft->details, draft->texts, revision);
    return true;
}

static bool fetch_configure(const Copy *copy, const json_t *node, Draft *draft, GError **error)
{
    const json_t *configure = json_object_get(node, "configure");
    BtPart *part = &draft->part;

    part->line = bt_json_nonempty(configure, "command");
    part->exit_code = bt_cdash_node_status(configure, "returnValue");
    part->failed = (bt_known(part->exit_code) && part->exit_code != 0) ||
                   bt_cdash_node_status(node, "configureErrorsCount") > 0;
    json_object_set_new(draft->details, "warnings",
                        json_integer(MAX(bt_cdash_node_status(node, "configureWarningsCount"), 0)));
    if (!json_is_object(configure))
        return true;

    g_autoptr(json_t) logged =
        bt_cdash_query_get(copy->source, &(BtCdashPath){&draft->path, "configure"}, "log", error);
    part->log = g_string_chunk_insert(draft->texts, bt_or(bt_json_text(logged, "log"), ""));
    return logged != NULL;
}

static bool fetch_steps(const Copy *copy, Draft *draft, const char *field, BtCdashVisit give,
                        GError **error)
{
    return bt_cdash_query_each(copy->source, &(BtCdashPath){&draft->path, field}, give,
                               &draft->owner, error);
}

static bool fetch_build(const Copy *copy, const json_t *node, Draft *draft, GError **error)
{
    const char *source_dir = bt_or(bt_json_text(node, "sourceDirectory"),
                                   bt_json_nonempty(copy->top, "sourceDirectory"));
    const char *binary_dir = bt_or(bt_json_text(node, "binaryDirectory"),
                                   bt_json_nonempty(copy->top, "binaryDirectory"));

    if (source_dir || binary_dir)
        copy->sink->folders(copy->sink, source_dir, binary_dir);
    bool ok = fetch_steps(copy, draft, "targets", bt_cdash_give_target, error) &&
              fetch_steps(copy, draft, "commands", bt_cdash_give_command, error) &&
              fetch_steps(copy, draft, "buildErrors", bt_cdash_give_diagnostic, error);
    draft->part.line = bt_json_nonempty(node, "command");
    draft->part.failed = draft->owner.failed || bt_cdash_node_status(node, "buildErrorsCount") > 0;
    return ok;
}

static bool fetch(const Copy *copy, const BtCdashStageRun *run, Draft *draft, GError **error)
{
    switch (run->stage) {
    case BT_CDASH_UPDATE:
        return fetch_update(copy, run->node, draft, error);
    case BT_CDASH_CONFIGURE:
        return fetch_configure(copy, run->node, draft, error);
    case BT_CDASH_BUILD:
        return fetch_build(copy, run->node, draft, error);
    default:
        return fetch_steps(copy, draft, "tests", bt_cdash_give_test, error);
    }
}

static bool give_stage_run(const Copy *copy, const BtCdashStageRun *run, BtMerge merge,
                           GError **error)
{
    const char *id = bt_or(bt_json_text(run->node, "id"), "");
    const char *const subprojects[] = {
        bt_json_nonempty(json_object_get(run->node, "subProject"), "name"), NULL};
    g_autofree char *argument = bt_cdash_argument("id", id);
    g_autofree char *identity = g_strdup_printf("%s %d %s", copy->version, run->stage, id);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autoptr(json_t) details = json_pack(
        "{s:s, s:s?, s:I, s:I}", "copy", copy->version, "source_id", bt_json_text(copy->top, "id"),
        "run_start_ms", (json_int_t)copy->start_ms, "run_end_ms", (json_int_t)copy->end_ms);
    g_autoptr(GString) details_text = g_string_new(NULL);
    Draft draft = {copy->common,
                   details,
                   texts,
                   {NULL, "build", argument},
                   {copy->sink, subprojects[0], copy->start_ms}};
    BtPart *part = &draft.part;

    part->kind = stage_kinds[run->stage];
    part->merge = merge;
    part->digest = bt_digest(identity, strlen(identity));
    part->subprojects = subprojects;
    part->start_ms = run->start_ms;
    /* CDash ends a build at its start if no times were submitted. */
    part->end_ms = copy->end_ms > copy->start_ms ? run->end_ms : BT_UNKNOWN;
    if (merge != BT_MERGE_PROBE && !fetch(copy, run, &draft, error))
        return false;
    bt_json_append_in_order(details_text, details);
    part->details = details_text->str;
    return copy->sink->part(copy->sink, part, &(BtReceipt){0}, error);
}

static bool give_stage_runs(const Copy *copy, const GArray *runs, BtMerge merge, GError **error)
{
    bool ok = true;

    for (guint i = 0; ok && i < runs->len; i++)
        ok = give_stage_run(copy, &g_array_index(runs, BtCdashStageRun, i), merge, error);
    return bt_sink_finish(copy->sink, ok, error);
}

bool bt_cdash_import_build(BtCdashSource *source, const char *project, const json_t *node,
                           BtSink *sink, bool *stored, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autofree char *summary = bt_json_dump(node);
    g_autofree char *version = g_compute_checksum_for_string(G_CHECKSUM_MD5, summary, -1);
    g_autoptr(json_t) host = json_object();
    Copy copy = {source, sink, node, BT_PART_INIT, version};

    copy.start_ms = bt_cdash_node_time(node, "startTime", &fault);
    copy.end_ms = MAX(bt_cdash_node_time(node, "endTime", &fault), copy.start_ms);
    copy.common.project = project;
    copy.common.site = bt_json_nonempty(json_object_get(node, "site"), "name");
    copy.common.name = bt_json_nonempty(node, "name");
    copy.common.stamp = bt_json_nonempty(node, "stamp");
    bt_ctest_read_stamp(&copy.common);
    copy.common.group = bt_or(bt_json_text(node, "buildType"), copy.common.group);
    copy_texts(host, node, host_names);
    g_autofree char *host_text = json_object_size(host) ? bt_json_dump(host) : NULL;
    copy.common.host = host_text;
    g_autoptr(GArray) runs = bt_cdash_stage_runs(node, copy.start_ms, copy.end_ms, &fault);
    if (!fault && (!copy.common.stamp || !bt_known(copy.start_ms)))
        bt_fail(&fault, BT_ERROR_INPUT, "it has no stamp or no start time");

    if (!bt_check(fault, error) || !give_stage_runs(&copy, runs, BT_MERGE_PROBE, error))
        return false;
    for (guint i = runs->len; i-- > 0;) {
        if (sink->late_receipt(sink, i).duplicate)
            g_array_remove_index(runs, i);
    }
    *stored = runs->len > 0;
    return !*stored || give_stage_runs(&copy, runs, BT_MERGE_APPEND, error);
}
