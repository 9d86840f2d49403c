#include "base/text.h"
#include "formats/csv.h"
#include "formats/format.h"
#include "formats/json_read.h"
#include "formats/table/rows.h"

#include <string.h>

typedef struct {
    const char *name;
    BtTableType type;
} Column;

static bool is_header(const BtCsv *csv)
{
    if (bt_csv_column(csv, "seconds|size|cpu_seconds|peak_rss") < 0)
        return false;

    g_autoptr(json_t) names = json_object();
    for (int i = 0; i < bt_csv_column_count(csv); i++) {
        const char *name = bt_table_column(bt_csv_column_name(csv, i), &(BtTableType){0});
        /* Source code may have a line that looks like a header. */
        if (name[strcspn(name, "={};")])
            return false;
        json_object_set_new(names, name, json_null());
    }
    return bt_table_is_ours(names);
}

static json_t *read_cell(const BtCsv *csv, int index, BtTableType type, GError **error)
{
    const char *text = bt_csv_text(csv, index);
    g_autoptr(GError) cause = NULL;
    double number;

    if (!text)
        return json_null();
    if (type == BT_TABLE_JSON && (*text == '[' || *text == '{')) {
        json_t *value = bt_json_parse(text, strlen(text), &cause);
        if (!value)
            bt_csv_fail(csv, index, error, "%s", cause->message);
        return value;
    }
    if (type == BT_TABLE_TEXT || type == BT_TABLE_JSON ||
        (type == BT_TABLE_OTHER && !bt_csv_is_number(csv, index)))
        return json_string(text);
    if (!(type == BT_TABLE_SECONDS ? bt_csv_seconds : bt_csv_number)(csv, index, &number, error))
        return NULL;
    return isnan(number) ? json_null() : json_real(number);
}

static bool give_row(BtTableReader *reader, BtCsv *csv, const Column *columns, json_t *row,
                     GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (bt_csv_cell_count(csv) == 1) {
        bt_csv_warn(csv, "the row has one cell, and is left out as a note");
        return true;
    }
    if (bt_csv_cell_count(csv) < bt_csv_column_count(csv))
        bt_csv_warn(csv, "the row has %d of %d cells; the others are taken as empty",
                    bt_csv_cell_count(csv), bt_csv_column_count(csv));
    for (int i = 0; i < bt_csv_column_count(csv); i++) {
        /* A column with no name is a spreadsheet's margin, or a data frame's index. */
        if (!bt_nonempty(columns[i].name))
            continue;
        json_t *value = read_cell(csv, i, columns[i].type, error);
        if (!value)
            return false;
        json_object_set_new(row, columns[i].name, value);
    }
    return bt_table_give_row(reader, row, BT_STEP_BUILD, &cause) ||
           bt_csv_fail(csv, -1, error, "%s", cause->message);
}

static bool read_rows(BtTableReader *reader, GError **error)
{
    g_autoptr(BtCsv) csv = bt_csv_open(reader->input, is_header, error);
    int status;

    if (!csv)
        return false;

    g_autofree Column *columns = g_new0(Column, bt_csv_column_count(csv));
    g_autoptr(json_t) row = json_object();
    for (int i = 0; i < bt_csv_column_count(csv); i++)
        columns[i].name = bt_table_column(bt_csv_column_name(csv, i), &columns[i].type);
    while ((status = bt_csv_next(csv, error)) > 0) {
        if (!give_row(reader, csv, columns, row, error))
            return false;
    }
    return status == 0;
}

static bool read_table(BtInput *input, BtSink *sink, GError **error)
{
    return bt_table_read(input, sink, read_rows, error);
}

static bool recognises(const BtInput *input)
{
    return bt_csv_recognise(input, is_header);
}

const BtFormat bt_format_table_csv = {"CSV table", recognises, read_table};
