#include "analysis/detect/detect.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "formats/csv.h"

typedef struct {
    const char *name;
    GPtrArray *commits;
    GArray *values;     /* one for each commit */
    GHashTable *places; /* a commit to its index, from 1 */
} Series;

static void free_series(void *data)
{
    Series *series = data;

    g_ptr_array_unref(series->commits);
    g_array_unref(series->values);
    g_hash_table_unref(series->places);
    g_free(series);
}

/* Both texts are interned. A commit that comes again keeps its place, and takes the later value. */
static void add_point(GPtrArray *all, GHashTable *by_name, char *name, char *commit, double value)
{
    Series *series = g_hash_table_lookup(by_name, name);

    if (!series) {
        series = g_new(Series, 1);
        *series = (Series){name, g_ptr_array_new(), g_array_new(false, false, sizeof(double)),
                           g_hash_table_new(NULL, NULL)};
        g_ptr_array_add(all, series);
        g_hash_table_insert(by_name, name, series);
    }
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(series->places, commit));
    if (!place) {
        g_ptr_array_add(series->commits, commit);
        place = g_array_append_val(series->values, value)->len;
        g_hash_table_insert(series->places, commit, GUINT_TO_POINTER(place));
    } else if (!isnan(value)) {
        g_array_index(series->values, double, place - 1) = value;
    }
}

static bool is_header(const BtCsv *csv)
{
    return bt_csv_column(csv, "series") >= 0 && bt_csv_column(csv, "commit") >= 0 &&
           bt_csv_column(csv, "value") >= 0;
}

static bool read_table(const char *path, GPtrArray *all, GStringChunk *texts, GError **error)
{
    g_autoptr(BtInput) input = bt_input_open(path, error);
    g_autoptr(BtCsv) csv = input ? bt_csv_open(input, is_header, error) : NULL;
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    int status = -1;

    while (csv && (status = bt_csv_next(csv, error)) > 0) {
        const char *name = bt_csv_text(csv, bt_csv_column(csv, "series"));
        const char *commit = bt_csv_text(csv, bt_csv_column(csv, "commit"));
        double value;

        if (!name || !commit)
            return bt_csv_fail(csv, bt_csv_column(csv, name ? "commit" : "series"), error,
                               "it is empty");
        if (!bt_csv_number(csv, bt_csv_column(csv, "value"), &value, error))
            return false;
        add_point(all, by_name, g_string_chunk_insert_const(texts, name),
                  g_string_chunk_insert_const(texts, commit), value);
    }
    return status == 0;
}

static void append_changes(GString *out, const Series *series)
{
    g_autoptr(GArray) changes =
        bt_detect((const double *)(void *)series->values->data, series->values->len, 1);

    for (guint i = 0; i < changes->len; i++) {
        const BtChange *change = &g_array_index(changes, BtChange, i);
        const double figures[] = {change->before, change->after, change->after / change->before};

        bt_append_csv_cell(out, series->name);
        bt_append_csv_cell(g_string_append_c(out, ','), series->commits->pdata[change->index]);
        for (size_t j = 0; j < G_N_ELEMENTS(figures); j++) {
            g_string_append_c(out, ',');
            if (isfinite(figures[j]))
                bt_append_double(out, bt_round_for_display(figures[j]));
        }
        g_string_append_c(out, '\n');
    }
}

static bool run_detect(BtInvocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_series);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);

    if (!invocation->operands[0] || invocation->operands[1])
        return bt_fail(error, BT_ERROR_USAGE, "give one CSV file, or - for standard input");
    if (!read_table(invocation->operands[0], all, texts, error))
        return false;
    g_autoptr(GString) out = g_string_new("series,commit,before,after,ratio\n");
    for (guint i = 0; i < all->len; i++)
        append_changes(out, all->pdata[i]);
    return bt_output_text(out, error);
}

const BtSubcommand bt_cmd_detect = {
    .name = "detect",
    .summary = "Find the commits at which any series in a table changed its level",
    .operands = "FILE.csv",
    .description = "The table has the columns series, commit and value, with each series' rows "
                   "oldest first. An empty value is a gap. Each change is printed with the first "
                   "commit at its new level.",
    .examples = "buildtrend detect benchmarks.csv",
    .run = run_detect,
};
