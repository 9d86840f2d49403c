/* Chrome trace events. Each kind of step is a process, whose threads are lanes, since spans on one
 * thread may not overlap. Times are microseconds from the first start. */
#include "base/number.h"
#include "export/export.h"

#include "analysis/timeline.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/json_write.h"
#include "model/metric.h"
#include "store/steps.h"

#define LONGEST_SECONDS 1e7 /* so that no sum of times overflows */
enum { MICRO = 1000000, KIB = 1024, DEEPEST = 64 };

typedef enum { SECTIONS, PHASES, COMMANDS, TESTS, TRACKS, HOST = TRACKS } TrackId;
static const char *const track_names[] = {"Sections", "Phases", "Commands", "Tests", "Host"};

static const struct {
    const char *measurement, *name, *unit;
    double scale;
    bool at_end;
} counters[] = {
    {"BeforeHostMemoryUsed", "Memory used", "bytes", KIB, false},
    {"AfterHostMemoryUsed", "Memory used", "bytes", KIB, true},
    {"BeforeCPULoadAverage", "Load", "average", 1, false},
    {"AfterCPULoadAverage", "Load", "average", 1, true},
};

typedef struct {
    int64_t time;
    size_t counter;
    double value;
} Sample;

typedef struct {
    char *name, *category;
    GString *arguments; /* as JSON */
} Label;

typedef struct {
    GArray *spans;         /* BtSpan, from the build's start */
    GPtrArray *labels;     /* Label, of each span */
    int64_t next[DEEPEST]; /* where a step with no start of its own goes, by depth */
    bool has_unplaced;
} Track;

typedef struct {
    const BtBuild *build;
    Track tracks[TRACKS];
    GArray *samples;
    int64_t origin; /* the earliest start, which can precede the build's own */
} Trace;

static void free_label(void *data)
{
    Label *label = data;

    g_free(label->name);
    g_free(label->category);
    g_string_free(label->arguments, true);
    g_free(label);
}

/* Gives the writer of its arguments, which add_span ends. */
static BtJsonWriter *begin_span(Trace *trace, TrackId id, const char *name, const char *category)
{
    Label *label = g_new(Label, 1);

    *label = (Label){g_strdup(name), g_strdup(category), g_string_new(NULL)};
    g_ptr_array_add(trace->tracks[id].labels, label);
    return bt_json_begin_object(label->arguments);
}

static void add_text(BtJsonWriter *members, const char *name, const char *text)
{
    if (bt_nonempty(text))
        bt_json_put(members, name, bt_text(text));
}

static void add_number(BtJsonWriter *members, const char *name, int64_t number)
{
    if (bt_known(number))
        bt_json_put(members, name, bt_int(number));
}

/* Takes `members`. Steps with no start follow each other, inside the one above them. */
static BtSpan add_span(Trace *trace, TrackId id, BtJsonWriter *members, int64_t start_ms,
                       double seconds, int depth)
{
    Track *track = &trace->tracks[id];
    int64_t *next = &track->next[CLAMP(depth, 0, DEEPEST - 2)];
    BtSpan span = {bt_known(start_ms) ? (start_ms - trace->build->start_ms) * 1000 : next[0]};

    span.end = span.start + llround(fmin(seconds, LONGEST_SECONDS) * MICRO);
    next[0] = MIN(span.end, INT64_MAX / 2);
    next[1] = span.start;
    if (!bt_known(start_ms)) {
        add_text(members, "start", "not known");
        track->has_unplaced = true;
    }
    trace->origin = MIN(trace->origin, span.start);
    g_array_append_val(track->spans, span);
    bt_json_end(members);
    return span;
}

static void add_samples(const Trace *trace, BtSpan span, const BtMeasurement *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(counters); k++) {
            if (!bt_equal(all[i].name, counters[k].measurement))
                continue;
            Sample sample = {counters[k].at_end ? span.end : span.start, k,
                             bt_measurement_number(&all[i]) * counters[k].scale};
            if (isfinite(sample.value))
                g_array_append_val(trace->samples, sample);
        }
    }
}

static bool take_section(void *trace, G_GNUC_UNUSED int64_t build_id, const BtSection *section)
{
    if (!(section->seconds >= 0))
        return true;
    BtJsonWriter *members = begin_span(trace, SECTIONS, section->title, "section");
    add_text(members, "key", section->key);
    add_text(members, "status", section->incomplete ? "incomplete" : NULL);
    add_span(trace, SECTIONS, members, section->start_ms, section->seconds, section->depth);
    return true;
}

static bool take_command(void *trace, const BtCommand *command)
{
    if (command->duration_ms < 0)
        return true;
    TrackId id = bt_command_encloses(command->kind) ? PHASES : COMMANDS;
    BtJsonWriter *members = begin_span(trace, id, command->key, bt_or(command->kind, "command"));
    add_text(members, "target", command->target);
    add_text(members, "source", command->source);
    add_number(members, "result", command->result);
    for (const BtMetric *metric = &bt_metrics[BT_COMMAND_DURATION + 1]; metric->column; metric++)
        add_number(members, metric->column, bt_command_get(command, metric));
    add_number(members, "size", bt_command_size(command));

    BtSpan span =
        add_span(trace, id, members, command->start_ms, bt_ms_to_seconds(command->duration_ms), 0);
    if (bt_known(command->start_ms))
        add_samples(trace, span, command->measurements, command->measurement_count);
    return true;
}

static bool take_test(void *trace, const BtTest *test)
{
    if (test->status == BT_TEST_NOT_RUN || !(test->seconds >= 0) || bt_test_is_benchmark(test))
        return true;
    BtJsonWriter *members = begin_span(trace, TESTS, test->name, "test");
    add_text(members, "status", bt_test_status_names[test->status]);
    add_text(members, "details", test->details);

    BtSpan span = add_span(trace, TESTS, members, test->start_ms, test->seconds, 0);
    if (bt_known(test->start_ms))
        add_samples(trace, span, test->measurements, test->measurement_count);
    return true;
}

static BtJsonWriter *begin_event(BtJsonWriter *events, const char *phase, TrackId id, guint lane,
                                 const char *name)
{
    BtJsonWriter *event = bt_json_begin_object(g_string_append_c(bt_json_next(events, NULL), '\n'));

    bt_json_put(event, "ph", bt_text(phase));
    bt_json_put(event, "pid", bt_int(id + 1));
    /* A thread's id is unique in the trace, and is no process's. */
    bt_json_put(event, "tid", bt_int((lane + 1) * (HOST + 1) + id + 1));
    bt_json_put(event, "name", bt_text(name));
    return event;
}

static void end_event_with(BtJsonWriter *event, const char *argument, BtValue value)
{
    BtJsonWriter *arguments = bt_json_begin_object(bt_json_next(event, "args"));

    bt_json_put(arguments, argument, value);
    bt_json_end(arguments);
    bt_json_end(event);
}

static void write_process_name(BtJsonWriter *out, TrackId id, bool has_unplaced)
{
    g_autofree char *name =
        g_strconcat(track_names[id], has_unplaced ? " (end to end: starts not known)" : "", NULL);

    end_event_with(begin_event(out, "M", id, 0, "process_name"), "name", bt_text(name));
}

static void write_track(BtJsonWriter *out, const Trace *trace, TrackId id)
{
    const Track *track = &trace->tracks[id];
    const BtSpan *spans = (const BtSpan *)(void *)track->spans->data;

    if (track->spans->len == 0)
        return;
    g_autofree guint *lanes = bt_assign_lanes(spans, track->spans->len);
    write_process_name(out, id, track->has_unplaced);
    for (guint i = 0, named = 0; i < track->spans->len; i++) {
        for (; named <= lanes[i]; named++) {
            g_autofree char *name = g_strdup_printf("Lane %u", named + 1);
            end_event_with(begin_event(out, "M", id, named, "thread_name"), "name", bt_text(name));
        }
        const Label *label = track->labels->pdata[i];
        BtJsonWriter *event = begin_event(out, "X", id, lanes[i], label->name);
        bt_json_put(event, "ts", bt_int(spans[i].start - trace->origin));
        bt_json_put(event, "dur", bt_int(spans[i].end - spans[i].start));
        bt_json_put(event, "cat", bt_text(label->category));
        g_string_append(bt_json_next(event, "args"), label->arguments->str);
        bt_json_end(event);
    }
}

static int earliest_first(const void *a, const void *b)
{
    const Sample *left = a, *right = b;

    return BT_COMPARE(left->time, right->time);
}

static void write_samples(BtJsonWriter *out, const Trace *trace)
{
    if (trace->samples->len > 0)
        write_process_name(out, HOST, false);
    g_array_sort(trace->samples, earliest_first);
    for (guint i = 0; i < trace->samples->len; i++) {
        const Sample *sample = &g_array_index(trace->samples, Sample, i);
        BtJsonWriter *event = begin_event(out, "C", HOST, 0, counters[sample->counter].name);
        bt_json_put(event, "ts", bt_int(sample->time - trace->origin));
        end_event_with(event, counters[sample->counter].unit, bt_real(sample->value));
    }
}

static bool write_trace(const Trace *trace, const char *path, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    BtJsonWriter *document = bt_json_begin_object(out);

    bt_json_put(document, "displayTimeUnit", bt_text("ms"));
    BtJsonWriter *events = bt_json_begin_array(bt_json_next(document, "traceEvents"));
    for (int id = 0; id < TRACKS; id++)
        write_track(events, trace, (TrackId)id);
    write_samples(events, trace);
    bt_json_end(events);
    g_string_append_c(bt_json_end(document), '\n');
    return bt_file_replace(path, out->str, out->len, false, error);
}

bool bt_export_trace(BtStore *store, const BtBuild *build, const char *path, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    Trace trace = {build, .samples = samples};

    for (int id = 0; id < TRACKS; id++)
        trace.tracks[id] = (Track){g_array_new(false, false, sizeof(BtSpan)),
                                   g_ptr_array_new_with_free_func(free_label)};
    bool ok = bt_store_each_section(store, &(BtBuildFilter){.id = build->id}, take_section, &trace,
                                    error) &&
              bt_store_each_command(store, build, 0, take_command, &trace, error);
    /* Tests come after what they test. */
    for (guint i = 0; i < trace.tracks[COMMANDS].spans->len; i++)
        trace.tracks[TESTS].next[0] =
            MAX(trace.tracks[TESTS].next[0],
                g_array_index(trace.tracks[COMMANDS].spans, BtSpan, i).end);
    ok = ok && bt_store_each_test(store, build, take_test, &trace, error) &&
         write_trace(&trace, path, error);
    for (int id = 0; id < TRACKS; id++) {
        g_array_unref(trace.tracks[id].spans);
        g_ptr_array_unref(trace.tracks[id].labels);
    }
    return ok;
}
