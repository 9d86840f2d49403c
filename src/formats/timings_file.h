/* Finds the records in a timings file or a history: one a line, or JSON laid out in any way. */
#pragma once

#include "formats/format.h"
#include "formats/timings.h"

/* What one input holds. The caller makes the containers. */
typedef struct {
    bool expects_lines; /* even if no line looks like a whole record */
    /* Whether a line need not be read. */
    bool (*knows)(void *context, const GString *line);
    /* Takes a record, masked, with its `text`: as it stands, if it had a line to itself. */
    void (*take)(void *context, BtTimings *timings);
    void *context;
    GString *damaged;  /* the lines that cannot be read */
    GPtrArray *causes; /* GError, of the first few of those */
    guint damaged_count, known_count, masked_count;
} BtTimingsFile;

/* Replaces a record of a history by one with its credentials masked. Returns whether it had any. */
bool bt_timings_mask(BtTimings **timings);

/* Warns of records of a newer schema, and keeps those too. */
bool bt_timings_file_read(BtInput *input, BtTimingsFile *into, GError **error);

/* The record as a history's line. Refuses one that could not be read back. */
char *bt_timings_line(const json_t *record, GError **error);

extern const BtFormat bt_format_timings;
