#include "views/writer.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json_write.h"
#include "model/metric.h"
#include "report/amount.h"

#include <string.h>

enum { FLUSH_BYTES = 64 * 1024, WIDEST_ALIGNED = 72, ROWS_MEASURED = 10000 };

typedef struct {
    const char *name, *media_type;
    bool for_people, in_array;
    /* A row is open, its cells with `between`, and close. With no `cell`, it has a JSON object. */
    const char *open, *between, *close;
    void (*cell)(GString *out, const BtColumn *column, BtValue value);
    void (*heading)(BtWriter *writer);
} Format;

struct BtWriter {
    const Format *format;
    BtColumn *columns; /* those chosen, with a unit for their amounts */
    const GArray *chosen;
    const BtColumn *declared;
    const char *metric;
    BtViewOutput *output;
    GString *pending, *time;
    GString *null;       /* as JSON: most cells are, so it is written once */
    char **around;       /* the JSON before each value of a row, and after the last */
    BtJsonWriter *array; /* of the rows, until it has ended */
    int *widths;         /* of an aligned table's columns, which only grow */
    int64_t rows;
    GError *failure;
};

static const BtColumn *column_at(const BtWriter *writer, guint i)
{
    return &writer->columns[i];
}

static bool is_numeric(const BtColumn *column)
{
    return column->type == BT_COLUMN_NUMBER || column->type == BT_COLUMN_SECONDS ||
           column->type == BT_COLUMN_BYTES || column->type == BT_COLUMN_RATIO;
}

static void append_exact(GString *out, const BtColumn *column, BtValue value)
{
    if (column->type == BT_COLUMN_TIME)
        bt_append_time(out, value.integer);
    else if (column->type == BT_COLUMN_BOOLEAN)
        g_string_append(out, value.integer ? "true" : "false");
    else if (value.type == BT_INT)
        bt_append_int(out, value.integer);
    else
        bt_append_double(out, value.real);
}

static void put_cell(BtWriter *writer, BtJsonWriter *row, const BtColumn *column, BtValue value)
{
    if (value.type == BT_NULL || column->type == BT_COLUMN_JSON) {
        const char *json = value.type == BT_NULL ? writer->null->str : value.text;
        bt_json_print(bt_json_next(row, NULL), json, strlen(json));
    } else if (value.type == BT_INT && column->type == BT_COLUMN_BOOLEAN) {
        bt_json_put_bool(row, NULL, value.integer != 0);
    } else if (value.type == BT_INT && column->type == BT_COLUMN_TIME) {
        bt_append_time(g_string_truncate(writer->time, 0), value.integer);
        bt_json_put(row, NULL, bt_text(writer->time->str));
    } else {
        bt_json_put(row, NULL, value);
    }
}

static void csv_cell(GString *out, const BtColumn *column, BtValue value)
{
    if (value.type == BT_TEXT)
        bt_append_csv_cell(out, value.text);
    else if (value.type != BT_NULL)
        append_exact(out, column, value);
}

/* A list of plain words needs no brackets or quotes. */
static char *without_json_marks(const char *json)
{
    if (!bt_equal(json, "[]") && (!g_str_has_prefix(json, "[\"") || strchr(json, '\\')))
        return g_strdup(json);
    g_auto(GStrv) pieces = g_strsplit_set(json, "\"", -1);
    g_autofree char *joined = g_strjoinv("", pieces);
    return g_strndup(joined + 1, strlen(joined) - 2);
}

static void readable_cell(GString *out, const BtColumn *column, BtValue value,
                          void (*append_text)(GString *, const char *))
{
    double number = value.type == BT_INT ? (double)value.integer : value.real;

    if (value.type == BT_NULL) {
        g_string_append_c(out, '-');
    } else if (column->type == BT_COLUMN_JSON || column->type == BT_COLUMN_COMMIT) {
        g_autofree char *text = column->type == BT_COLUMN_JSON
                                    ? without_json_marks(value.text)
                                    : bt_commit_shorten(value.text, BT_DIGITS_IN_TABLES);
        append_text(out, text);
    } else if (value.type == BT_TEXT) {
        append_text(out, value.text);
    } else if (column->type == BT_COLUMN_SECONDS) {
        bt_append_duration(out, number);
    } else if (column->type == BT_COLUMN_BYTES) {
        bt_append_bytes(out, number);
    } else if (column->type == BT_COLUMN_RATIO) {
        bt_append_ratio(out, number);
    } else {
        append_exact(out, column, value);
    }
}

static void markdown_cell(GString *out, const BtColumn *column, BtValue value)
{
    readable_cell(out, column, value, bt_append_markdown);
}

static void aligned_cell(GString *out, const BtColumn *column, BtValue value)
{
    readable_cell(out, column, value, bt_append_printable);
}

static void names_heading(BtWriter *writer)
{
    const Format *format = writer->format;

    for (guint i = 0; i < writer->chosen->len; i++)
        g_string_append_printf(writer->pending, "%s%s", i ? format->between : format->open,
                               column_at(writer, i)->name);
    g_string_append(writer->pending, format->close);
}

static void markdown_heading(BtWriter *writer)
{
    names_heading(writer);
    for (guint i = 0; i < writer->chosen->len; i++)
        g_string_append(writer->pending, is_numeric(column_at(writer, i)) ? "| ---: " : "| --- ");
    g_string_append(writer->pending, "|\n");
}

/* The first has tabs between its cells until `align` pads them. */
static const Format formats[] = {
    {"table", "text/plain; charset=utf-8", true, false, "", "\t", "\n", aligned_cell,
     names_heading},
    {"json", "application/json", false, true, "\n", NULL, ""},
    {"jsonl", "application/x-ndjson", false, false, "", NULL, "\n"},
    {"csv", "text/csv; charset=utf-8", false, false, "", ",", "\n", csv_cell, names_heading},
    {"markdown", "text/markdown; charset=utf-8", true, false, "| ", " | ", " |\n", markdown_cell,
     markdown_heading},
};

static const Format *find_format(const char *name)
{
    const Format *format = formats + G_N_ELEMENTS(formats) - 1;

    while (format > formats && !bt_equal(format->name, name))
        format--;
    return format;
}

bool bt_format_is_for_people(const char *format)
{
    return find_format(format)->for_people;
}

/* Every row has the same keys, so they are written once. */
static char **json_around_values(const BtWriter *writer)
{
    guint count = writer->chosen->len;
    char **pieces = g_new0(char *, count + 2);
    g_autoptr(GString) text = g_string_new(NULL);
    BtJsonWriter *object = bt_json_begin_object(text);

    for (guint i = 0; i < count; i++) {
        pieces[i] = g_strdup(bt_json_next(object, column_at(writer, i)->name)->str);
        g_string_truncate(text, 0);
    }
    pieces[count] = g_strdup(bt_json_end(object)->str);
    return pieces;
}

void bt_writer_set_step(BtWriter *writer, BtStepKind kind)
{
    BtColumnType amount = bt_metric_column_type(bt_metric_describe(kind, writer->metric));

    for (guint i = 0; i < writer->chosen->len; i++) {
        writer->columns[i] = writer->declared[g_array_index(writer->chosen, int, i)];
        if (writer->columns[i].type == BT_COLUMN_AMOUNT)
            writer->columns[i].type = amount;
    }
}

BtWriter *bt_writer_new(const char *format, const BtColumn *columns, const GArray *chosen,
                        const char *metric, BtViewOutput *output)
{
    BtWriter *writer = g_new(BtWriter, 1);

    *writer = (BtWriter){
        find_format(format), g_new(BtColumn, chosen->len), chosen, columns, metric, output};
    bt_writer_set_step(writer, BT_STEP_BUILD);
    writer->pending = g_string_new(NULL);
    writer->time = g_string_new(NULL);
    writer->null = g_string_new(NULL);
    bt_json_append_value(writer->null, bt_null());
    if (!writer->format->cell)
        writer->around = json_around_values(writer);
    if (writer->format->in_array)
        writer->array = bt_json_begin_array(writer->pending);
    if (writer->format == formats)
        writer->widths = g_new0(int, chosen->len);
    if (writer->format->heading)
        writer->format->heading(writer);
    output->media_type = writer->format->media_type;
    return writer;
}

void bt_writer_free(BtWriter *writer)
{
    g_clear_pointer(&writer->array, bt_json_end);
    g_string_free(writer->pending, true);
    g_string_free(writer->time, true);
    g_string_free(writer->null, true);
    g_strfreev(writer->around);
    g_free(writer->columns);
    g_free(writer->widths);
    g_clear_error(&writer->failure);
    g_free(writer);
}

void bt_writer_render(BtWriter *writer, GString *line, BtValues row)
{
    const Format *format = writer->format;

    g_string_assign(line, format->open);
    BtJsonWriter *object = format->cell ? NULL : bt_json_begin_bare(line);
    for (guint i = 0; i < writer->chosen->len; i++) {
        BtValue value = row.at[g_array_index(writer->chosen, int, i)];

        if (value.type == BT_REAL)
            value.real = bt_without_noise(value.real);
        if (!format->cell) {
            bt_json_print(line, writer->around[i], strlen(writer->around[i]));
            put_cell(writer, object, column_at(writer, i), value);
        } else {
            format->cell(g_string_append(line, i ? format->between : ""), column_at(writer, i),
                         value);
        }
    }
    if (object)
        bt_json_escape_controls(
            g_string_append(bt_json_end(object), writer->around[writer->chosen->len]));
    g_string_append(line, format->close);
}

static void append_blanks(GString *out, long count)
{
    while (count-- > 0)
        g_string_append_c(out, ' ');
}

/* Goes over the pending cells twice: to measure them, then to pad them. */
static void align(BtWriter *writer)
{
    g_autoptr(GString) cells = g_steal_pointer(&writer->pending);
    guint count = writer->chosen->len;

    writer->pending = g_string_new(NULL);
    for (int pass = 0; pass < 2; pass++) {
        const char *cell = cells->str;
        for (guint i = 0; *cell; i = (i + 1) % count) {
            gssize size = (gssize)strcspn(cell, "\t\n");
            long length = g_utf8_strlen(cell, size), room = writer->widths[i] - length;
            bool last = i + 1 == count, right = is_numeric(column_at(writer, i));

            if (pass == 0 && room < 0)
                writer->widths[i] = (int)MIN(length, WIDEST_ALIGNED);
            if (pass == 1) {
                append_blanks(writer->pending, right ? room : 0);
                g_string_append_len(writer->pending, cell, size);
                append_blanks(writer->pending, right || last ? 0 : room);
                g_string_append(writer->pending, last ? "\n" : "  ");
            }
            cell += size + 1;
        }
    }
}

static void flush(BtWriter *writer)
{
    BtViewOutput *output = writer->output;

    if (writer->widths)
        align(writer);
    if (!writer->failure)
        output->write(output->context, writer->pending->str, writer->pending->len,
                      &writer->failure);
    g_string_truncate(writer->pending, 0);
}

bool bt_writer_add(BtWriter *writer, const char *line)
{
    writer->rows++;
    g_string_append(writer->array ? bt_json_next(writer->array, NULL) : writer->pending, line);
    if (writer->widths ? writer->rows % ROWS_MEASURED == 0 : writer->pending->len >= FLUSH_BYTES)
        flush(writer);
    return !writer->failure;
}

bool bt_writer_finish(BtWriter *writer, GError **error)
{
    if (writer->array) {
        g_string_append_c(writer->pending, '\n');
        g_string_append_c(bt_json_end(g_steal_pointer(&writer->array)), '\n');
    }
    flush(writer);
    if (!writer->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&writer->failure));
    return false;
}
