/* The targets for each row of the table of formats: import into a store, and read it all back. */
#include "fuzz.h"

#include "formats/formats.h"
#include "formats/import.h"
#include "formats/stream.h"
#include "views/views.h"

#include <string.h>

enum { BUILDS_READ_BACK = 2 };

static const BtImportOptions options = {
    .start_ms = BT_UNKNOWN,
    .fallback = {.site = "site", .name = "name", .stamp = "20260105-0400-Nightly"},
};

static const BtFormat *format_of(const char *bytes, size_t size)
{
    g_autoptr(BtInput) input = bt_input_from_memory("input", bytes, size, NULL);

    return input ? bt_format_of(input) : NULL;
}

static bool import(BtSink *sink, const char *bytes, size_t size, GError **error)
{
    g_autoptr(BtInput) input = bt_input_from_memory("input", bytes, size, error);
    g_autoptr(BtImport) call = bt_import_new(sink, &options);

    return input && bt_import_input(call, input, error);
}

static bool store_bytes(BtStore *store, const char *bytes, size_t size, GError **error)
{
    g_autoptr(BtSink) sink = bt_store_sink_new(store);

    return import(sink, bytes, size, error);
}

static bool keep_batch(void *context, const BtSpool *batch, G_GNUC_UNUSED GArray *receipts,
                       GError **error)
{
    *(GString **)context = bt_spool_head(batch, (size_t)bt_spool_size(batch), error);
    return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no server to give receipts");
}

/* What `import` would send to a server; NULL if nothing. */
static GString *as_stream(const char *bytes, size_t size)
{
    GString *stream = NULL;
    g_autoptr(BtSink) sink = bt_stream_sink_new(keep_batch, &stream);

    import(sink, bytes, size, NULL);
    return stream;
}

static json_t *list_builds(BtStore *store)
{
    g_autoptr(GString) text = fuzz_ask_view(store, "builds", "format=json");

    g_assert_nonnull(text);
    return fuzz_parse_json(text);
}

static void read_views(BtStore *store, int build_id, const char *format)
{
    g_autofree char *query = g_strdup_printf("build=%d&columns=all&format=%s", build_id, format);

    for (const BtView *const *view = bt_views; *view; view++) {
        GString *text = fuzz_ask_view(store, (*view)->name, query);
        if (text)
            g_string_free(text, true);
    }
}

static void read_as_cdash(BtStore *store, int build_id)
{
    g_autofree char *rest = g_strdup_printf("buildid=%d", build_id);
    g_autofree char *graphql = g_strdup_printf(
        "{build(id:%d){startTime endTime configureDuration buildDuration testDuration "
        "site{mostRecentInformation{processorClockFrequency}} updateStep{revision} configure{log} "
        "children{edges{node{name}}} targets{edges{node{cumulativeDuration}}} "
        "commands{edges{node{startTime duration outputs{edges{node{size}}}}}} "
        "tests{edges{node{runningTime output testMeasurements{value}}}} "
        "buildErrors{edges{node{logLine}}} sections{edges{node{startTime seconds}}}}}",
        build_id);
    g_autoptr(json_t) answer = fuzz_ask_graphql(store, graphql, strlen(graphql), NULL);

    g_assert_nonnull(json_object_get(answer, "data"));
    fuzz_ask_rest(store, "buildSummary", rest);
}

static void run(const FuzzTarget *target, const char *bytes, size_t size)
{
    static const char *const other_formats[] = {"table", "csv", "markdown"};
    /* Making a store costs more than most runs, so one serves until something is kept in it. */
    static BtStore *store;
    g_autoptr(GError) error = NULL;

    if (format_of(bytes, size) != target->format)
        return;
    if (!store)
        store = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, NULL);

    bool stored = store_bytes(store, bytes, size, &error);
    fuzz_check_outcome(stored, error);
    g_autoptr(json_t) builds = list_builds(store);
    if (!stored) {
        g_assert_cmpuint(json_array_size(builds), ==, 0);
        return;
    }
    for (size_t i = 0; i < MIN(json_array_size(builds), BUILDS_READ_BACK); i++) {
        int id = (int)json_number_value(json_object_get(json_array_get(builds, i), "id"));
        read_views(store, id, "json");
        read_views(store, id, other_formats[size % G_N_ELEMENTS(other_formats)]);
        read_as_cdash(store, id);
    }

    /* What a store takes, a server must take too. */
    g_autoptr(GString) stream = as_stream(bytes, size);
    g_assert_true(stream || json_array_size(builds) == 0);
    if (stream)
        store_bytes(store, stream->str, stream->len, &error);
    g_assert_no_error(error);
    g_clear_pointer(&store, bt_store_close);
}

static void run_alone(const FuzzTarget *target, const char *bytes, size_t size)
{
    GString *stream = format_of(bytes, size) == target->format ? as_stream(bytes, size) : NULL;

    if (stream)
        g_string_free(stream, true);
}

static void seed(const FuzzTarget *target, const char *bytes, size_t size)
{
    if (format_of(bytes, size) == target->format) {
        fuzz_add_seed(bytes, size);
    } else if (target->format == &bt_format_stream) {
        g_autoptr(GString) stream = as_stream(bytes, size);
        if (stream)
            fuzz_add_seed(stream->str, stream->len);
    }
}

FuzzTarget fuzz_reader_target(const BtFormat *format, bool alone)
{
    return (FuzzTarget){format->name, alone ? run_alone : run, seed, format};
}
