#include "views/table.h"

#include "base/text.h"
#include "model/metric.h"
#include "views/writer.h"

#include <string.h>

const BtParamSpec bt_table_params[] = {
    {"format", "FORMAT", "The output format",
     BT_CHOICES("table", "json", "jsonl", "csv", "markdown")},
    {"columns", "A,B,...", "The columns to write, or 'all'"},
    {"match", "TEXT", "Only rows whose key has this text, in any letter case"},
    {"sort", "[-]COLUMN", "Order by this column; with a minus, largest first"},
    {"limit", "N", "At most this many rows"},
    {NULL},
};

enum { LONGEST_HINT = 400 }; /* it must fit into an HTTP header */

/* A row that waits to be sorted, with its cells already written. */
typedef struct {
    BtValue rank;
    guint arrival;
    char *line;
} Held;

struct BtTable {
    const BtColumn *columns;
    size_t column_count;
    GArray *chosen; /* indices of columns */
    const char *match;
    int sort_column; /* or -1 */
    bool descending;
    int64_t limit, added;
    GArray *held;
    bool is_cut, for_people;
    GString *line;
    BtValue *row; /* scratch */
    BtWriter *writer;
    char *hint, *note;
};

static int find_column(const BtTable *table, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < table->column_count; i++) {
        if (bt_equal(table->columns[i].name, name))
            return (int)i;
        g_string_append_printf(names, "%s%s", i ? ", " : "", table->columns[i].name);
    }
    bt_fail(error, BT_ERROR_USAGE, "there is no column '%s'; choose from %s", name, names->str);
    return -1;
}

static bool choose_columns(BtTable *table, const char *list, GError **error)
{
    bool all = bt_equal(list, "all");

    if (list && !all) {
        g_auto(GStrv) names = g_strsplit(list, ",", (int)table->column_count + 1);
        for (char **name = names; *name; name++) {
            int index = find_column(table, g_strstrip(*name), error);
            if (index < 0)
                return false;
            g_array_append_val(table->chosen, index);
        }
        return true;
    }
    for (int i = 0; i < (int)table->column_count; i++) {
        unsigned use = table->columns[i].use;
        if (all || i == table->sort_column ||
            (table->for_people ? use & BT_BRIEF : !(use & BT_ON_REQUEST)))
            g_array_append_val(table->chosen, i);
    }
    return true;
}

static void clear_held(void *data)
{
    Held *held = data;

    if (held->rank.type == BT_TEXT)
        g_free((char *)held->rank.text);
    g_free(held->line);
}

BtTable *bt_table_new(const BtColumn *columns, const BtParams *params, BtViewOutput *output,
                      GError **error)
{
    g_autoptr(BtTable) table = g_new0(BtTable, 1);
    const char *format = bt_or(bt_params_get(params, "format"), output->default_format);
    const char *sort = bt_params_get(params, "sort");

    table->columns = columns;
    while (columns[table->column_count].name)
        table->column_count++;
    table->row = g_new(BtValue, table->column_count);
    table->chosen = g_array_new(false, false, sizeof(int));
    table->held = g_array_new(false, false, sizeof(Held));
    g_array_set_clear_func(table->held, clear_held);
    table->line = g_string_new(NULL);
    table->match = bt_params_get(params, "match");
    table->for_people = bt_format_is_for_people(format);
    table->limit = INT64_MAX;
    table->descending = sort && *sort == '-';
    table->sort_column = sort ? find_column(table, sort + table->descending, error) : -1;
    if ((sort && table->sort_column < 0) ||
        !bt_params_get_int(params, "limit", 0, INT64_MAX, &table->limit, error) ||
        !choose_columns(table, bt_params_get(params, "columns"), error))
        return NULL;
    table->writer = bt_writer_new(format, columns, table->chosen,
                                  bt_or(bt_params_get(params, "metric"), "seconds"), output);
    return g_steal_pointer(&table);
}

void bt_table_free(BtTable *table)
{
    g_clear_pointer(&table->writer, bt_writer_free);
    g_array_unref(table->chosen);
    g_array_unref(table->held);
    g_string_free(table->line, true);
    g_free(table->row);
    g_free(table->hint);
    g_free(table->note);
    g_free(table);
}

static bool is_column(const BtTable *table, int index, const char *name)
{
    return index >= 0 && bt_equal(table->columns[index].name, name);
}

bool bt_table_wants(const BtTable *table, const char *column)
{
    for (guint i = 0; i < table->chosen->len; i++) {
        if (is_column(table, g_array_index(table->chosen, int, i), column))
            return true;
    }
    return is_column(table, table->sort_column, column);
}

int64_t bt_table_top(const BtTable *table, const char *column)
{
    bool is_top = is_column(table, table->sort_column, column) && table->descending &&
                  !table->match && table->limit < INT64_MAX;

    return is_top ? table->limit : 0;
}

static bool matches(const BtTable *table, BtValues row)
{
    for (size_t i = 0; table->match && i < row.count; i++) {
        if (table->columns[i].use & BT_MATCHED && row.at[i].type == BT_TEXT &&
            strcasestr(row.at[i].text, table->match))
            return true;
    }
    return !table->match;
}

static double number_of(BtValue value)
{
    return value.type == BT_INT ? (double)value.integer : value.real;
}

/* What is absent comes last in either direction, and equals keep their order. */
static int compare_held(const void *a, const void *b, void *table)
{
    const Held *left = a, *right = b;
    int order;

    if (left->rank.type == BT_NULL || right->rank.type == BT_NULL)
        order = (left->rank.type == BT_NULL) - (right->rank.type == BT_NULL);
    else if (left->rank.type == BT_TEXT)
        order = strcmp(left->rank.text, right->rank.text);
    else
        order = BT_COMPARE(number_of(left->rank), number_of(right->rank));
    if (((BtTable *)table)->descending && left->rank.type != BT_NULL && right->rank.type != BT_NULL)
        order = -order;
    return order ? order : BT_COMPARE(left->arrival, right->arrival);
}

static void sort_and_cut(BtTable *table)
{
    g_array_sort_with_data(table->held, compare_held, table);
    if (table->held->len > table->limit)
        g_array_set_size(table->held, (guint)table->limit);
}

static void hold(BtTable *table, BtValues row)
{
    Held held = {row.at[table->sort_column], (guint)table->added++, NULL};

    /* Once cut, the row at the limit is one that every later row has to beat. */
    if (table->is_cut &&
        compare_held(&held, &g_array_index(table->held, Held, table->limit - 1), table) > 0)
        return;
    bt_writer_render(table->writer, table->line, row);
    held.line = g_strndup(table->line->str, table->line->len);
    if (held.rank.type == BT_TEXT)
        held.rank.text = g_strdup(held.rank.text);
    g_array_append_val(table->held, held);
    if (table->held->len / 2 >= table->limit) {
        sort_and_cut(table);
        table->is_cut = true;
    }
}

bool bt_table_add(BtTable *table, BtValues row)
{
    g_assert(row.count == table->column_count);
    if (table->limit == 0 || (table->sort_column < 0 && table->added >= table->limit))
        return false;
    if (!matches(table, row))
        return true;
    if (table->sort_column >= 0) {
        hold(table, row);
        return true;
    }
    bt_writer_render(table->writer, table->line, row);
    return bt_writer_add(table->writer, table->line->str) && ++table->added < table->limit;
}

void bt_table_set_step(BtTable *table, BtStepKind kind)
{
    bt_writer_set_step(table->writer, kind);
}

void bt_table_set_hint(BtTable *table, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (!table->hint)
        table->hint = bt_text_shorten(text, LONGEST_HINT);
}

void bt_table_set_note(BtTable *table, const char *text)
{
    g_free(table->note);
    table->note = bt_text_shorten(text, LONGEST_HINT);
}

const char *bt_table_hint(const BtTable *table)
{
    return bt_table_is_empty(table) ? table->hint : table->note;
}

bool bt_table_is_for_people(const BtTable *table)
{
    return table->for_people;
}

bool bt_table_is_empty(const BtTable *table)
{
    return table->added == 0;
}

bool bt_table_add_step(BtTable *table, BtValues own, BtStepKind kind, const void *step)
{
    memcpy(table->row, own.at, own.count * sizeof *own.at);
    for (size_t i = own.count; i < table->column_count; i++) {
        const BtMetric *metric = bt_metric_find(table->columns[i].name);
        int64_t value =
            kind == BT_STEP_COMMAND ? bt_command_get(step, metric) : bt_target_get(step, metric);

        table->row[i] =
            metric->unit == BT_UNIT_SECONDS ? bt_real(bt_ms_to_seconds(value)) : bt_int(value);
    }
    return bt_table_add(table, (BtValues){table->row, table->column_count});
}

bool bt_table_finish(BtTable *table, GError **error)
{
    sort_and_cut(table);
    for (guint i = 0; i < table->held->len; i++)
        bt_writer_add(table->writer, g_array_index(table->held, Held, i).line);
    return bt_writer_finish(table->writer, error);
}
