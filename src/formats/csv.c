#include "formats/csv.h"

#include "base/log.h"
#include "base/text.h"
#include "formats/csv_split.h"
#include "formats/decimal.h"

#include <string.h>

enum { HEADER_LINES = 100, LONGEST_HEADER = 16 * 1024, SHOWN_CHARACTERS = 40 };

struct BtCsv {
    const char *name;
    BtCsvSplitter header, row;
    BtDecimalMarks *column_marks, file_marks;
    size_t warnings;
};

static BtCsv *new_csv(const BtInput *input)
{
    BtCsv *csv = g_new(BtCsv, 1);

    *csv = (BtCsv){bt_input_name(input), bt_csv_splitter_new(), bt_csv_splitter_new()};
    return csv;
}

void bt_csv_free(BtCsv *csv)
{
    bt_warn_suppressed_count(csv->name, csv->warnings);
    bt_csv_splitter_clear(&csv->header);
    bt_csv_splitter_clear(&csv->row);
    g_free(csv->column_marks);
    g_free(csv);
}

/* `b` ends at `b_end` too. */
static bool same_name_until(const char *a, const char *b, char b_end)
{
    for (;; a++, b++) {
        while (*a == ' ' || *a == '_' || *a == '-' || *a == '\n')
            a++;
        while (*b == ' ' || *b == '_' || *b == '-' || *b == '\n')
            b++;
        if (!*b || *b == b_end)
            return !*a;
        if (g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return false;
    }
}

bool bt_csv_same_name(const char *a, const char *b)
{
    return same_name_until(a, b, '\0');
}

int bt_csv_column_count(const BtCsv *csv)
{
    return (int)csv->header.offsets->len;
}

const char *bt_csv_column_name(const BtCsv *csv, int column)
{
    return bt_csv_splitter_cell(&csv->header, column);
}

int bt_csv_column(const BtCsv *csv, const char *names)
{
    for (;; names++) {
        for (int column = 0; column < bt_csv_column_count(csv); column++) {
            if (same_name_until(bt_csv_column_name(csv, column), names, '|'))
                return column;
        }
        if (!(names = strchr(names, '|')))
            return -1;
    }
}

/* Leaves `row` on the input's head, at the header's line. */
static bool find_header(BtCsv *csv, const BtInput *input, BtCsvIsHeader *is_header)
{
    BtCsvSplitter *row = &csv->row, *header = &csv->header;
    size_t size;

    row->at = bt_input_head(input, &size);
    row->end = row->at + strlen(row->at);
    for (; row->at < row->end && row->next_line <= HEADER_LINES;
         bt_csv_splitter_take_line(row, &size)) {
        size_t length = strcspn(row->at, "\r\n");

        if (length >= LONGEST_HEADER || *row->at == '|') /* which begins a table in Markdown */
            continue;
        /* The comma is last, since it also serves a table of one column. */
        for (const char *separator = "\t;|,"; *separator; separator++) {
            header->at = row->at;
            header->end = row->at + MIN(row->end - row->at, LONGEST_HEADER);
            header->separator = row->separator = *separator;
            header->next_line = row->next_line;
            if ((*separator == ',' || memchr(row->at, *separator, length)) &&
                bt_csv_splitter_next(header, NULL) > 0 && is_header(csv))
                return true;
        }
    }
    return false;
}

bool bt_csv_recognise(const BtInput *input, BtCsvIsHeader *is_header)
{
    g_autoptr(BtCsv) csv = new_csv(input);

    return find_header(csv, input, is_header);
}

static void note_marks(BtCsv *csv)
{
    for (int column = 0; column < MIN(bt_csv_cell_count(csv), bt_csv_column_count(csv)); column++) {
        const char *text = bt_csv_splitter_cell(&csv->row, column);

        if (g_ascii_isdigit(text[*text == '-']) && strpbrk(text, ".,")) {
            csv->column_marks[column] |= bt_decimal_required_mark(bt_decimal_read_duration(text));
            csv->file_marks |= csv->column_marks[column];
        }
    }
}

/* So that the first rows' numbers can use the decimal mark of later ones. The head's last row may
 * be cut. */
static void find_decimal_marks(BtCsv *csv)
{
    csv->column_marks = g_new0(BtDecimalMarks, bt_csv_column_count(csv));
    while (bt_csv_splitter_next(&csv->row, NULL) > 0 &&
           (csv->row.at < csv->row.end || csv->row.next_line > csv->row.line))
        note_marks(csv);
}

static bool check_names(const BtCsv *csv, GError **error)
{
    for (int column = 0; column < bt_csv_column_count(csv); column++) {
        const char *name = bt_csv_column_name(csv, column);

        for (int earlier = 0; *name && earlier < column; earlier++) {
            if (bt_csv_same_name(name, bt_csv_column_name(csv, earlier)))
                return bt_csv_fail(csv, column, error, "it appears twice in the header");
        }
    }
    return true;
}

BtCsv *bt_csv_open(BtInput *input, BtCsvIsHeader *is_header, GError **error)
{
    g_autoptr(BtCsv) csv = new_csv(input);
    BtCsvSplitter *row = &csv->row;

    if (!find_header(csv, input, is_header)) {
        bt_fail(error, BT_ERROR_NOT_FOUND, "%s: no header row has the required columns", csv->name);
        return NULL;
    }
    find_decimal_marks(csv);
    row->input = input;
    row->at = row->end;
    for (row->next_line = 1; row->next_line < csv->header.line && !row->failure;)
        bt_csv_splitter_take_line(row, &(size_t){0});
    if (bt_csv_splitter_next(row, error) < 0 || !check_names(csv, error))
        return NULL;
    return g_steal_pointer(&csv);
}

/* Without the empty cells at its end. */
static int used_width(const BtCsv *csv)
{
    int width = bt_csv_cell_count(csv);

    while (width > 0 && !bt_csv_text(csv, width - 1))
        width--;
    return width;
}

/* A spreadsheet's sums: the word, and numbers only. */
static bool is_total(const BtCsv *csv)
{
    static const char *const words[] = {"Total", "TOTAL", "Totals", "Grand Total", NULL};
    bool found = false;

    for (int column = 0; column < bt_csv_cell_count(csv); column++) {
        const char *text = bt_csv_text(csv, column);

        if (text && !found && g_strv_contains(words, text))
            found = true;
        else if (text && !(found && bt_csv_is_number(csv, column)))
            return false;
    }
    return found;
}

int bt_csv_next(BtCsv *csv, GError **error)
{
    int status;

    while ((status = bt_csv_splitter_next(&csv->row, error)) > 0) {
        int width = used_width(csv);

        if (width == 0 || (width == 1 && *csv->row.text->str == '#') ||
            g_string_equal(csv->row.text, csv->header.text))
            continue;
        if (is_total(csv)) {
            bt_csv_warn(csv, "the row of totals is left out");
            continue;
        }
        if (width > bt_csv_column_count(csv)) {
            bt_csv_fail(csv, -1, error,
                        "the row has %d cells, and the header %d; quote a cell that holds '%c'",
                        width, bt_csv_column_count(csv), csv->row.separator);
            return -1;
        }
        note_marks(csv);
        break;
    }
    return status;
}

int bt_csv_cell_count(const BtCsv *csv)
{
    return (int)csv->row.offsets->len;
}

const char *bt_csv_text(const BtCsv *csv, int column)
{
    return bt_nonempty(bt_csv_splitter_cell(&csv->row, column));
}

bool bt_csv_is_number(const BtCsv *csv, int column)
{
    return bt_decimal_is_number(bt_decimal_read(bt_csv_splitter_cell(&csv->row, column)));
}

static bool means_absent(const char *text)
{
    static const char *const words[] = {"", "-", "NA", "n/a", "#N/A", "null", "none", "NaN", NULL};

    return !g_ascii_isdigit(*text) && bt_word_index(words, text) >= 0;
}

static BtDecimalMarks marks_for(const BtCsv *csv, int column, const char *text)
{
    BtDecimalMarks marks = csv->column_marks[column] ? csv->column_marks[column] : csv->file_marks;

    return marks || csv->row.separator == ';' || strchr(text, ',') ? marks : BT_MARK_POINT;
}

static bool read_number(const BtCsv *csv, int column, BtReadings (*read)(const char *), double *out,
                        GError **error)
{
    const char *text = bt_csv_splitter_cell(&csv->row, column);

    *out = NAN;
    if (means_absent(text))
        return true;
    BtReadings readings = read(text);
    *out = bt_decimal_choose(readings, marks_for(csv, column, text));
    if (!isnan(*out))
        return true;

    g_autofree char *shown = bt_text_shorten(text, SHOWN_CHARACTERS);
    if (!bt_decimal_is_number(readings))
        return bt_csv_fail(csv, column, error, "'%s' is not a number", shown);
    g_autofree char *both = bt_decimal_describe(readings);
    return bt_csv_fail(csv, column, error,
                       "'%s' may be %s; write it with no grouping, or with a fourth decimal", shown,
                       both);
}

bool bt_csv_number(const BtCsv *csv, int column, double *out, GError **error)
{
    return read_number(csv, column, bt_decimal_read, out, error);
}

bool bt_csv_seconds(const BtCsv *csv, int column, double *out, GError **error)
{
    return read_number(csv, column, bt_decimal_read_duration, out, error);
}

bool bt_csv_fail(const BtCsv *csv, int column, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(BT_ERROR, BT_ERROR_INPUT, format, arguments));
    va_end(arguments);
    if (column >= 0)
        g_prefix_error(error, "column '%s': ", bt_csv_column_name(csv, column));
    g_prefix_error(error, "%s:%zu: ", csv->name, csv->row.line);
    return false;
}

void bt_csv_warn(BtCsv *csv, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (bt_warning_is_shown(&csv->warnings))
        bt_warn("%s:%zu: %s", csv->name, csv->row.line, message);
}
