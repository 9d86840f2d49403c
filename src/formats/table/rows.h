/* Plain tables of targets, commands and tests, as the views write them. In CSV and in JSON alike, a
 * row is a JSON object, and becomes one step. */
#pragma once

#include "formats/format.h"
#include "formats/json.h"
#include "model/metric.h"

typedef enum {
    BT_TABLE_TEXT,
    BT_TABLE_NUMBER,
    BT_TABLE_SECONDS,
    BT_TABLE_JSON, /* a list or an object */
    BT_TABLE_OTHER /* not one of our columns: a measurement, if it is a number */
} BtTableType;

/* Our spelling of a column's name; `name` itself if it is not one of ours. */
const char *bt_table_column(const char *name, BtTableType *type);

/* Whether a table with the keys of `columns` is certainly one of ours. */
bool bt_table_is_ours(const json_t *columns);

typedef struct {
    BtSink *sink;
    BtInput *input;
    BtPart part;
    BtStepKind last_kind;
    GHashTable *ignored; /* the columns that have been warned of */
    GStringChunk *part_text, *row_text;
    GPtrArray *labels;
    GArray *outputs, *measurements;

    const json_t *row; /* the current one */
    GError *failure;   /* its first */
} BtTableReader;

/* Gives the sink what `read_rows` gives the reader, as one part. */
bool bt_table_read(BtInput *input, BtSink *sink, bool (*read_rows)(BtTableReader *, GError **),
                   GError **error);

/* Keys are spelled as bt_table_column gives them. With BT_STEP_BUILD for `kind`, the columns tell
 * it. Messages name the column, but not the place. */
bool bt_table_give_row(BtTableReader *reader, const json_t *row, BtStepKind kind, GError **error);
/* Takes the fields of a document that describe its build. */
bool bt_table_read_build(BtTableReader *reader, const json_t *document, GError **error);

/* cells.c: the values of the current row. A bad one sets `failure`, and reads as absent. */
const char *bt_cell_text(BtTableReader *reader, const char *column);
/* One of `choices`, whatever its letter case; or NULL. */
const char *bt_cell_choice(BtTableReader *reader, const char *column, const char *const *choices);
double bt_cell_seconds(BtTableReader *reader, const char *column);
int64_t bt_cell_amount(BtTableReader *reader, const char *column,
                       BtMetricUnit unit); /* a time in ms */
int64_t bt_cell_time(BtTableReader *reader, const char *column);
bool bt_cell_flag(BtTableReader *reader, const char *column);

const char *const *bt_cell_labels(BtTableReader *reader);
/* These lend the reader's arrays. */
void bt_cell_outputs(BtTableReader *reader, BtCommand *command);
const BtMeasurement *bt_cell_measurements(BtTableReader *reader, size_t *count);
