#include "formats/timings.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/decision.h"
#include "formats/json_write.h"
#include "formats/section_tree.h"

#include <string.h>

const char *const bt_timings_fields[] = {"schema",
                                         "ts",
                                         "machine",
                                         "job",
                                         "sha",
                                         "parent_sha",
                                         "commit_ts",
                                         "subject",
                                         "branch",
                                         "default_branch",
                                         "repository_url",
                                         "pipeline_id",
                                         "job_id",
                                         "url",
                                         "runner",
                                         "spec",
                                         "exit_code",
                                         "total_seconds",
                                         "queue_seconds",
                                         "incomplete",
                                         "first_ts",
                                         "source",
                                         "collected",
                                         "backfilled",
                                         "sections",
                                         "decision",
                                         "descendant_sha",
                                         "new_machine",
                                         "new_job",
                                         "note",
                                         "undo",
                                         "webhook",
                                         "other_runs",
                                         "top_pipeline_id",
                                         NULL};
const char *const bt_section_fields[] = {"name",  "depth", "parent",     "seconds",
                                         "start", "title", "incomplete", NULL};

/* Takes fields from one object at a time. After a bad one it goes on, and keeps the first error. */
typedef struct {
    const json_t *object;
    GStringChunk *strings;
    GString *taken; /* every value so far: the digest must not depend on spelling or key order */
    GError *error;
} Fields;

static const json_t *get(Fields *fields, const char *name)
{
    const json_t *value = bt_json_given(fields->object, name);

    g_string_append(fields->taken, value ? name : "");
    return value;
}

static double note_number(Fields *fields, double number)
{
    bt_append_double(fields->taken, number);
    return number;
}

static void refuse(Fields *fields, const char *name, const char *wanted)
{
    if (fields->error)
        return;
    const json_t *value = json_object_get(fields->object, name);
    g_autofree char *text = value ? bt_json_dump(value) : NULL;
    g_autofree char *shown = bt_text_shorten(bt_or(text, "missing"), 60);
    bt_fail(&fields->error, BT_ERROR_INPUT, "'%s' is %s, but must be %s", name, shown, wanted);
}

static char *get_text(Fields *fields, const char *name)
{
    const json_t *value = get(fields, name);
    g_autofree char *digits = json_is_integer(value) ? bt_json_dump(value) : NULL;
    const char *text = bt_or(digits, json_string_value(value));

    if (value && !text)
        refuse(fields, name, "text");
    if (!text)
        return NULL;
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (*end) /* a JSON writer for each plain text costs too much */
        bt_json_append_value(fields->taken, bt_text(text));
    else
        g_string_append_c(g_string_append(g_string_append_c(fields->taken, '"'), text), '"');
    return g_string_chunk_insert(fields->strings, text);
}

/* Hashes are the same in either case; other revisions' names may not be. */
static const char *get_hashes(Fields *fields, const char *name)
{
    char *text = get_text(fields, name);

    if (!text)
        return NULL;
    g_strstrip(text);
    if (text[strspn(text, "0123456789abcdefABCDEF ")] == '\0') {
        for (char *at = text; *at; at++)
            *at = g_ascii_tolower(*at);
    }
    return bt_nonempty(text);
}

static double get_number(Fields *fields, const char *name, double least, double most,
                         const char *wanted)
{
    const json_t *value = get(fields, name);
    double number = bt_json_number(value);

    if (number >= least && number <= most)
        return note_number(fields, number);
    if (value)
        refuse(fields, name, wanted);
    return NAN;
}

static int64_t get_integer(Fields *fields, const char *name, int64_t least, const char *wanted)
{
    double number = get_number(fields, name, (double)least, G_MAXUINT32, wanted);

    if (isnan(number))
        return BT_UNKNOWN;
    if (number != floor(number))
        refuse(fields, name, wanted);
    return (int64_t)number;
}

static double get_seconds(Fields *fields, const char *name)
{
    return get_number(fields, name, 0, BT_MAX_TIME_MS / 1000.0, "seconds, such as 12.5");
}

static const char time_wanted[] = "seconds since 1970 or an ISO 8601 time";

static int64_t get_time(Fields *fields, const char *name)
{
    const char *text = bt_json_text(fields->object, name);
    BtTimeSpan span;
    bool is_spelled = text && bt_time_parse_event(text, &span, NULL) && get(fields, name);
    double seconds = is_spelled ? note_number(fields, bt_ms_to_seconds(span.start_ms))
                                : get_number(fields, name, 0, BT_MAX_TIME_MS / 1000.0, time_wanted);

    return bt_seconds_to_ms(seconds);
}

static bool get_flag(Fields *fields, const char *name)
{
    const json_t *value = get(fields, name);

    if (value && !json_is_boolean(value))
        refuse(fields, name, "true or false");
    g_string_append_c(fields->taken, json_is_true(value) ? '+' : '-');
    return json_is_true(value);
}

/* What `collect` notes says nothing of the build, so it stays out of the digest. */
static const char *get_mark(Fields *fields, const char *name)
{
    const char *text = bt_json_text(fields->object, name);

    return text ? g_string_chunk_insert(fields->strings, text) : NULL;
}

static void read_marks(Fields *fields, BtTimings *timings)
{
    const char *source = bt_json_text(fields->object, "source");

    timings->source = bt_equal(source, "log") || bt_equal(source, "steps") ? BT_RECORD_OF_FORGE
                      : bt_equal(source, BT_PACK_SOURCE)                   ? BT_RECORD_OF_PACK
                                                                           : BT_RECORD_OF_JOB;
    timings->collected = get_mark(fields, "collected");
    timings->backfilled = get_mark(fields, "backfilled");
    timings->leg_of = get_mark(fields, "leg_of");
    timings->recorder = get_mark(fields, "recorder");
}

static void read_run(Fields *fields, BtPart *part)
{
    part->start_ms = get_time(fields, "ts");
    if (!bt_known(part->start_ms))
        refuse(fields, "ts", time_wanted);
    part->seconds = get_seconds(fields, "total_seconds");
    part->end_ms = bt_time_after(part->start_ms, part->seconds);
    part->queue_seconds = get_seconds(fields, "queue_seconds");
    part->exit_code = get_integer(fields, "exit_code", G_MININT32, "a whole number or null");
    part->failed = json_object_get(fields->object, "exit_code") && part->exit_code != 0;
    g_string_append_c(fields->taken, part->failed ? '-' : '+');
    part->finishes = !get_flag(fields, "incomplete");
}

/* Lists them in `details`, and gives the earliest start. */
static int64_t read_other_runs(Fields *fields, BtJsonWriter *details)
{
    const json_t *record = fields->object, *list = get(fields, "other_runs");
    int64_t first_ms = INT64_MAX;

    if (list && !json_is_array(list))
        refuse(fields, "other_runs", "a list");
    if (fields->error || json_array_size(list) == 0)
        return first_ms;
    BtJsonWriter *runs = bt_json_begin_array(bt_json_next(details, "other_runs"));
    for (size_t i = 0; !fields->error && i < json_array_size(list); i++) {
        BtJsonWriter *run = bt_json_begin_object(bt_json_next(runs, NULL));
        BtPart part = BT_PART_INIT;

        fields->object = json_array_get(list, i);
        read_run(fields, &part);
        const char *top = get_text(fields, "top_pipeline_id");
        bt_json_put(run, "pipeline_id", bt_text(bt_or(top, get_text(fields, "pipeline_id"))));
        bt_json_put(run, "branch", bt_text(get_text(fields, "branch")));
        bt_json_put(run, "start_ms", bt_int(part.start_ms));
        bt_json_put(run, "seconds", bt_real(part.seconds));
        bt_json_put(run, "queue_seconds", bt_real(part.queue_seconds));
        bt_json_put_bool(run, "failed", part.failed);
        bt_json_put_bool(run, "finished", part.finishes);
        bt_json_end(run);
        first_ms = MIN(first_ms, part.start_ms);
        if (fields->error)
            g_prefix_error(&fields->error, "other run %zu: ", i + 1);
    }
    bt_json_end(runs);
    fields->object = record;
    return first_ms;
}

/* Fields that a build has no column for. views/job_runs.c reads it. */
static void read_details(Fields *fields, BtTimings *timings)
{
    BtPart *part = &timings->part;
    g_autoptr(GString) text = g_string_new(NULL);
    BtJsonWriter *details = bt_json_begin_object(text);
    const char *top =
        bt_or(get_text(fields, "top_pipeline_id"), bt_or(timings->collected, timings->backfilled));

    if (timings->job_id)
        bt_json_put(details, "job_id", bt_text(timings->job_id));
    if (top && !bt_equal(top, part->pipeline_id))
        bt_json_put(details, "top_pipeline_id", bt_text(top));
    int64_t other_ms = read_other_runs(fields, details), kept_ms = MIN(other_ms, part->start_ms);
    bool has_lost =
        bt_known(part->revision.first_seen_ms) && part->revision.first_seen_ms < kept_ms;
    if (has_lost) {
        bt_json_put(details, "lost_from_ms", bt_int(part->revision.first_seen_ms));
        bt_json_put(details, "lost_until_ms", bt_int(kept_ms));
    }
    timings->has_other_runs = has_lost || other_ms != INT64_MAX;
    if (!bt_equal(bt_json_end(details)->str, "{}"))
        part->details = g_string_chunk_insert(fields->strings, text->str);
}

static void read_part(Fields *fields, BtTimings *timings)
{
    BtPart *part = &timings->part;

    read_run(fields, part);
    part->site = get_text(fields, "machine");
    part->name = get_text(fields, "job");
    part->spec = get_text(fields, "spec");
    part->pipeline_id = get_text(fields, "pipeline_id");
    part->url = get_text(fields, "url");
    part->runner = get_text(fields, "runner");
    part->branch = get_text(fields, "branch");
    part->default_branch = get_text(fields, "default_branch");
    part->repository_url = get_text(fields, "repository_url");

    part->revision.sha = get_hashes(fields, "sha");
    part->revision.parents = get_hashes(fields, "parent_sha");
    part->revision.subject = get_text(fields, "subject");
    part->revision.time_ms = get_time(fields, "commit_ts");
    part->revision.first_seen_ms = get_time(fields, "first_ts");

    timings->job_id = get_text(fields, "job_id");
    g_autofree char *stamp =
        g_strdup_printf("%" G_GINT64_FORMAT "-%s-%s", part->start_ms, bt_or(part->revision.sha, ""),
                        bt_or(part->pipeline_id, ""));
    part->stamp = g_string_chunk_insert(fields->strings, stamp);
    /* A history must not take in what its store will refuse. */
    if (!fields->error && MAX(MAX(strlen(bt_or(part->site, "")), strlen(bt_or(part->name, ""))),
                              strlen(stamp)) > BT_MAX_NAME_BYTES)
        bt_fail(&fields->error, BT_ERROR_LIMIT,
                "its machine, job, or sha with pipeline_id is longer than %d bytes",
                BT_MAX_NAME_BYTES);
}

static BtSection read_section(Fields *fields, int64_t build_start_ms, const char **parent)
{
    const char *title_field =
        json_object_get(fields->object, "title") && !json_object_get(fields->object, "name")
            ? "title"
            : "name";
    BtSection section = BT_SECTION_INIT;

    if (!json_object_get(fields->object, title_field))
        refuse(fields, title_field, "the section's title");
    section.title = bt_or(get_text(fields, title_field), "(untitled)");
    *parent = get_text(fields, "parent");

    int64_t depth = get_integer(fields, "depth", 0, "a whole number, 0 at the top level");
    if (!bt_known(depth) && *parent)
        refuse(fields, "depth", "given for a section that has a parent");
    if (depth >= bt_limits.nesting && !fields->error)
        bt_fail(&fields->error, BT_ERROR_LIMIT,
                "it is nested deeper than the limit of %" G_GINT64_FORMAT " levels",
                bt_limits.nesting);
    section.depth = (int)CLAMP(depth, 0, bt_limits.nesting);
    section.incomplete = get_flag(fields, "incomplete");
    if (!json_object_get(fields->object, "seconds") && !section.incomplete)
        refuse(fields, "seconds", "a number or null");
    section.seconds = get_seconds(fields, "seconds");
    section.start_ms = bt_time_after(build_start_ms, get_seconds(fields, "start"));
    return section;
}

static void read_sections(Fields *fields, BtTimings *timings)
{
    const json_t *list = json_object_get(fields->object, "sections");
    size_t count = json_array_size(list);

    if (!json_is_array(list))
        refuse(fields, "sections", "a list");
    if (fields->error)
        return;
    g_autofree const char **parents = g_new(const char *, count);
    timings->sections = g_new(BtSection, count);
    timings->section_count = count;
    for (size_t i = 0; i < count; i++) {
        fields->object = json_array_get(list, i);
        timings->sections[i] = read_section(fields, timings->part.start_ms, &parents[i]);
        if (fields->error) {
            g_prefix_error(&fields->error, "section %zu: ", i + 1);
            return;
        }
    }
    bt_sections_arrange(timings->sections, parents, count, timings->strings, &fields->error);
}

BtTimings *bt_timings_from_json(const json_t *record, GError **error)
{
    g_autoptr(BtTimings) timings = g_new0(BtTimings, 1);
    g_autoptr(GString) taken = g_string_sized_new(1000);
    Fields fields = {record, g_string_chunk_new(256), taken};

    timings->strings = fields.strings;
    timings->part = BT_PART_INIT;
    timings->part.kind = "timings";
    timings->part.merge = BT_MERGE_REPLACE;
    if (!json_is_object(record))
        bt_fail(&fields.error, BT_ERROR_INPUT, "a timings record must be a JSON object");
    int64_t schema = get_integer(&fields, "schema", 1, "a whole number from 1 up");
    timings->schema = MAX(schema, 1);
    if (timings->schema > BT_TIMINGS_SCHEMA) {
        bt_json_append(taken, record);
        timings->is_of_webhook =
            timings->schema == BT_DECISION_SCHEMA && bt_json_text(record, "webhook");
        if (bt_is_decision(record))
            timings->decision = bt_decision_from_json(record, BT_UNKNOWN, &fields.error);
    } else {
        read_part(&fields, timings);
        read_marks(&fields, timings);
        read_details(&fields, timings);
        read_sections(&fields, timings);
    }
    if (fields.error) {
        g_propagate_error(error, fields.error);
        return NULL;
    }
    timings->part.digest = bt_digest(taken->str, taken->len);
    return g_steal_pointer(&timings);
}

void bt_timings_free(BtTimings *timings)
{
    if (!timings)
        return;
    g_string_chunk_free(timings->strings);
    g_free(timings->sections);
    g_free(timings->decision);
    g_free(timings->text);
    g_free(timings);
}

bool bt_timings_give(const BtTimings *timings, const char *project, BtSink *sink, GError **error)
{
    BtPart part = timings->part;
    BtReceipt receipt;

    if (timings->decision) {
        BtDecision decision = *timings->decision;

        decision.project = project;
        return sink->decision(sink, &decision, error);
    }
    part.project = project;
    for (size_t i = 0; i < timings->section_count; i++)
        sink->section(sink, &timings->sections[i]);
    return sink->part(sink, &part, &receipt, error);
}
