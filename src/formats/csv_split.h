/* Splits text into records and cells, for formats/csv.c. */
#pragma once

#include "formats/input.h"

typedef struct {
    BtInput *input;       /* NULL if there is no more than the bytes in hand */
    const char *at, *end; /* the bytes in hand */
    char separator;
    size_t line, next_line; /* on which this record and the next begin */
    GString *text, *cell;   /* the record's cells, each ended by NUL; and the one being read */
    GArray *offsets;        /* size_t, of the cells in `text` */
    char *buffer;
    GError *failure; /* of the input */
} BtCsvSplitter;

BtCsvSplitter bt_csv_splitter_new(void);
void bt_csv_splitter_clear(BtCsvSplitter *splitter);

/* Passes over a line, whatever quotes it has. */
void bt_csv_splitter_skip_line(BtCsvSplitter *splitter);
/* Returns 1, 0 at the end, or -1. */
int bt_csv_splitter_next(BtCsvSplitter *splitter, GError **error);
/* "" for one that the record lacks. */
const char *bt_csv_splitter_cell(const BtCsvSplitter *splitter, int index);
