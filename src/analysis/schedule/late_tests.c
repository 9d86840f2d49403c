#include "analysis/schedule/late_tests.h"

#include "analysis/timeline.h"
#include "base/each.h"
#include "base/number.h"

#include <string.h>

#define LONGEST_HANDOVER 0.25 /* seconds that CTest may take to fill a free slot */
#define ROUNDING 0.002        /* by which one test may seem to overlap the next */
#define NEARLY_AS_GOOD 0.9
enum { MAX_SLOTS = 4096 };

/* Job slots, by when they become free, soonest first. */
typedef struct {
    double *free_at;
    guint count;
} Slots;

static double next_free(Slots slots, const BtTestRun *run)
{
    return slots.free_at[MIN(run->processors, slots.count) - 1];
}

static void occupy(Slots slots, const BtTestRun *run, double until)
{
    guint taken = MIN(run->processors, slots.count), at = 0;

    for (; at + taken < slots.count && slots.free_at[at + taken] < until; at++)
        slots.free_at[at] = slots.free_at[at + taken];
    for (guint i = 0; i < taken; i++)
        slots.free_at[at + i] = until;
}

static double end_of(const BtTestRun *run)
{
    return run->start + run->seconds;
}

/* The most that were seen in use. CTest starts a test that wants more than there are, alone. */
static guint count_slots(const GArray *runs)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(BtSpan));
    int64_t most = 1;

    BT_EACH (const BtTestRun, run, runs) {
        BtSpan span = {llround(run->start * 1000), llround((end_of(run) - ROUNDING) * 1000),
                       run->processors};
        if (span.end > span.start)
            g_array_append_val(spans, span);
    }
    if (spans->len == 0)
        return 1;
    g_autofree double *weights = g_new0(double, spans->len);
    g_autoptr(GArray) slices = bt_slice_timeline((void *)spans->data, spans->len, weights);
    BT_EACH (const BtSlice, slice, slices)
        most = slice->running > 1 ? MAX(most, slice->memory) : most;
    return (guint)MIN(most, MAX_SLOTS);
}

/* Tests that started one after the other, with no slot left free. */
typedef struct {
    const BtTestRun *runs;
    guint count;
    Slots slots;      /* as they were at its start */
    double least_end; /* of the later tests that ran beside it, which stay where they are */
} Stretch;

/* When it would end if `first` started before the others. */
static double replay(const Stretch *stretch, const BtTestRun *const *first, guint first_count)
{
    g_autofree double *free_at = g_new0(double, stretch->slots.count);
    Slots slots = {free_at, stretch->slots.count};

    for (guint i = 0; i < slots.count; i++)
        free_at[i] = fmax(stretch->slots.free_at[i], stretch->runs[0].start);
    for (guint i = 0; i < first_count + stretch->count; i++) {
        const BtTestRun *run = i < first_count ? first[i] : &stretch->runs[i - first_count];
        bool has_run = false;
        for (guint k = 0; i >= first_count && k < first_count; k++)
            has_run |= first[k] == run;
        if (!has_run)
            occupy(slots, run, next_free(slots, run) + run->seconds);
    }
    return fmax(free_at[slots.count - 1], stretch->least_end);
}

static int longest_first(const void *a, const void *b)
{
    const BtTestRun *left = *(const BtTestRun *const *)a, *right = *(const BtTestRun *const *)b;

    return left->seconds != right->seconds ? BT_COMPARE(right->seconds, left->seconds)
                                           : BT_COMPARE(left, right);
}

static void find_in_stretch(const Stretch *stretch, double end, GArray *found)
{
    g_autoptr(GPtrArray) late = g_ptr_array_new();
    double saved[BT_MAX_LATE_TESTS], best = 0, before = fmin(replay(stretch, NULL, 0), end);

    for (guint i = 0; i < stretch->count; i++) {
        const BtTestRun *run = &stretch->runs[i];
        if (run->passed && run->start > stretch->runs[0].start + LONGEST_HANDOVER)
            g_ptr_array_add(late, (void *)run);
    }
    g_ptr_array_sort(late, longest_first);

    /* Of two that are as long and as late, moving one saves nothing. */
    const BtTestRun *const *longest = (const BtTestRun *const *)late->pdata;
    guint most = MIN(late->len, BT_MAX_LATE_TESTS);
    for (guint i = 0; i < most; i++) {
        saved[i] = before - replay(stretch, longest, i + 1);
        best = fmax(best, saved[i]);
    }
    BtLateTests it = {.slots = stretch->slots.count};
    for (; it.count < most && it.saves_seconds < NEARLY_AS_GOOD * best; it.count++) {
        it.tests[it.count] = *longest[it.count];
        it.saves_seconds = saved[it.count];
    }
    it.delay = it.tests[0].start - stretch->runs[0].start;
    it.ran_alone = true;
    for (guint i = 0; it.count > 0 && i < stretch->count; i++) {
        const BtTestRun *run = &stretch->runs[i];
        it.ran_alone &= run == longest[0] || end_of(run) <= longest[0]->start + ROUNDING ||
                        run->start >= end_of(longest[0]) - ROUNDING;
    }
    if (it.count > 0)
        g_array_append_val(found, it);
}

static int by_start(const void *a, const void *b)
{
    const BtTestRun *left = a, *right = b;

    return left->start != right->start ? BT_COMPARE(left->start, right->start)
                                       : strcmp(left->name, right->name);
}

GArray *bt_find_late_tests(GArray *runs)
{
    GArray *found = g_array_new(false, false, sizeof(BtLateTests));
    guint count = count_slots(runs);

    if (count < 2)
        return found;
    g_array_sort(runs, by_start);

    const BtTestRun *run = (const void *)runs->data;
    g_autofree double *free_at = g_new0(double, count);
    g_autofree double *at_first = g_new0(double, count);
    Slots slots = {free_at, count};
    for (guint i = 0; i < count; i++)
        free_at[i] = run[0].start;
    for (guint first = 0, next = 0; first < runs->len; first = next) {
        Stretch stretch = {
            &run[first], 0, {memcpy(at_first, free_at, count * sizeof(double)), count}};
        double end = stretch.least_end = run[first].start;

        do {
            occupy(slots, &run[next], end_of(&run[next]));
            end = fmax(end, end_of(&run[next++]));
        } while (next < runs->len &&
                 run[next].start <=
                     fmax(next_free(slots, &run[next]), run[first].start) + LONGEST_HANDOVER);
        stretch.count = next - first;
        for (guint i = next; stretch.count > 1 && i < runs->len && run[i].start < end - ROUNDING;
             i++)
            stretch.least_end = fmax(stretch.least_end, end_of(&run[i]));
        find_in_stretch(&stretch, end, found);
    }
    return found;
}
