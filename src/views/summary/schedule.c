/* What the commands' starts and ends say: parallelism, idle cores, memory, and the chain. */
#include "views/summary/facts.h"

#include "analysis/schedule/replay.h"
#include "base/each.h"
#include "base/text.h"

#define LEAST_IDLE_SHARE 0.02 /* of the wall time */
#define USABLE_MEMORY 0.9
enum { PARALLELISM_SLICES = 20 };

typedef struct {
    const BtSummary *summary;
    const BtSchedule *schedule;
    const BtSpans *timed;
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
    g_autoptr(GArray) by_memory_use = g_array_new(false, false, sizeof(BtSpan));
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
    g_array_sort(g_array_append_vals(by_memory_use, timeline->spans, timeline->timed->spans->len),
                 most_memory_first);
    while (jobs < by_memory_use->len &&
           (left -= (double)g_array_index(by_memory_use, BtSpan, jobs).memory) >= 0)
        jobs++;
    if (bt_known(schedule->memory))
        bt_summary_add(
            timeline->summary, "total", "safe -j", MAX(jobs, 1), "count",
            jobs ? "that many of the commands with the most memory fit in 90 % of the memory"
                 : "the command with the most memory may not fit even alone");
}

typedef struct {
    const char *key;
    double seconds;
} Link;

static GArray *find_chain(const Timeline *timeline)
{
    const BtSchedule *schedule = timeline->schedule;
    g_autoptr(GArray) indices =
        schedule->is_measured ? bt_critical_path(schedule)
                              : bt_estimate_chain(timeline->spans, timeline->timed->spans->len);
    GArray *chain = g_array_new(false, false, sizeof(Link));

    BT_EACH (const guint, index, indices) {
        const BtTask *task = schedule->is_measured ? bt_task(schedule, *index) : NULL;
        int64_t wall =
            task ? MAX(task->wall, 0) : timeline->spans[*index].end - timeline->spans[*index].start;
        Link link = {task ? task->key : timeline->timed->keys->pdata[*index],
                     bt_ms_to_seconds(wall)};

        g_array_append_val(chain, link);
    }
    return chain;
}

static void add_chain(const Timeline *timeline, double summed)
{
    const BtSummary *summary = timeline->summary;
    bool is_measured = timeline->schedule->is_measured;
    const char *note = is_measured ? "The critical path, by the real dependencies."
                                   : "An estimate: the dependencies are not known.";
    g_autoptr(GArray) chain = find_chain(timeline);
    g_autoptr(BtRanking) longest = bt_ranking_new();
    double length = 0;

    BT_EACH (const Link, link, chain)
        length += link->seconds;
    if (is_measured)
        bt_summary_add(summary, "total", "critical path", length, "seconds",
                       length > summed / timeline->slots
                           ? "limited by dependencies: more cores would not help"
                           : "limited by cores: more of them would help");

    bool is_cut = summary->is_overview && chain->len > summary->top;
    BT_EACH (const Link, link, chain) {
        if (is_cut)
            bt_ranking_add(longest, link->key, link->seconds, NULL);
        else
            bt_summary_add(summary, "chain", link->key, link->seconds, "seconds", note);
    }
    if (is_cut) {
        g_autofree char *key = g_strdup_printf("all %u commands", chain->len);
        g_autofree char *more = g_strconcat(note, " The longest follow.", NULL);

        bt_summary_add(summary, "chain", key, length, "seconds", more);
        bt_summary_add_ranking(summary, "chain", longest, "seconds", NULL);
    }
}

void bt_summarise_schedule(const BtSummary *summary, const BtSchedule *schedule,
                           const BtSpans *timed, double *weights)
{
    const BtSpan *spans = (const BtSpan *)(void *)timed->spans->data;
    g_autoptr(GArray) slices = bt_slice_timeline(spans, timed->spans->len, weights);
    Timeline timeline = {summary, schedule, timed, spans, slices};
    double summed = 0;

    if (slices->len == 0)
        return;
    timeline.start = g_array_index(slices, BtSlice, 0).start;
    timeline.wall = g_array_index(slices, BtSlice, slices->len - 1).end - timeline.start;
    timeline.slots = (guint)MAX(schedule->slots, 1);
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
