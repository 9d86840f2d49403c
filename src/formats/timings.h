/* One timings record: the content of a timings.json, or one line of a history. */
#pragma once

#include "formats/json.h"
#include "model/sink.h"

/* The newest `schema` that is understood. */
#define BT_TIMINGS_SCHEMA 1
/* The `source` of a record that sums up a pack. */
#define BT_PACK_SOURCE "pack"
/* The kind of a part that has only a record's details, for a build that came from its pack. */
#define BT_OTHER_RUNS "other runs"

/* Who made a record, the most trusted first. The forge's are from a job's log or its steps. */
typedef enum { BT_RECORD_OF_JOB, BT_RECORD_OF_FORGE, BT_RECORD_OF_PACK } BtRecordSource;

typedef struct {
    int64_t schema; /* past BT_TIMINGS_SCHEMA, only `part.digest` and `decision` are filled in */
    BtDecision *decision; /* if the record is one, and no build's */
    bool is_of_webhook;   /* likewise: see webhook/pipeline.h */
    /* `site` is the machine and `name` the job; `start_ms` is always known. It has no project. */
    BtPart part;
    BtSection *sections; /* parents first, in the order in which they started */
    size_t section_count;
    const char *job_id;
    BtRecordSource source;
    bool has_other_runs;                /* it has replaced some in a history */
    const char *collected, *backfilled; /* the top pipeline, once `collect` has all of it */
    const char *leg_of;   /* the job's recorded name, if a history has named this leg of it */
    const char *recorder; /* its notes */
    char *text; /* only in a history: its line, so that saving neither parses nor loses anything */
    GStringChunk *strings;
} BtTimings;

/* The names that are read, of a record and of a section. NULL ends each list. */
extern const char *const bt_timings_fields[], *const bt_section_fields[];

/* Messages name the field but not the file. `record` is not needed afterwards. */
BtTimings *bt_timings_from_json(const json_t *record, GError **error);
void bt_timings_free(BtTimings *timings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtTimings, bt_timings_free)

/* Gives the sections and the part, or the decision, to `sink`. `project` may be NULL. */
bool bt_timings_give(const BtTimings *timings, const char *project, BtSink *sink, GError **error);
