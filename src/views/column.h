/* A view's columns, and how their values are shown. */
#pragma once

#include "model/metric.h"

typedef enum {
    BT_COLUMN_TEXT,
    BT_COLUMN_NUMBER,
    BT_COLUMN_BOOLEAN, /* from an integer */
    BT_COLUMN_SECONDS, /* a number, which the formats for people give in units */
    BT_COLUMN_BYTES,   /* likewise */
    BT_COLUMN_RATIO,   /* likewise, in per cent */
    BT_COLUMN_AMOUNT,  /* likewise, in the unit of the parameter `metric` */
    BT_COLUMN_TIME,    /* from milliseconds since 1970 */
    BT_COLUMN_COMMIT,  /* text, which the formats for people shorten */
    BT_COLUMN_JSON,    /* from text that is already JSON */
} BtColumnType;

typedef enum {
    BT_BRIEF = 1,      /* shown by default in the formats for people too */
    BT_MATCHED = 2,    /* searched by `match` */
    BT_ON_REQUEST = 4, /* large or costly, so written only when `columns` asks for it */
} BtColumnUse;

typedef struct {
    const char *name; /* a row with none ends the table */
    BtColumnType type;
    unsigned use; /* BtColumnUse, combined */
} BtColumn;

/* Seconds, bytes, a ratio or a plain number, which NULL is too. */
BtColumnType bt_metric_column_type(const BtMetric *metric);
