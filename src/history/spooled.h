/* Timings records in little memory: their texts are shared, and their lines and sections are in a
 * temporary file. Equal names, hashes and ids are equal pointers. */
#pragma once

#include "formats/timings.h"

typedef struct BtRecordSpool BtRecordSpool;

/* Freed with g_free, and of no use without its spool. */
typedef struct {
    BtTimings timings; /* with no `sections`, `text` or `strings` */
    BtDigest line;
    int64_t offset;
    size_t line_size;
} BtSpooled;

BtRecordSpool *bt_record_spool_new(void);
void bt_record_spool_free(BtRecordSpool *record_spool);
/* A failure of the temporary file is permanent, and nothing that was read after it may be kept. */
bool bt_record_spool_check(const BtRecordSpool *record_spool, GError **error);

/* Takes `timings`, which has its `text`. */
BtSpooled *bt_record_spool_add(BtRecordSpool *record_spool, BtTimings *timings);
void bt_spooled_append_line(BtRecordSpool *record_spool, const BtSpooled *spooled, GString *out);
/* `project` may be NULL. */
bool bt_spooled_give(BtRecordSpool *record_spool, const BtSpooled *spooled, const char *project,
                     BtSink *sink, GError **error);
