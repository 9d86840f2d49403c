/* A compile or link that holds up the build while job slots are idle. */
#include "analysis/schedule/replay.h"
#include "base/each.h"
#include "base/text.h"
#include "model/key.h"
#include "report/schedule_advice.h"
#include "views/advise/advice.h"

enum { MOST_TRIED = 5 };
#define LEAST_IDLE_SHARE 0.25 /* of its own time */
#define LEAST_SHARE 0.03      /* of the build's; less is within the noise of scheduling order */
#define LEAST_TIMES_USUAL 2

typedef struct {
    guint index;
    double beside_idle;
} Candidate;

static int most_idle_first(const void *a, const void *b)
{
    return BT_COMPARE(((const Candidate *)b)->beside_idle, ((const Candidate *)a)->beside_idle);
}

static int ascending(const void *a, const void *b)
{
    return BT_COMPARE(*(const double *)a, *(const double *)b);
}

/* The median of the other compiles of its target, else of the build; 0 if there are none. It
 * approximates the time of the headers, which both halves would read. */
static double usual_seconds(const BtAdviser *adviser, guint index)
{
    const BtWorkItem *items = adviser->work->items;
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(double));

    for (int any_target = 0; any_target < 2 && others->len == 0; any_target++) {
        for (guint i = 0; i < adviser->work->count; i++) {
            const BtTask *task = bt_task(adviser->schedule, i);
            bool is_hit = items[i].evidence && items[i].evidence->cache == BT_CACHE_HIT;

            if (i != index && task->kind == BT_TASK_COMPILE && !is_hit &&
                (any_target || bt_equal(items[i].target, items[index].target)))
                g_array_append_vals(others, &(double){task->length / 1000}, 1);
        }
    }
    g_array_sort(others, ascending);
    return others->len > 0 ? g_array_index(others, double, (others->len - 1) / 2) : 0;
}

static void try_halving(BtAdviser *adviser, const Candidate *candidate, double *saved)
{
    const BtSchedule *schedule = adviser->schedule;
    const BtWorkItem *item = &adviser->work->items[candidate->index];
    const BtTask *task = bt_task(schedule, candidate->index);
    bool is_link = task->kind == BT_TASK_LINK;
    double seconds = task->length / 1000;
    double shared = is_link ? 0 : usual_seconds(adviser, candidate->index);

    if (seconds < LEAST_TIMES_USUAL * shared)
        return;
    saved[candidate->index] = (seconds - shared) / 2;
    BtReplayed after =
        bt_replay(schedule, (BtReplay){schedule->usable_slots, saved, candidate->index + 1});
    saved[candidate->index] = 0;

    BtSplitFacts facts = {is_link ? item->key : bt_or(item->source, item->key),
                          is_link,
                          seconds,
                          fmin(candidate->beside_idle, seconds),
                          adviser->replayed_seconds - after.seconds,
                          schedule->usable_slots,
                          schedule->is_measured};
    if (facts.saves_seconds < LEAST_SHARE * adviser->replayed_seconds)
        return;

    g_autoptr(GString) file = g_string_new(NULL);
    if (!is_link && item->source) {
        bt_header_key(file, item->source, adviser->build->source_dir, adviser->build->binary_dir);
        facts.name = file->str;
    }
    g_autofree char *explanation = bt_describe_split(&facts);
    bt_adviser_add(adviser, (BtAdvice){.kind = "split",
                                       .key = item->key,
                                       .file = bt_nonempty(file->str),
                                       .saves_cpu_seconds = 0,
                                       .saves_seconds = facts.saves_seconds,
                                       .explanation = explanation});
}

bool bt_advise_split(BtAdviser *adviser, G_GNUC_UNUSED GError **error)
{
    const BtSchedule *schedule = adviser->schedule;

    /* Where a failed build ended says nothing of a whole one. */
    if (schedule->usable_slots < 2 || adviser->build->failed)
        return true;

    g_autofree double *idle = g_new0(double, schedule->commands);
    g_autofree double *saved = g_new0(double, schedule->commands);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));

    bt_replay(schedule, (BtReplay){schedule->usable_slots, .beside_idle = idle});
    for (guint i = 0; i < schedule->commands; i++) {
        const BtTask *task = bt_task(schedule, i);
        bool is_precompiled =
            g_str_has_suffix(task->key, ".gch") || g_str_has_suffix(task->key, ".pch");

        if (task->kind <= BT_TASK_LINK && !is_precompiled && !bt_task_is_archive(task) &&
            idle[i] >= adviser->least_seconds && idle[i] >= LEAST_IDLE_SHARE * task->length / 1000)
            g_array_append_vals(candidates, &(Candidate){i, idle[i]}, 1);
    }
    g_array_sort(candidates, most_idle_first);
    g_array_set_size(candidates, MIN(candidates->len, MOST_TRIED));
    BT_EACH (const Candidate, candidate, candidates)
        try_halving(adviser, candidate, saved);
    return true;
}
