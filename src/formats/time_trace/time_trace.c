#include "formats/time_trace/time_trace.h"

#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json.h"
#include "formats/json_cursor.h"
#include "formats/time_trace/costs.h"
#include "formats/time_trace/family.h"
#include "model/key.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_US (365.0 * BT_DAY_MS * 1000)

typedef struct {
    const char *name, *phase;
    char *detail;
    double start_us, length_us;
} Event;

typedef struct {
    BtCosts *headers, *templates, *phases;
    GArray *begun; /* Event: those of "b" that wait for their "e" */
    GString *key;
    double beginning_us;
    Event compile;
    size_t events, compiles;
    size_t bad_event; /* the first whose times make no sense, from 1 */
} Trace;

static bool is_one_of(const char *name, const char *first, const char *second)
{
    return bt_equal(name, first) || bt_equal(name, second);
}

static void add_span(Trace *trace, const Event *event)
{
    bool is_header = bt_equal(event->name, "Source");
    bool is_template = is_one_of(event->name, "InstantiateClass", "InstantiateFunction");
    bool is_phase = is_one_of(event->name, "Frontend", "Backend");
    bool is_compile = bt_equal(event->name, "ExecuteCompiler");

    if (!is_header && !is_template && !is_phase && !is_compile)
        return;
    /* Negated, so that NAN fails it too. */
    if (!(fabs(event->start_us) <= LONGEST_US && event->length_us >= 0 &&
          event->length_us <= LONGEST_US)) {
        trace->bad_event = trace->bad_event ? trace->bad_event : trace->events;
        return;
    }

    int64_t start_us = llround(event->start_us), end_us = start_us + llround(event->length_us);
    if (is_compile) {
        trace->compile = *event;
        trace->compiles++;
    } else if (is_phase) {
        bt_costs_add(trace->phases, event->name, NULL, start_us, end_us);
    } else if (is_header && bt_nonempty(event->detail)) {
        bt_header_key(trace->key, g_strdelimit(event->detail, "\\", '/'), NULL, NULL);
        bt_costs_add(trace->headers, trace->key->str, NULL, start_us, end_us);
    } else if (bt_nonempty(event->detail)) {
        bt_template_family(trace->key, event->detail);
        bt_costs_add(trace->templates, event->detail, trace->key->str, start_us, end_us);
    }
}

/* From clang 19 on a header is a pair of events, and only the first has the path. */
static void add_event(Trace *trace, const Event *event)
{
    GArray *begun = trace->begun;

    trace->events++;
    if (bt_equal(event->phase, "X")) {
        add_span(trace, event);
    } else if (bt_equal(event->phase, "b")) {
        g_array_append_vals(begun, event, 1);
    } else if (bt_equal(event->phase, "e") && begun->len) {
        Event whole = g_array_index(begun, Event, begun->len - 1);
        g_array_set_size(begun, begun->len - 1);
        whole.length_us = event->start_us - whole.start_us;
        add_span(trace, &whole);
    }
}

static void read_arguments(BtJsonCursor *json, Event *event)
{
    for (const char *member; (member = bt_json_next_member(json));) {
        if (bt_equal(member, "detail"))
            event->detail = bt_json_take_string(json);
        else
            bt_json_skip(json);
    }
}

static void read_event(BtJsonCursor *json, Trace *trace)
{
    Event event = {.start_us = NAN, .length_us = NAN};

    for (const char *member; (member = bt_json_next_member(json));) {
        if (g_str_equal(member, "name"))
            event.name = bt_json_take_string(json);
        else if (g_str_equal(member, "ph"))
            event.phase = bt_json_take_string(json);
        else if (g_str_equal(member, "ts"))
            event.start_us = bt_json_take_number(json);
        else if (g_str_equal(member, "dur"))
            event.length_us = bt_json_take_number(json);
        else if (!g_str_equal(member, "args"))
            bt_json_skip(json);
        else if (bt_json_enter(json, '{'))
            read_arguments(json, &event);
    }
    add_event(trace, &event);
}

static void read_members(BtJsonCursor *json, Trace *trace)
{
    for (const char *member; (member = bt_json_next_member(json));) {
        if (bt_equal(member, "beginningOfTime")) {
            trace->beginning_us = bt_json_take_number(json);
        } else if (!bt_equal(member, "traceEvents")) {
            bt_json_skip(json);
        } else if (bt_json_enter(json, '[')) {
            while (bt_json_next_item(json)) {
                if (bt_json_enter(json, '{'))
                    read_event(json, trace);
            }
        }
    }
}

static bool parse(GString *text, const char *name, Trace *trace, GError **error)
{
    if (!bt_mend_encoding(text))
        bt_warn("%s: bytes that are not UTF-8 are replaced", name);

    BtJsonCursor json = bt_json_cursor(text);
    if (bt_json_enter(&json, '{'))
        read_members(&json, trace);
    if (!bt_json_cursor_finish(&json, name, error))
        return false;
    if (trace->bad_event)
        return bt_fail(error, BT_ERROR_INPUT,
                       "%s: event %zu has no valid 'ts' and 'dur' in microseconds", name,
                       trace->bad_event);
    return trace->compiles == 1 ||
           bt_fail(error, BT_ERROR_NOT_FOUND,
                   "%s: not the trace of one compile: it has %zu ExecuteCompiler events", name,
                   trace->compiles);
}

static void drop_suffix(GString *path, const char *suffix)
{
    size_t length = strlen(suffix);

    if (path->len > length && g_ascii_strcasecmp(path->str + path->len - length, suffix) == 0)
        g_string_truncate(path, path->len - length);
}

/* clang names a trace after the object file, with the last extension replaced. NULL for an input
 * that has no path. */
static char *object_path(const BtInput *input)
{
    if (!bt_input_path(input))
        return NULL;

    g_autofree char *named_folder = g_path_get_dirname(bt_input_path(input));
    g_autofree char *folder = realpath(named_folder, NULL);
    g_autofree char *name = g_path_get_basename(bt_input_path(input));
    g_autofree char *path = g_build_filename(bt_or(folder, named_folder), name, NULL);
    g_autoptr(GString) stem = g_string_new(path);

    drop_suffix(stem, ".gz");
    drop_suffix(stem, ".zst");
    drop_suffix(stem, ".json");
    g_autofree char *on_windows = g_strconcat(stem->str, ".obj", NULL);
    g_string_append(stem, g_file_test(on_windows, G_FILE_TEST_EXISTS) ? ".obj" : ".o");
    return g_utf8_make_valid(stem->str, -1);
}

static void give_command(const Trace *trace, const char *object, BtPart *part, BtSink *sink)
{
    static const char *const phases[][2] = {{"Frontend", "frontend_seconds"},
                                            {"Backend", "backend_seconds"}};
    char texts[G_N_ELEMENTS(phases)][G_ASCII_DTOSTR_BUF_SIZE];
    BtMeasurement measurements[G_N_ELEMENTS(phases)];
    const BtOutput output = {object, BT_UNKNOWN};
    BtCommand command = BT_COMMAND_INIT;
    double start_ms = (trace->beginning_us + trace->compile.start_us) / 1000;

    command.kind = "compile";
    command.outputs = &output;
    command.output_count = object != NULL;
    command.duration_ms = llround(trace->compile.length_us / 1000);
    if (start_ms > 0 && start_ms < (double)(BT_MAX_TIME_MS - command.duration_ms)) {
        part->start_ms = command.start_ms = llround(start_ms);
        part->end_ms = command.start_ms + command.duration_ms;
    }
    command.measurements = measurements;
    for (size_t i = 0; i < G_N_ELEMENTS(phases); i++) {
        double seconds = bt_costs_seconds(trace->phases, phases[i][0]);
        if (!isnan(seconds))
            measurements[command.measurement_count++] =
                (BtMeasurement){phases[i][1], "numeric/double",
                                g_ascii_formatd(texts[i], sizeof texts[i], "%.15g", seconds)};
    }
    sink->command(sink, &command);
}

static bool read_trace(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(GString) text = bt_input_read_all(input, error);
    g_autoptr(BtCosts) headers = bt_costs_new();
    g_autoptr(BtCosts) templates = bt_costs_new();
    g_autoptr(BtCosts) phases = bt_costs_new();
    g_autoptr(GArray) begun = g_array_new(false, false, sizeof(Event));
    g_autoptr(GString) key = g_string_new(NULL);
    g_autofree char *object = object_path(input);
    Trace trace = {headers, templates, phases, begun, key, .beginning_us = NAN};
    BtPart part = BT_PART_INIT;
    BtReceipt receipt;

    if (!text || !parse(text, bt_input_name(input), &trace, error))
        return false;
    bt_costs_settle(headers);
    bt_costs_settle(templates);
    bt_costs_settle(phases);
    give_command(&trace, object, &part, sink);
    bt_costs_give(headers, BT_STEP_HEADER, sink);
    bt_costs_give(templates, BT_STEP_TEMPLATE, sink);
    part.kind = "trace";
    part.digest = bt_input_digest(input);
    return sink->part(sink, &part, &receipt, error);
}

/* clang leaves `-.json` when it compiles its standard input, as CMake has it do to try it out. */
static bool is_of_probe(const BtInput *input)
{
    g_autofree char *name = g_path_get_basename(bt_input_name(input));

    return bt_equal(name, "-.json");
}

/* ExecuteCompiler comes last, mostly beyond the head, so one of clang's other events will do. */
static bool recognises(const BtInput *input)
{
    static const char *const events[] = {"\"Source\"",
                                         "\"Frontend\"",
                                         "\"ExecuteCompiler\"",
                                         "\"InstantiateClass\"",
                                         "\"ParseClass\"",
                                         "\"ParseTemplate\"",
                                         "\"CodeGen Function\"",
                                         "\"InstantiateFunction\"",
                                         "\"ParseDeclarationOrFunctionDefinition\"",
                                         "\"ParseFunctionDefinition\"",
                                         "\"EvaluateAs"};
    const char *head = bt_input_head(input, NULL);

    if (*bt_skip_blanks(head) != '{' || !strstr(head, "\"traceEvents\"") || is_of_probe(input))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        if (strstr(head, events[i]))
            return true;
    }
    /* One that was cut off within its first event is to be reported too. */
    return !strchr(head, '}');
}

const BtFormat bt_format_time_trace = {"clang time trace", recognises, read_trace,
                                       BT_FORMAT_LOOSE_LAST, .by_product = true};
