/* The records of a history, and the rule by which one replaces another: see history/history.h. */
#pragma once

#include "history/spooled.h"

/* Where a record comes from. A tie between two goes to the later of these. */
typedef enum { BT_FROM_COPY, BT_FROM_OWN_FILE, BT_FROM_INPUT } BtOrigin;

typedef struct {
    BtRecordSpool *record_spool;
    GHashTable *entries; /* a set: the first of each sha, machine and job */
    GHashTable *lines;   /* a set of the BtDigest of the records' lines */
    bool changed;        /* against the history's own file */
    bool has_legs;
} BtRecords;

void bt_records_init(BtRecords *records);
void bt_records_clear(BtRecords *records);

/* Takes `incoming`. */
void bt_records_merge(BtRecords *records, BtSpooled *incoming, BtOrigin origin);
/* With the line in our own spelling. */
BtSpooled *bt_records_spool(BtRecords *records, const json_t *record, GError **error);
json_t *bt_records_read(BtRecords *records, const BtSpooled *spooled);
/* The BtDecision of its records, oldest first. */
GPtrArray *bt_records_decisions(const BtRecords *records);
/* Names new legs. Then lists the BtSpooled by ts, machine and job, those of a newer schema last. */
GPtrArray *bt_records_sorted(BtRecords *records);
