/* Google Benchmark's JSON. Each benchmark is a test, and its rows are its repetitions. */
#include "base/each.h"
#include "base/timestamp.h"
#include "formats/format.h"
#include "formats/json_read.h"

/* A row's other numbers are the benchmark's counters. */
static const char *const not_counters[] = {"family_index",
                                           "per_family_instance_index",
                                           "repetitions",
                                           "repetition_index",
                                           "threads",
                                           "real_time",
                                           "cpu_time",
                                           "name",
                                           "run_name",
                                           "label",
                                           NULL};
static const char *const units[] = {"s", "ms", "us", "ns", NULL};

typedef enum { ROW_REPETITION, ROW_MEDIAN, ROW_MEAN, ROW_KINDS } RowKind; /* the best first */

typedef struct {
    char *name, *message;
    BtTestStatus status;
    RowKind kind;    /* of the rows that `figures` are from */
    json_t *figures; /* for each name, an array with the number of each such row */
} Benchmark;

typedef struct {
    GPtrArray *benchmarks;
    GHashTable *by_name;
    int64_t start_ms;
    bool in_list;
} Reader;

static void free_benchmark(void *data)
{
    Benchmark *it = data;

    g_free(it->name);
    g_free(it->message);
    json_decref(it->figures);
    g_free(it);
}

static Benchmark *benchmark_named(const Reader *reader, const char *name)
{
    Benchmark *it = g_hash_table_lookup(reader->by_name, name);

    if (!it) {
        it = g_new(Benchmark, 1);
        *it = (Benchmark){g_strdup(name), NULL, BT_TEST_PASSED, ROW_KINDS, json_object()};
        g_ptr_array_add(reader->benchmarks, it);
        g_hash_table_insert(reader->by_name, it->name, it);
    }
    return it;
}

static void add_figure(const Benchmark *it, const char *name, double value)
{
    if (!isfinite(value))
        return;
    if (!json_object_get(it->figures, name))
        json_object_set_new(it->figures, name, json_array());
    json_array_append_new(json_object_get(it->figures, name), json_real(value));
}

static bool add_time(const Benchmark *it, const json_t *row, const char *field, GError **error)
{
    const json_t *unit_given = json_object_get(row, "time_unit"),
                 *given = bt_json_given(row, field);
    int unit = unit_given ? bt_word_index(units, bt_or(json_string_value(unit_given), "")) : 3;
    double seconds = bt_json_number(given) / pow(1000, unit);

    if (unit < 0)
        return bt_fail(error, BT_ERROR_INPUT, "'time_unit' must be ns, us, ms or s");
    if (given && !(seconds >= 0 && seconds <= bt_ms_to_seconds(BT_MAX_TIME_MS)))
        return bt_fail(error, BT_ERROR_INPUT, "'%s' is not a duration", field);
    add_figure(it, field, seconds);
    return true;
}

static bool add_figures(const Benchmark *it, json_t *row, GError **error)
{
    for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at)) {
        const char *name = json_object_iter_key(at);
        /* An aggregate's `iterations` are its repetitions. */
        bool is_own = g_strv_contains(not_counters, name) ||
                      (it->kind != ROW_REPETITION && bt_equal(name, "iterations"));
        if (!is_own)
            add_figure(it, name, bt_json_number(json_object_iter_value(at)));
    }
    return add_time(it, row, "real_time", error) && add_time(it, row, "cpu_time", error);
}

static RowKind kind_of(const json_t *row)
{
    const char *aggregate = bt_json_nonempty(row, "aggregate_name");

    return bt_equal(aggregate, "median")                                       ? ROW_MEDIAN
           : bt_equal(aggregate, "mean")                                       ? ROW_MEAN
           : aggregate || bt_equal(bt_json_text(row, "run_type"), "aggregate") ? ROW_KINDS
                                                                               : ROW_REPETITION;
}

static bool take_row(Reader *reader, json_t *row, GError **error)
{
    const char *name = bt_or(bt_json_nonempty(row, "run_name"), bt_json_nonempty(row, "name"));
    bool failed = json_is_true(json_object_get(row, "error_occurred"));
    RowKind kind = kind_of(row);

    if (!name)
        return bt_fail(error, BT_ERROR_INPUT, "a benchmark must be an object with a 'name'");
    if (kind == ROW_KINDS)
        return true;
    Benchmark *it = benchmark_named(reader, name);
    if (failed || json_is_true(json_object_get(row, "skipped"))) {
        if (it->status != BT_TEST_FAILED) {
            it->status = failed ? BT_TEST_FAILED : BT_TEST_NOT_RUN;
            g_free(it->message);
            it->message = g_strdup(bt_json_text(row, failed ? "error_message" : "skip_message"));
        }
        return true;
    }
    if (!json_object_get(row, "real_time"))
        return bt_fail(error, BT_ERROR_INPUT, "a benchmark lacks 'real_time'");
    if (kind < it->kind) {
        json_object_clear(it->figures);
        it->kind = kind;
    }
    return kind > it->kind || add_figures(it, row, error);
}

static BtJsonUse use_value(void *context, const BtJsonToken *token)
{
    Reader *reader = context;

    if (token->depth == 1)
        reader->in_list = bt_equal(token->key, "benchmarks");
    if (token->depth <= 1)
        return token->depth == 0 || reader->in_list || bt_equal(token->key, "context")
                   ? BT_JSON_ENTER
                   : BT_JSON_SKIP;
    return reader->in_list || bt_equal(token->key, "date") ? BT_JSON_KEEP : BT_JSON_SKIP;
}

static bool take_value(void *context, json_t *value, G_GNUC_UNUSED size_t line, GError **error)
{
    Reader *reader = context;
    BtTimeSpan date;

    if (reader->in_list)
        return take_row(reader, value, error);
    /* Old versions write the date as the locale does. Such a file counts as having none. */
    if (json_is_string(value) && bt_time_parse(json_string_value(value), &date, NULL))
        reader->start_ms = date.start_ms;
    return true;
}

/* The library writes NaN and Infinity bare, which JSON does not allow. */
static GString *with_nulls(const char *text, size_t size)
{
    static const char *const words[] = {"NaN", "Infinity", "nan", "inf"};
    GString *out = g_string_sized_new(size);
    bool quoted = false;

    for (const char *at = text, *end = at + size; at < end;) {
        const char *rest = NULL;
        for (size_t i = 0; !quoted && !rest && i < G_N_ELEMENTS(words); i++) {
            const char *word = at + (*at == '-');
            rest = strncmp(word, words[i], strlen(words[i])) ? NULL : word + strlen(words[i]);
        }
        if (rest) {
            g_string_append(out, "null");
            at = rest;
            continue;
        }
        if (quoted && *at == '\\' && at + 1 < end)
            g_string_append_c(out, *at++);
        else if (*at == '"')
            quoted = !quoted;
        g_string_append_c(out, *at++);
    }
    return out;
}

static int ascending(const void *a, const void *b)
{
    return BT_COMPARE(*(const double *)a, *(const double *)b);
}

static double median_of(const json_t *numbers)
{
    size_t count = json_array_size(numbers);
    g_autofree double *values = g_new(double, count);

    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(numbers, i));
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

static void give_benchmark(const Benchmark *it, BtSink *sink)
{
    g_autoptr(GArray) measurements = g_array_new(false, false, sizeof(BtMeasurement));
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    BtTest test = BT_TEST_INIT;

    for (void *at = it->status == BT_TEST_PASSED ? json_object_iter(it->figures) : NULL; at;
         at = json_object_iter_next(it->figures, at)) {
        const char *name = json_object_iter_key(at);
        char *text = g_malloc(G_ASCII_DTOSTR_BUF_SIZE);
        /* The last digits of a double only show the conversion of the unit. */
        g_ptr_array_add(texts, g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.14g",
                                               median_of(json_object_iter_value(at))));
        BtMeasurement figure = {bt_equal(name, "cpu_time") ? "cpu_time_seconds" : name,
                                "numeric/double", text};
        if (bt_equal(name, "real_time"))
            bt_parse_double(text, &test.seconds);
        else
            g_array_append_val(measurements, figure);
    }
    test.name = it->name;
    test.status = it->status;
    test.details = BT_BENCHMARK;
    test.output = it->message;
    test.output_size = it->message ? strlen(it->message) : 0;
    test.measurements = (const BtMeasurement *)(void *)measurements->data;
    test.measurement_count = measurements->len;
    sink->test(sink, &test);
}

static bool read_benchmarks(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(GString) text = bt_input_read_all(input, error);
    g_autoptr(GString) json = text ? with_nulls(text->str, text->len) : NULL;
    g_autoptr(GPtrArray) benchmarks = g_ptr_array_new_with_free_func(free_benchmark);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {benchmarks, by_name, BT_UNKNOWN};
    BtPart part = BT_PART_INIT;

    if (!json || !bt_json_read_text(bt_input_name(input), json->str, json->len,
                                    &(BtJsonVisitor){use_value, take_value, &reader}, error))
        return false;
    BT_EACH_POINTER (const Benchmark, it, benchmarks)
        give_benchmark(it, sink);
    part.start_ms = reader.start_ms; /* the file does not tell how long the run took */
    return bt_format_give_part(sink, part, "benchmarks", input, error);
}

/* Counts what only this format has. */
static BtJsonUse note_key(void *seen, const BtJsonToken *token)
{
    if (token->depth == 1 && token->type == JSON_ARRAY && bt_equal(token->key, "benchmarks"))
        *(unsigned *)seen |= 1;
    if ((token->depth == 2 && bt_equal(token->key, "num_cpus")) ||
        (token->depth == 3 &&
         (bt_equal(token->key, "real_time") || bt_equal(token->key, "run_type"))))
        *(unsigned *)seen |= 2;
    return BT_JSON_ENTER;
}

static bool recognises(const BtInput *input)
{
    size_t size;
    const char *head = bt_input_head(input, &size);
    unsigned seen = 0;

    /* The head may end anywhere, and a fault is for the reader to report. */
    if (!strstr(head, "\"benchmarks\""))
        return false;
    g_autoptr(GString) json = with_nulls(head, size);
    bt_json_read_text(NULL, json->str, json->len, &(BtJsonVisitor){note_key, .context = &seen},
                      NULL);
    return seen == 3;
}

const BtFormat bt_format_benchmark = {"Google Benchmark JSON", recognises, read_benchmarks};
