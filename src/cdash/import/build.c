#include "cdash/import/build.h"

#include "base/timestamp.h"
#include "cdash/builds.h"
#include "cdash/import/nodes.h"
#include "formats/ctest/reader.h"
#include "formats/json_write.h"

static const char *const stage_kinds[] = {"update", "configure", "build", "test"};

/* One stage of the build or of a child. */
typedef struct {
    const json_t *node;
    BtCdashStage stage;
    int64_t start_ms, end_ms;
} Share;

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

static bool has_object(const json_t *node, const char *name)
{
    return json_is_object(json_object_get(node, name));
}

static bool has_count(const json_t *node, const char *name)
{
    return bt_json_number(json_object_get(node, name)) >= 0;
}

static bool has_any(const json_t *node, const char *size)
{
    return bt_json_number(json_object_get(json_object_get(json_object_get(node, size), "pageInfo"),
                                          "total")) > 0;
}

static bool has_stage(const json_t *node, BtCdashStage stage)
{
    switch (stage) {
    case BT_CDASH_CONFIGURE:
        return has_object(node, "configure") || has_count(node, "configureErrorsCount");
    case BT_CDASH_BUILD:
        return has_count(node, "buildErrorsCount") || has_any(node, "targetsSize") ||
               has_any(node, "commandsSize") || has_any(node, "buildErrorsSize");
    default:
        return has_count(node, "passedTestsCount") || has_any(node, "testsSize");
    }
}

static bool has_child_with(const json_t *node, BtCdashStage stage)
{
    const json_t *children = json_object_get(node, "children");

    for (size_t i = 0; i < json_array_size(children); i++) {
        if (has_stage(json_array_get(children, i), stage))
            return true;
    }
    return false;
}

/* CDash has each stage's length but not its start. They are laid end to end from the build's start,
 * and the last is moved to its end. A parent takes no time for a stage that its children have. */
static void add_shares(GArray *shares, const json_t *node, GError **fault)
{
    static const char *const lengths[] = {NULL, "configureDuration", "buildDuration",
                                          "testDuration"};
    int64_t at_ms = bt_cdash_node_time(node, "startTime", fault);
    int64_t end_ms = MAX(bt_cdash_node_time(node, "endTime", fault), at_ms);
    BtCdashStage last = BT_CDASH_TEST;

    while (last > BT_CDASH_CONFIGURE && !has_stage(node, last))
        last--;
    for (BtCdashStage stage = BT_CDASH_CONFIGURE; stage <= last; stage++) {
        int64_t seconds = bt_cdash_node_count(node, lengths[stage], fault);
        Share share = {node, stage, BT_UNKNOWN, BT_UNKNOWN};

        if (!has_stage(node, stage))
            continue;
        if (bt_known(at_ms)) {
            int64_t length_ms = MIN(MAX(seconds, 0) * 1000, end_ms - at_ms);

            share.start_ms = stage == last ? end_ms - length_ms : at_ms;
            share.end_ms = at_ms = share.start_ms + length_ms;
        }
        if (!has_child_with(node, stage))
            g_array_append_val(shares, share);
        else if (stage != BT_CDASH_CONFIGURE) /* it may have steps of no subproject */
            g_array_append_vals(shares, &(Share){node, stage, BT_UNKNOWN, BT_UNKNOWN}, 1);
    }
}

static void list_shares(const Copy *copy, GArray *shares, GError **fault)
{
    const json_t *children = json_object_get(copy->top, "children");

    if (has_object(copy->top, "updateStep"))
        g_array_append_vals(
            shares, &(Share){copy->top, BT_CDASH_UPDATE, copy->start_ms, copy->start_ms}, 1);
    for (size_t i = 0; i < json_array_size(children); i++)
        add_shares(shares, json_array_get(children, i), fault);
    add_shares(shares, copy->top, fault);
    /* One with nothing but notes, say, is a build all the same. */
    if (shares->len == 0)
        g_array_append_vals(shares,
                            &(Share){copy->top, BT_CDASH_UPDATE, copy->start_ms, copy->end_ms}, 1);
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

/* The part's texts are lent by its share's node, or by `details` and `texts`. */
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
    if (!bt_cdash_source_each(copy->source, &(BtCdashPath){&step, "updateFiles"}, add_file, files,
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
        bt_cdash_source_get(copy->source, &(BtCdashPath){&draft->path, "configure"}, "log", error);
    part->log = g_string_chunk_insert(draft->texts, bt_or(bt_json_text(logged, "log"), ""));
    return logged != NULL;
}

static bool fetch_steps(const Copy *copy, Draft *draft, const char *field, BtCdashVisit give,
                        GError **error)
{
    return bt_cdash_source_each(copy->source, &(BtCdashPath){&draft->path, field}, give,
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

static bool fetch(const Copy *copy, const Share *share, Draft *draft, GError **error)
{
    switch (share->stage) {
    case BT_CDASH_UPDATE:
        return fetch_update(copy, share->node, draft, error);
    case BT_CDASH_CONFIGURE:
        return fetch_configure(copy, share->node, draft, error);
    case BT_CDASH_BUILD:
        return fetch_build(copy, share->node, draft, error);
    default:
        return fetch_steps(copy, draft, "tests", bt_cdash_give_test, error);
    }
}

static bool give_share(const Copy *copy, const Share *share, BtMerge merge, GError **error)
{
    const char *id = bt_or(bt_json_text(share->node, "id"), "");
    const char *const subprojects[] = {
        bt_json_nonempty(json_object_get(share->node, "subProject"), "name"), NULL};
    g_autofree char *argument = bt_cdash_argument("id", id);
    g_autofree char *identity = g_strdup_printf("%s %d %s", copy->version, share->stage, id);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autoptr(json_t) details =
        json_pack("{s:s, s:I, s:I}", "copy", copy->version, "run_start_ms",
                  (json_int_t)copy->start_ms, "run_end_ms", (json_int_t)copy->end_ms);
    g_autoptr(GString) details_text = g_string_new(NULL);
    Draft draft = {copy->common,
                   details,
                   texts,
                   {NULL, "build", argument},
                   {copy->sink, subprojects[0], copy->start_ms}};
    BtPart *part = &draft.part;

    part->kind = stage_kinds[share->stage];
    part->merge = merge;
    part->digest = bt_digest(identity, strlen(identity));
    part->subprojects = subprojects;
    part->start_ms = share->start_ms;
    /* CDash ends a build at its start if it was told no times. */
    part->end_ms = copy->end_ms > copy->start_ms ? share->end_ms : BT_UNKNOWN;
    if (merge != BT_MERGE_PROBE && !fetch(copy, share, &draft, error))
        return false;
    bt_json_append_in_order(details_text, details);
    part->details = details_text->str;
    return copy->sink->part(copy->sink, part, &(BtReceipt){0}, error);
}

static bool give_shares(const Copy *copy, const GArray *shares, BtMerge merge, GError **error)
{
    bool ok = true;

    for (guint i = 0; ok && i < shares->len; i++)
        ok = give_share(copy, &g_array_index(shares, Share, i), merge, error);
    return bt_sink_finish(copy->sink, ok, error);
}

bool bt_cdash_import_build(BtCdashSource *source, const char *project, const json_t *node,
                           BtSink *sink, bool *stored, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autofree char *summary = bt_json_dump(node);
    g_autofree char *version = g_compute_checksum_for_string(G_CHECKSUM_MD5, summary, -1);
    g_autoptr(json_t) host = json_object();
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(Share));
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
    list_shares(&copy, shares, &fault);
    if (!fault && (!copy.common.stamp || !bt_known(copy.start_ms)))
        bt_fail(&fault, BT_ERROR_INPUT, "it has no stamp or no start time");

    if (!bt_check(fault, error) || !give_shares(&copy, shares, BT_MERGE_PROBE, error))
        return false;
    for (guint i = shares->len; i-- > 0;) {
        if (sink->late_receipt(sink, i).duplicate)
            g_array_remove_index(shares, i);
    }
    *stored = shares->len > 0;
    return !*stored || give_shares(&copy, shares, BT_MERGE_APPEND, error);
}
