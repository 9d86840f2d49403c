/* Finds the records in a timings file or a history: one a line, or JSON laid out in any way. */
#pragma once

#include "formats/import.h"
#include "formats/timings.h"

typedef struct {
    /* Owns `timings`. `text` is the record on one line: as it stands, if it had one to itself.
     * It is NULL if `damaged` is, and then unknown fields are skipped. */
    bool (*record)(void *context, BtTimings *timings, const char *text, GError **error);
    /* Takes a line that cannot be read, and why. If NULL, such a line ends the reading. */
    void (*damaged)(void *context, const GString *line, const GError *cause);
    void *context;
    bool expects_lines; /* even if no line looks like a whole record */
} BtTimingsVisitor;

/* Warns of records of a newer schema, and gives those to the visitor too. */
bool bt_timings_file_read(BtInput *input, const BtTimingsVisitor *visitor, GError **error);

extern const BtFormat bt_format_timings;
