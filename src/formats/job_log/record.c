#include "formats/job_log/record.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/timings.h"

#include <string.h>

enum { MAX_SECTIONS = 100000, MAX_TEXT_BYTES = 4096, MOST_SIDE_BY_SIDE = 256 };

BtLogRecord *bt_log_record_new(const char *source)
{
    BtLogRecord *record = g_new(BtLogRecord, 1);

    *record = (BtLogRecord){
        .fields = json_pack("{s:i, s:s}", "schema", BT_TIMINGS_SCHEMA, "source", source),
        .sections = g_array_new(false, false, sizeof(BtLogSection)),
        .strings = g_string_chunk_new(MAX_TEXT_BYTES),
        .innermost = -1,
        .first_ms = BT_UNKNOWN,
        .last_ms = BT_UNKNOWN,
    };
    return record;
}

void bt_log_record_free(BtLogRecord *record)
{
    json_decref(record->fields);
    g_array_unref(record->sections);
    g_string_chunk_free(record->strings);
    g_free(record);
}

static char *keep_text(BtLogRecord *record, const char *text, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)MIN(size, MAX_TEXT_BYTES));

    return g_string_chunk_insert(record->strings, valid);
}

void bt_log_set_text(BtLogRecord *record, const char *field, const char *text, const char *stops)
{
    if (!json_object_get(record->fields, field))
        json_object_set_new(record->fields, field,
                            json_string(keep_text(record, text, strcspn(text, stops))));
}

void bt_log_see_time(BtLogRecord *record, int64_t ms)
{
    record->first_ms = bt_min_known(record->first_ms, ms);
    record->last_ms = MAX(record->last_ms, ms);
}

bool bt_log_open(BtLogRecord *record, const char *id, const char *title, int64_t ms, GError **error)
{
    int depth = record->innermost < 0 ? 0 : bt_log_section(record, record->innermost)->depth + 1;

    if (depth >= bt_limits.nesting)
        return bt_fail(error, BT_ERROR_LIMIT,
                       "sections are nested deeper than the limit of %" G_GINT64_FORMAT " levels",
                       bt_limits.nesting);
    if (record->sections->len == MAX_SECTIONS)
        return bt_fail(error, BT_ERROR_LIMIT, "it has more sections than the limit of %d",
                       MAX_SECTIONS);

    BtLogSection section = {
        .id = g_string_chunk_insert_const(record->strings, id),
        .title = keep_text(record, title, strlen(title)),
        .start_ms = ms,
        .parent = record->innermost,
        .depth = depth,
    };
    record->innermost = (int)record->sections->len;
    g_array_append_val(record->sections, section);
    bt_log_see_time(record, ms);
    return true;
}

static BtLogSection *close_innermost(BtLogRecord *record, int64_t ms, bool incomplete)
{
    BtLogSection *section = bt_log_section(record, record->innermost);

    section->end_ms = MAX(ms, section->start_ms);
    section->incomplete = incomplete;
    record->innermost = section->parent;
    return section;
}

int bt_log_find_open(const BtLogRecord *record, const char *id)
{
    int index = record->innermost;

    while (index >= 0 && g_ascii_strcasecmp(bt_log_section(record, index)->id, id) != 0)
        index = bt_log_section(record, index)->parent;
    return index;
}

/* A section that outlasts the one around it ran beside that, and not inside. */
static BtLogSection *close_late(BtLogRecord *record, const char *id, int64_t ms)
{
    int count = (int)record->sections->len;

    for (int index = count - 1; index >= MAX(count - MOST_SIDE_BY_SIDE, 0); index--) {
        BtLogSection *section = bt_log_section(record, index);

        if (!section->incomplete || g_ascii_strcasecmp(section->id, id) != 0)
            continue;
        section->end_ms = MAX(ms, section->start_ms);
        section->incomplete = false;
        bt_log_see_time(record, ms);
        while (section->parent >= 0 && bt_log_section(record, section->parent)->end_ms)
            section->parent = bt_log_section(record, section->parent)->parent;
        return section;
    }
    return NULL;
}

BtLogSection *bt_log_close(BtLogRecord *record, const char *id, int64_t ms)
{
    int index = bt_log_find_open(record, id);

    if (index < 0)
        return close_late(record, id, ms);
    bt_log_see_time(record, ms);
    while (record->innermost != index)
        close_innermost(record, ms, true);
    return close_innermost(record, ms, false);
}

static json_t *seconds_value(int64_t ms)
{
    return ms % 1000 == 0 ? json_integer(ms / 1000) : json_real(bt_ms_to_seconds(ms));
}

static json_t *section_value(const BtLogRecord *record, const BtLogSection *section, int64_t ts_ms)
{
    const char *parent = NULL;
    int depth = 0;

    for (int index = section->parent; index >= 0;) {
        const BtLogSection *outer = bt_log_section(record, index);

        parent = parent ? parent : outer->title;
        depth += outer->title != NULL;
        index = outer->parent;
    }
    json_t *value =
        json_pack("{s:s, s:i, s:s, s:o, s:o}", "name", section->title, "depth", depth, "parent",
                  bt_or(parent, ""), "start", seconds_value(section->start_ms - ts_ms), "seconds",
                  seconds_value(section->end_ms - section->start_ms));
    if (section->incomplete)
        json_object_set_new(value, "incomplete", json_true());
    return value;
}

json_t *bt_log_finish(BtLogRecord *record, const char *name, GError **error)
{
    if (record->sections->len == 0) {
        bt_fail(error, BT_ERROR_NOT_FOUND, "%s: the log has no sections", name);
        return NULL;
    }
    json_t *fields = record->fields, *list = json_array();
    int64_t ts_ms = record->first_ms - record->first_ms % 1000;

    if (record->gap)
        bt_warn("%s: the log %s, so the job's length is not known", name, record->gap);
    else
        json_object_set_new(fields, "total_seconds",
                            seconds_value(record->last_ms - record->first_ms));
    if (record->gap && !json_object_get(fields, "exit_code"))
        json_object_set_new(fields, "incomplete", json_true());
    while (record->innermost >= 0)
        close_innermost(record, record->last_ms, true);
    for (int i = 0; i < (int)record->sections->len; i++) {
        if (bt_log_section(record, i)->title)
            json_array_append_new(list, section_value(record, bt_log_section(record, i), ts_ms));
    }
    json_object_set_new(fields, "ts", seconds_value(ts_ms));
    json_object_set_new(fields, "sections", list);
    return json_incref(fields);
}

bool bt_log_give(json_t *record, const BtInput *log, BtSink *sink, GError **error)
{
    g_autoptr(json_t) taken = record;
    g_autoptr(BtTimings) timings = taken ? bt_timings_from_json(taken, error) : NULL;

    if (taken && !timings)
        g_prefix_error(error, "%s: ", bt_input_name(log));
    return timings && bt_timings_give(timings, NULL, sink, error);
}
