/* What the commands' starts and ends say: parallelism, idle cores, memory, and the chain. */
#include "views/summary/facts.h"

#include "base/text.h"

#include <string.h>

#define LEAST_IDLE_SHARE 0.02 /* of the wall time */
#define USABLE_MEMORY 0.9
enum { PARALLELISM_SLICES = 20, MOMENT_MS = 1000 };

typedef struct {
    const BtSummary *summary;
    const BtSchedule *schedule;
    const BtSpan *spans;
    GArray *slices;
    int64_t start, wall;
    guint slots;
} Timeline;

static char *describe_stretch(const Timeline *timeline, int64_t from, int64_t to)
{
    GString *text = g_string_new(NULL);

    bt_append_duration(text, bt_ms_to_seconds(from - timeline->start));
    bt_append_duration(g_string_append(text, " to "), bt_ms_to_seconds(to - timeline->start));
    return g_string_free(text, false);
}

static void add_parallelism(const Timeline *timeline)
{
    double busy[PARALLELISM_SLICES] = {0}, length = (double)timeline->wall / PARALLELISM_SLICES;

    for (guint i = 0; i < timeline->slices->len; i++) {
        const BtSlice *slice = &g_array_index(timeline->slices, BtSlice, i);
        double from = (double)(slice->start - timeline->start) / length;
        double to = (double)(slice->end - timeline->start) / length;
        for (int part = (int)from; part < PARALLELISM_SLICES && part < to; part++)
            busy[part] += slice->running * (MIN(to, part + 1) - MAX(from, part));
    }
    for (int part = 0; part < PARALLELISM_SLICES; part++) {
        g_autofree char *key = describe_stretch(timeline, timeline->start + llround(part * length),
                                                timeline->start + llround((part + 1) * length));
        bt_summary_add(timeline->summary, "parallelism", key, busy[part], "ratio", NULL);
    }
}

static void add_idle_stretches(const Timeline *timeline)
{
    g_autoptr(BtRanking) idle = bt_ranking_new();
    const BtSlice *slices = (const BtSlice *)(void *)timeline->slices->data;

    for (guint first = 0, end; first < timeline->slices->len; first = MAX(end, first + 1)) {
        double busy = 0;
        for (end = first; end < timeline->slices->len && slices[end].running * 2 <= timeline->slots;
             end++)
            busy += (double)(slices[end].end - slices[end].start) * slices[end].running;

        int64_t length = end > first ? slices[end - 1].end - slices[first].start : 0;
        if ((double)length < LEAST_IDLE_SHARE * (double)timeline->wall)
            continue;
        g_autofree char *key = describe_stretch(timeline, slices[first].start, slices[end - 1].end);
        g_autofree char *note = g_strdup_printf("%.1f of %u job slots were in use",
                                                busy / (double)length, timeline->slots);
        bt_ranking_add(idle, key, bt_ms_to_seconds(length), note);
    }
    bt_summary_add_ranking(timeline->summary, "idle", idle, "seconds", NULL);
}

static int most_memory_first(const void *a, const void *b)
{
    return BT_COMPARE(((const BtSpan *)b)->memory, ((const BtSpan *)a)->memory);
}

static void add_memory(const Timeline *timeline)
{
    const BtSchedule *schedule = timeline->schedule;
    g_autoptr(GArray) hungriest = g_array_new(false, false, sizeof(BtSpan));
    double together = 0, left = USABLE_MEMORY * (double)schedule->memory;
    guint jobs = 0;

    for (guint i = 0; i < timeline->slices->len; i++)
        together = MAX(together, (double)g_array_index(timeline->slices, BtSlice, i).memory);
    if (together == 0)
        return;
    bt_summary_add(timeline->summary, "total", "peak memory together", together, "bytes",
                   bt_known(schedule->memory)
                       ? "the sum of the peaks of what ran at once"
                       : "the sum of the peaks of what ran at once; `memory` gives a safe -j");
    g_array_sort(g_array_append_vals(hungriest, timeline->spans, schedule->spans->len),
                 most_memory_first);
    while (jobs < hungriest->len &&
           (left -= (double)g_array_index(hungriest, BtSpan, jobs).memory) >= 0)
        jobs++;
    if (bt_known(schedule->memory))
        bt_summary_add(timeline->summary, "total", "safe -j", MAX(jobs, 1), "count",
                       jobs ? "that many of the hungriest commands fit in 90 % of the memory"
                            : "even the hungriest command alone may not fit");
}

/* The commands are the first nodes, and every other file that the graph names follows. */
static guint node_of(GArray *nodes, GHashTable *makers, const char *file)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(makers, file));

    if (!place) {
        place = g_array_set_size(nodes, nodes->len + 1)->len;
        g_hash_table_insert(makers, g_strdup(file), GUINT_TO_POINTER(place));
    }
    return place - 1;
}

static void clear_node(void *node)
{
    g_clear_pointer(&((BtNode *)node)->inputs, g_array_unref);
}

static GArray *follow_graph(const Timeline *timeline)
{
    const BtSchedule *schedule = timeline->schedule;
    g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(BtNode));
    char *lines, *files;

    g_array_set_clear_func(nodes, clear_node);
    for (guint i = 0; i < schedule->spans->len; i++) {
        BtNode node = {timeline->spans[i].end - timeline->spans[i].start};
        g_array_append_val(nodes, node);
    }
    for (char *line = strtok_r(schedule->graph->str, "\n", &lines); line;
         line = strtok_r(NULL, "\n", &lines)) {
        guint output = node_of(nodes, schedule->makers, bt_or(strtok_r(line, "\t", &files), ""));
        for (const char *file; (file = strtok_r(NULL, "\t", &files));) {
            guint input = node_of(nodes, schedule->makers, file);
            BtNode *node = &g_array_index(nodes, BtNode, output);
            if (!node->inputs)
                node->inputs = g_array_new(false, false, sizeof(guint));
            g_array_append_val(node->inputs, input);
        }
    }
    return bt_critical_path((const BtNode *)(void *)nodes->data, nodes->len);
}

static double seconds_of(const Timeline *timeline, guint span)
{
    return bt_ms_to_seconds(timeline->spans[span].end - timeline->spans[span].start);
}

static void add_chain(const Timeline *timeline, double summed)
{
    const BtSchedule *schedule = timeline->schedule;
    g_autoptr(GArray) chain = schedule->graph
                                  ? follow_graph(timeline)
                                  : bt_estimate_chain(timeline->spans, schedule->spans->len);
    const char *note = schedule->graph ? "The critical path, by the real dependencies."
                                       : "An estimate: the dependencies are not known.";
    const BtSummary *summary = timeline->summary;
    g_autoptr(BtRanking) longest = bt_ranking_new();
    double length = 0;

    /* The graph also has files that no command of this build made. */
    guint commands = 0;
    for (guint i = 0; i < chain->len; i++) {
        guint span = g_array_index(chain, guint, i);
        if (span < schedule->spans->len) {
            g_array_index(chain, guint, commands++) = span;
            length += seconds_of(timeline, span);
        }
    }
    if (schedule->graph)
        bt_summary_add(summary, "total", "critical path", length, "seconds",
                       length > summed / timeline->slots
                           ? "the dependencies bind: more cores would not help"
                           : "the cores bind: more of them would help");

    bool is_cut = summary->is_overview && commands > summary->top;
    for (guint i = 0; i < commands; i++) {
        guint span = g_array_index(chain, guint, i);
        if (is_cut)
            bt_ranking_add(longest, schedule->keys->pdata[span], seconds_of(timeline, span), NULL);
        else
            bt_summary_add(summary, "chain", schedule->keys->pdata[span],
                           seconds_of(timeline, span), "seconds", note);
    }
    if (is_cut) {
        g_autofree char *key = g_strdup_printf("all %u commands", commands);
        g_autofree char *more = g_strconcat(note, " The longest follow.", NULL);

        bt_summary_add(summary, "chain", key, length, "seconds", more);
        bt_summary_add_ranking(summary, "chain", longest, "seconds", NULL);
    }
}

/* The most that ran at once for more than a moment: sources' clocks differ by milliseconds. */
static guint count_slots(const GArray *slices, guint commands, int64_t wall)
{
    g_autofree int64_t *time_with = g_new0(int64_t, commands + 1);
    int64_t held = 0;
    guint slots = commands;

    for (guint i = 0; i < slices->len; i++) {
        const BtSlice *slice = &g_array_index(slices, BtSlice, i);
        time_with[slice->running] += slice->end - slice->start;
    }
    while (slots > 1 && (held += time_with[slots]) <= MIN(wall / 100, MOMENT_MS))
        slots--;
    return slots;
}

void bt_summarise_schedule(const BtSummary *summary, const BtSchedule *schedule, double *weights)
{
    const BtSpan *spans = (const BtSpan *)(void *)schedule->spans->data;
    g_autoptr(GArray) slices = bt_slice_timeline(spans, schedule->spans->len, weights);
    Timeline timeline = {summary, schedule, spans, slices};
    double summed = 0;

    if (slices->len == 0)
        return;
    timeline.start = g_array_index(slices, BtSlice, 0).start;
    timeline.wall = g_array_index(slices, BtSlice, slices->len - 1).end - timeline.start;
    timeline.slots = count_slots(slices, schedule->spans->len, timeline.wall);
    for (guint i = 0; i < slices->len; i++) {
        const BtSlice *slice = &g_array_index(slices, BtSlice, i);
        summed += bt_ms_to_seconds(slice->end - slice->start) * slice->running;
    }
    bt_summary_add(summary, "total", "wall time", bt_ms_to_seconds(timeline.wall), "seconds",
                   "from the first command's start to the last one's end");
    bt_summary_add(summary, "total", "parallelism", summed / bt_ms_to_seconds(timeline.wall),
                   "ratio", "summed time over wall time");
    add_memory(&timeline);
    add_chain(&timeline, summed);
    add_idle_stretches(&timeline);
    add_parallelism(&timeline);
}
