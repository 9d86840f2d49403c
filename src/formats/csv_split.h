/* Splits text into records and cells, for formats/csv.c. Only this module uses libcsv. */
#pragma once

#include "formats/input.h"

typedef struct {
    BtInput *input;       /* NULL if there is no more than the buffered bytes */
    const char *at, *end; /* the buffered bytes */
    char separator;
    size_t line, next_line; /* on which this record and the next begin */
    GString *text;          /* the record's cells, each ended by NUL */
    GArray *offsets;        /* size_t, of the cells in `text` */
    struct csv_parser *parser;
    bool in_row;
    GString *buffer;
    GError *failure; /* of the input */
} BtCsvSplitter;

BtCsvSplitter bt_csv_splitter_new(void);
void bt_csv_splitter_clear(BtCsvSplitter *splitter);

/* Lends the next line, whatever quotes it has, without its CR, LF or CRLF. NULL at the end. */
const char *bt_csv_splitter_take_line(BtCsvSplitter *splitter, size_t *size);
/* Returns 1, 0 at the end, or -1. */
int bt_csv_splitter_next(BtCsvSplitter *splitter, GError **error);
/* "" for one that the record lacks. */
const char *bt_csv_splitter_cell(const BtCsvSplitter *splitter, int index);
