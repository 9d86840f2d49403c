/* Gathers what a job's log tells into a timings record. Shared by the readers of each forge. */
#pragma once

#include "formats/job_log.h"

typedef struct {
    const char *id;    /* what its end is known by */
    const char *title; /* NULL leaves it out, and its children take its place */
    int64_t start_ms, end_ms;
    int parent; /* an index into `sections`, or -1 */
    int depth;
    bool incomplete;
} BtLogSection;

typedef struct {
    json_t *fields;
    GArray *sections; /* of BtLogSection, in the order in which they started */
    GStringChunk *strings;
    int innermost; /* the index of the open section, or -1 */
    int64_t first_ms, last_ms;
    const char *gap; /* what the log lacks, in words that follow "the log" */
} BtLogRecord;

BtLogRecord *bt_log_record_new(const char *source);
void bt_log_record_free(BtLogRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtLogRecord, bt_log_record_free)

static inline BtLogSection *bt_log_section(const BtLogRecord *record, int index)
{
    return &g_array_index(record->sections, BtLogSection, index);
}

/* Sets a field to the text up to the first of `stops`, unless it is set already. */
void bt_log_set_text(BtLogRecord *record, const char *field, const char *text, const char *stops);
void bt_log_see_time(BtLogRecord *record, int64_t ms);
/* Starts a section inside the innermost. Fails past the limits of nesting and number. */
bool bt_log_open(BtLogRecord *record, const char *id, const char *title, int64_t ms,
                 GError **error);
/* The index of the innermost open section `id`, or -1. */
int bt_log_find_open(const BtLogRecord *record, const char *id);
/* Ends the section `id`. Those inside it are incomplete, unless their own end follows. NULL if
 * there is none. */
BtLogSection *bt_log_close(BtLogRecord *record, const char *id, int64_t ms);
/* The record; `name` is for messages. With a gap it has no total, and there is a warning. */
json_t *bt_log_finish(BtLogRecord *record, const char *name, GError **error);
/* Takes `record`, and gives it to `sink`. NULL stands for a failure that has set `error`. */
bool bt_log_give(json_t *record, const BtInput *log, BtSink *sink, GError **error);

/* As bt_input_read_line, with blanks in place of NUL bytes and no-break spaces. */
int bt_log_read_line(BtInput *log, GString *line, GError **error);
bool bt_log_check_line_ends(const BtInput *log, GError **error);
/* The length of the UTC time and the blank that start `line`, or 0. `ms` may be NULL. */
size_t bt_log_line_time(const char *line, int64_t *ms);
/* Replaces `out` with the text without terminal controls and outer blanks. */
void bt_log_plain(GString *out, const char *text, size_t size);
