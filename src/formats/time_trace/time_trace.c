#include "formats/time_trace/time_trace.h"

#include "base/params.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json_read.h"
#include "formats/time_trace/costs.h"
#include "formats/time_trace/family.h"
#include "model/key.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_US (365.0 * BT_DAY_MS * 1000)

typedef enum { OTHER, SOURCE, CLASS, FUNCTION, FRONTEND, BACKEND, COMPILE, NAMES } Name;
static const char *const names[NAMES] = {
    "",         "Source",  "InstantiateClass", "InstantiateFunction",
    "Frontend", "Backend", "ExecuteCompiler"};

typedef struct {
    Name name;
    char phase;
    double start_us, length_us;
    size_t detail; /* where it starts in the trace's `details` */
} Event;

typedef struct {
    BtCosts *headers, *templates, *phases;
    GArray *begun;    /* Event: those of "b" that wait for their "e" */
    GString *details; /* of those and of `event`, each closed by a NUL */
    GString *key;
    double beginning_us;
    Event event, compile;
    size_t events, compiles;
    size_t bad_event;           /* the first whose times make no sense, from 1 */
    int64_t passes_us;          /* the length of the passes before this one */
    int64_t shift_us, reach_us; /* each pass's spans are put after those of the one before */
    GError *failure;
} Trace;

static void add_span(Trace *trace, const Event *event)
{
    if (event->name == OTHER)
        return;
    /* Negated, so that NAN fails it too. */
    if (!(fabs(event->start_us) <= LONGEST_US && event->length_us >= 0 &&
          event->length_us <= LONGEST_US)) {
        trace->bad_event = trace->bad_event ? trace->bad_event : trace->events;
        return;
    }

    int64_t start_us = trace->shift_us + llround(event->start_us);
    int64_t end_us = start_us + llround(event->length_us);
    trace->reach_us = MAX(trace->reach_us, end_us);
    char *detail = trace->details->str + event->detail;
    g_autofree char *valid =
        g_utf8_validate(detail, -1, NULL) ? NULL : g_utf8_make_valid(detail, -1);
    detail = valid ? valid : detail;
    if (event->name == COMPILE) {
        trace->compile = *event;
        trace->compiles++;
    } else if (event->name == FRONTEND || event->name == BACKEND) {
        bt_costs_add(trace->phases, names[event->name], NULL, start_us, end_us);
    } else if (event->name == SOURCE && *detail) {
        bt_header_key(trace->key, g_strdelimit(detail, "\\", '/'), NULL, NULL);
        bt_costs_add(trace->headers, trace->key->str, NULL, start_us, end_us);
    } else if (*detail) {
        bt_template_family(trace->key, detail);
        bt_costs_add(trace->templates, detail, trace->key->str, start_us, end_us);
    }
}

/* From clang 19 on a header is a pair of events, and only the first has the path. */
static void end_event(Trace *trace)
{
    GArray *begun = trace->begun;
    Event event = trace->event;

    if (event.phase == 'e' && begun->len) {
        event = g_array_index(begun, Event, begun->len - 1);
        event.phase = 'X';
        event.length_us = trace->event.start_us - event.start_us;
        g_array_set_size(begun, begun->len - 1);
    }
    if (event.phase == 'X')
        add_span(trace, &event);
    if (event.phase == 'b') {
        g_array_append_val(begun, event);
        g_string_append_c(trace->details, '\0');
    } else {
        g_string_truncate(trace->details, event.detail);
    }
    trace->event = (Event){.start_us = NAN, .length_us = NAN, .detail = trace->details->len};
}

static double number_of(const BtJsonToken *token)
{
    double value = 0;
    size_t digits = 0;

    if (token->type != JSON_REAL)
        return NAN;
    for (; digits < token->size && g_ascii_isdigit(token->text[digits]); digits++)
        value = value * 10 + (token->text[digits] - '0'); /* the usual case, and much quicker */
    g_autofree char *text = digits < token->size ? g_strndup(token->text, token->size) : NULL;
    return text ? g_ascii_strtod(text, NULL) : value;
}

static Name name_of(const BtJsonToken *token)
{
    Name name = NAMES - 1;

    while (name > OTHER && !(token->size > 0 && *token->text == *names[name] &&
                             token->size == strlen(names[name]) &&
                             memcmp(token->text, names[name], token->size) == 0))
        name--;
    return name;
}

static BtJsonUse read_member(Event *event, const BtJsonToken *token)
{
    if (strcmp(token->key, "ts") == 0)
        event->start_us = number_of(token);
    else if (strcmp(token->key, "dur") == 0)
        event->length_us = number_of(token);
    else if (strcmp(token->key, "ph") == 0 && token->size == 1)
        event->phase = *token->text;
    else if (strcmp(token->key, "name") == 0)
        event->name = name_of(token);
    else if (strcmp(token->key, "args") == 0)
        return BT_JSON_ENTER;
    return BT_JSON_SKIP;
}

static BtJsonUse read_value(void *context, const BtJsonToken *token)
{
    enum { TOP, OF_TRACE, EVENT, OF_EVENT, ARGUMENT };
    Trace *trace = context;

    if (token->depth == OF_EVENT && token->key)
        return read_member(&trace->event, token);
    if (token->depth == EVENT && token->type == JSON_OBJECT) {
        end_event(trace);
        trace->events++;
        return BT_JSON_ENTER;
    }
    if (token->depth == ARGUMENT && token->type == JSON_STRING && bt_equal(token->key, "detail"))
        bt_json_print(g_string_truncate(trace->details, trace->event.detail), token->text,
                      token->size);
    if (token->depth == OF_TRACE && bt_equal(token->key, "beginningOfTime"))
        trace->beginning_us = number_of(token);
    return token->depth == TOP || (token->depth == OF_TRACE && bt_equal(token->key, "traceEvents"))
               ? BT_JSON_ENTER
               : BT_JSON_SKIP;
}

static bool parse(BtInput *input, Trace *trace, GError **error)
{
    const char *name = bt_input_name(input);

    trace->passes_us += llround(trace->compile.length_us);
    trace->shift_us = trace->reach_us;
    trace->beginning_us = NAN;
    trace->events = trace->compiles = 0;
    if (!bt_json_read(input, &(BtJsonVisitor){read_value, .context = trace}, error))
        return false;
    end_event(trace);
    if (trace->bad_event)
        return bt_fail(error, BT_ERROR_INPUT,
                       "%s: event %zu has no valid 'ts' and 'dur' in microseconds", name,
                       trace->bad_event);
    return trace->compiles == 1 ||
           bt_fail(error, BT_ERROR_NOT_FOUND,
                   "%s: not the trace of one compile: it has %zu ExecuteCompiler events", name,
                   trace->compiles);
}

/* clang names a trace after its output, with the last extension replaced. This is a guess at that,
 * and any other input's record of the compile overrides it. NULL for an input with no path. */
static char *object_path(const BtInput *input)
{
    if (!bt_input_path(input))
        return NULL;

    g_autofree char *named_folder = g_path_get_dirname(bt_input_path(input));
    g_autofree char *folder = realpath(named_folder, NULL);
    g_autofree char *name = g_path_get_basename(bt_input_path(input));
    g_autofree char *path = g_build_filename(bt_or(folder, named_folder), name, NULL);
    g_auto(GStrv) pieces =
        g_regex_split_simple("(?i)\\.json(\\.gz|\\.zst)?$|\\.(gz|zst)$", path, G_REGEX_RAW, 0);
    g_autoptr(GString) stem = g_string_new(pieces[0]);
    size_t length = stem->len;
    for (const char *const *it =
             BT_CHOICES(".obj", ".o", ".pch", ".gch", ".pcm", ".bc", ".ll", ".s");
         *it; it++) {
        if (g_file_test(g_string_append(stem, *it)->str, G_FILE_TEST_EXISTS))
            return g_utf8_make_valid(stem->str, -1);
        g_string_truncate(stem, length);
    }
    g_string_append(
        stem, g_regex_match_simple("\\.h(h|pp|xx)?$", stem->str, G_REGEX_RAW, 0) ? ".pch" : ".o");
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
    double start_ms =
        (trace->beginning_us + trace->compile.start_us - (double)trace->passes_us) / 1000;

    command.kind = "compile";
    command.outputs = &output;
    command.output_count = object != NULL;
    command.duration_ms = llround((trace->compile.length_us + (double)trace->passes_us) / 1000);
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

static void free_trace(Trace *trace)
{
    bt_costs_free(trace->headers);
    bt_costs_free(trace->templates);
    bt_costs_free(trace->phases);
    g_array_unref(trace->begun);
    g_string_free(trace->details, true);
    g_string_free(trace->key, true);
    g_clear_error(&trace->failure);
    g_free(trace);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, free_trace)

static Trace *parse_all(BtInput *input, const GSList *passes)
{
    Trace *trace = g_new(Trace, 1);

    *trace = (Trace){bt_costs_new(),     bt_costs_new(),
                     bt_costs_new(),     g_array_new(false, false, sizeof(Event)),
                     g_string_new(NULL), g_string_new(NULL)};
    for (; passes && !trace->failure; passes = passes->next) {
        g_autoptr(BtInput) pass = bt_input_open(passes->data, &trace->failure);
        if (pass)
            parse(pass, trace, &trace->failure);
    }
    if (!trace->failure && parse(input, trace, &trace->failure)) {
        bt_costs_finish(trace->headers);
        bt_costs_finish(trace->templates);
        bt_costs_finish(trace->phases);
    }
    return trace;
}

void bt_trace_parse_ahead(BtInput *input, const GSList *passes)
{
    g_dataset_set_data(input, "trace", parse_all(input, passes));
}

static bool read_trace(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(Trace) trace = g_dataset_get_data(input, "trace");
    g_autofree char *object = object_path(input);
    BtPart part = BT_PART_INIT;

    g_dataset_destroy(input);
    if (!trace)
        trace = parse_all(input, NULL);
    if (!bt_check(trace->failure, error))
        return false;
    give_command(trace, object, &part, sink);
    bt_costs_give(trace->headers, BT_STEP_HEADER, sink);
    bt_costs_give(trace->templates, BT_STEP_TEMPLATE, sink);
    return bt_format_give_part(sink, part, "trace", input, error);
}

/* ExecuteCompiler comes last, mostly beyond the head, so one of clang's other events will do. */
static bool recognises(const BtInput *input)
{
    static const char events[] = "\"(EvaluateAs|(Source|Frontend|ExecuteCompiler|CodeGen "
                                 "Function|Instantiate(Class|Function)|"
                                 "Parse(Class|Template|(DeclarationOr)?FunctionDefinition))\")";
    const char *head = bt_input_head(input, NULL);
    g_autofree char *name = g_path_get_basename(bt_input_name(input));

    /* clang leaves `-.json` when it compiles its standard input, as in CMake's compiler checks. */
    if (*bt_skip_blanks(head) != '{' || !strstr(head, "\"traceEvents\"") ||
        bt_equal(name, "-.json"))
        return false;
    /* One that was cut off within its first event is to be reported too. */
    return g_regex_match_simple(events, head, G_REGEX_RAW, 0) || !strchr(head, '}');
}

const BtFormat bt_format_time_trace = {"clang time trace", recognises, read_trace,
                                       BT_FORMAT_UNATTACHED_LAST, .is_build_artifact = true};
