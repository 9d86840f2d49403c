/* Streams the rows of a table as programs and spreadsheets save it.
 *
 * The header is the first of the first 100 lines that the caller accepts, split by comma,
 * semicolon, tab or bar, so titles and `sep=` lines may stand above it. Cells may be quoted and
 * hold line breaks. Blank rows, `#` comments and repeats of the header are skipped, and a
 * row of totals with a warning. A cell that is not UTF-8 is refused, and
 * bt_append_csv_cell's guard against formulas is undone.
 */
#pragma once

#include "formats/input.h"

typedef struct BtCsv BtCsv;

/* Decides whether a row is the header, by bt_csv_column. */
typedef bool BtCsvIsHeader(const BtCsv *csv);

/* Looks only at the input's head. */
bool bt_csv_recognise(const BtInput *input, BtCsvIsHeader *is_header);
/* Borrows `input`, which must be unread. BT_ERROR_NOT_FOUND if no row is the header. */
BtCsv *bt_csv_open(BtInput *input, BtCsvIsHeader *is_header, GError **error);
void bt_csv_free(BtCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCsv, bt_csv_free)

/* Whether two names differ only in letter case, blanks, hyphens and underscores. */
bool bt_csv_same_name(const char *a, const char *b);
/* The column of the first of `names` ("seconds|time") that the header has, or -1. */
int bt_csv_column(const BtCsv *csv, const char *names);
int bt_csv_column_count(const BtCsv *csv);
const char *bt_csv_column_name(const BtCsv *csv, int column); /* as written; may be empty */

/* Moves to the next row. Returns 1, 0 at the end, or -1. A row wider than the header fails. */
int bt_csv_next(BtCsv *csv, GError **error);
int bt_csv_cell_count(const BtCsv *csv); /* less than the columns' in a short row */
/* Lent until the next row. NULL if it is empty, or if `column` is -1. */
const char *bt_csv_text(const BtCsv *csv, int column);

/* Whether the cell is a number, though perhaps an ambiguous one. */
bool bt_csv_is_number(const BtCsv *csv, int column);
/* Gives NAN for an empty cell and for "NA", "n/a", "null", "NaN" and "-". "1,234" and "1.234" are
 * read like the column's other numbers, else like the file's. If there are none they are refused,
 * except "1.234" in a file that semicolons do not separate. */
bool bt_csv_number(const BtCsv *csv, int column, double *out, GError **error);
/* The same, with the spellings of bt_decimal_read_duration. */
bool bt_csv_seconds(const BtCsv *csv, int column, double *out, GError **error);

/* Fails with "FILE:LINE: column 'NAME': " before the message; `column` may be -1. */
bool bt_csv_fail(const BtCsv *csv, int column, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Names the line. Only a file's first few warnings are shown. */
void bt_csv_warn(BtCsv *csv, const char *format, ...) G_GNUC_PRINTF(2, 3);
