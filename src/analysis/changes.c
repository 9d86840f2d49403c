#include "analysis/changes.h"

#include "analysis/benchmarks.h"
#include "analysis/explain/dating.h"
#include "analysis/explain/explain.h"
#include "analysis/explain/measure.h"
#include "analysis/grouping.h"
#include "analysis/search.h"
#include "analysis/stats.h"
#include "base/deadline.h"

#define MIN_UNUSUAL_MOVE 0.3 /* as a logarithm */
#define BEYOND_USUAL 1.3
enum { MAX_STEPS = 2000, EARLIER_MOVES = 20 };

static void free_event(void *event)
{
    if (event)
        bt_event_free(event);
}

static void measure_event(BtExplaining *self, BtEvent *event)
{
    self->event = event;
    event->has_evidence = true;
    bt_measure_commands(self);
    event->pairwise |= event->changes->len > 0;
}

/* An event for each build with evidence that follows another, whether or not anything changed. */
static void measure_columns(BtExplaining *self, GPtrArray *events)
{
    int previous = -1;

    for (guint i = 0; i < self->history->columns && bt_deadline_check(NULL); i++) {
        const BtColumnData *data = &self->history->column[i];
        if (!data->runs && !data->unloaded)
            continue;
        bool can = bt_can_measure(self->history, i);
        if (can && previous >= 0)
            measure_event(self, events->pdata[i] = bt_event_new((guint)previous, i, i));
        previous = can ? (int)i : -1;
    }
}

static bool affects_all(const BtEvent *event)
{
    return event && (bt_event_find_whole(event, BT_STEP_BUILD) ||
                     bt_event_find_whole(event, BT_STEP_SECTION) ||
                     bt_event_find_whole(event, BT_STEP_COMMAND) || event->pairwise);
}

/* A level ends where something else moved the whole build. */
static void choose_sides(const BtExplaining *self, const GPtrArray *events)
{
    BtEvent *event = self->event;
    guint first = event->previous, end = event->until + 1, columns = self->history->columns;

    while (first > 0 && first + 2 * BT_SIDE_COLUMNS > event->column &&
           !affects_all(events->pdata[first]))
        first--;
    while (end < columns && end < event->until + 2 * BT_SIDE_COLUMNS &&
           !affects_all(events->pdata[end]))
        end++;
    bt_event_choose_sides(event, self->comparable, first, end);
}

static void note_sudden_changes(const BtExplaining *self, const GPtrArray *events, BtEvent *gradual)
{
    BtExplaining sharp = *self;

    for (guint column = gradual->column; column <= gradual->until; column++) {
        if (!(sharp.event = events->pdata[column]))
            continue;
        BtStepChange total = bt_levels(&sharp, BT_STEP_BUILD, 0);
        double steps = 0;
        for (guint i = 0; i < sharp.event->changes->len; i++) {
            const BtStepChange *it = bt_change_at(sharp.event->changes, i);
            if (bt_is_common(it) || it->cause == BT_CAUSE_CACHE)
                continue;
            bt_event_add_sudden_change(gradual, self->history, it);
            steps += bt_change_delta(it);
        }
        if (sharp.event->changes->len > 0 && !bt_event_find_whole(sharp.event, BT_STEP_BUILD) &&
            !isnan(total.before + total.after)) {
            /* No more than its steps changed, since the levels beside it are noisy. */
            total.after =
                total.before + CLAMP(total.after - total.before, MIN(steps, 0), MAX(steps, 0));
            bt_event_add_sudden_change(gradual, self->history, &total);
            gradual->hidden_sudden_delta += bt_change_delta(&total);
        }
    }
}

static double shift_at(const GPtrArray *events, guint column, guint columns)
{
    const BtEvent *event = column < columns ? events->pdata[column] : NULL;

    return event && event->move.measured ? log(event->move.factor) : 0;
}

/* Whether the machine slowed far more than it has moved between earlier builds, and has stayed so.
 * For the newest build alone, that is more than it ever moved. */
static bool is_unusual_move(const GPtrArray *events, guint column, guint columns)
{
    double shift = shift_at(events, column, columns), kept = shift, earlier[EARLIER_MOVES] = {0};
    guint count = MIN(column - 1, EARLIER_MOVES);

    for (guint i = 0; i < count; i++)
        earlier[i] = fabs(shift_at(events, column - 1 - i, columns));
    for (guint i = column + 1; i < MIN(columns, column + BT_SIDE_COLUMNS) && kept / shift > 0.5;
         i++)
        kept += shift_at(events, i, columns);
    double bar = column + 1 == columns ? BEYOND_USUAL * bt_quantile(earlier, count, 1)
                                       : 2 * bt_quantile(earlier, count, 0.5);
    return shift >= fmax(MIN_UNUSUAL_MOVE, bar) && kept / shift > 0.5 &&
           shift_at(events, column - 1, columns) / shift > -0.5;
}

/* One busy runner is no change. The machine is a finding only where it has lasted. */
static void mark_transient_moves(const GPtrArray *events, guint columns)
{
    for (guint i = 1; i < columns; i++) {
        BtEvent *event = events->pdata[i];
        double shift = shift_at(events, i, columns);
        if (shift == 0)
            continue;
        bool detected = (bt_event_find_whole(event, BT_STEP_COMMAND) ||
                         bt_event_find_whole(event, BT_STEP_BUILD)) &&
                        shift_at(events, i - 1, columns) / shift > -0.5 &&
                        shift_at(events, i + 1, columns) / shift > -0.5;
        /* Where the code changed too, that may be all that was detected. */
        event->move.transient =
            !(detected && (!event->pairwise || fabs(shift) >= MIN_UNUSUAL_MOVE)) &&
            !is_unusual_move(events, i, columns);
    }
}

static int newest_first(const void *a, const void *b)
{
    const BtEvent *left = *(BtEvent *const *)a, *right = *(BtEvent *const *)b;

    return BT_COMPARE(right ? right->until + right->column : 0,
                      left ? left->until + left->column : 0);
}

static int largest_first(const void *a, const void *b)
{
    const BtFinding *left = a, *right = b;

    return BT_COMPARE(fabs(bt_delta(right->before, right->after)),
                      fabs(bt_delta(left->before, left->after)));
}

/* Work that a cache saved is not a speed-up, unless it ends a period of misses. */
static void drop_cache_savings(GArray *findings)
{
    guint first_loss = G_MAXUINT;

    for (guint i = findings->len; i-- > 0;) {
        const BtFinding *it = &g_array_index(findings, BtFinding, i);
        if (it->cause == BT_CAUSE_CACHE && it->after > it->before)
            first_loss = MIN(first_loss, it->column);
        else if (it->cause == BT_CAUSE_CACHE && it->column < first_loss)
            g_array_remove_index(findings, i);
    }
}

static void finish(BtFindings *findings, guint most_steps)
{
    drop_cache_savings(findings->findings);
    g_array_sort(findings->findings, largest_first);
    g_array_sort(findings->steps, largest_first);
    g_array_set_size(findings->steps, MIN(findings->steps->len, most_steps));
}

static bool is_no_miss(const BtStepChange *change, G_GNUC_UNUSED const void *context)
{
    return !change->row || change->cause != BT_CAUSE_CACHE;
}

static bool is_lasting_miss(const BtStepChange *change, const void *lasting)
{
    return *(const bool *)lasting || is_no_miss(change, NULL);
}

/* Likewise one cold cache is no change, once a later build has shown that it did not last. */
static void drop_transient_misses(const BtComparable *comparable, const GPtrArray *events)
{
    for (guint i = 0; i + 1 < comparable->history->columns; i++) {
        bool lasting = comparable->needless_share[i + 1] > comparable->needless_share[i] / 2;
        if (events->pdata[i])
            bt_event_filter(events->pdata[i], is_lasting_miss, &lasting);
    }
}

/* With evidence but no controls, the newest build still need not wait for a second. */
static void add_newest(const BtComparable *comparable, const GPtrArray *events, GArray *changes)
{
    guint last = comparable->history->columns - 1;

    for (guint i = 0; i < changes->len; i++) {
        const BtStepChange *it = bt_change_at(changes, i);
        if (it->row == 0 && it->until == last)
            return;
    }
    const BtEvent *event = events->pdata[last];
    if (event && !event->move.measured && comparable->history->is_time) {
        g_autoptr(GArray) newest = bt_search_last_speed(comparable);
        g_array_append_vals(changes, newest->data, newest->len);
    }
}

static BtFindings *find_changes(BtJobHistory *history)
{
    g_autoptr(BtComparable) comparable = bt_comparable_new(history);
    g_autoptr(BtFlags) flags = bt_flags_new(history);
    g_autoptr(BtReverts) reverts = bt_reverts_new(history);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(free_event);
    g_autoptr(GArray) changes = bt_search_history(comparable, false);
    BtExplaining self = {comparable, history, flags};
    BtExplanations out = {bt_findings_new(), reverts, MAX_STEPS};

    g_ptr_array_set_size(events, (int)history->columns);
    measure_columns(&self, events);
    if (!bt_deadline_check(NULL))
        return out.findings;
    drop_transient_misses(comparable, events);
    add_newest(comparable, events, changes);
    bt_group_changes(changes, events);
    mark_transient_moves(events, history->columns);
    for (guint i = 0; i < events->len; i++) {
        if (!(self.event = events->pdata[i]))
            continue;
        choose_sides(&self, events);
        if (i >= history->columns)
            note_sudden_changes(&self, events, self.event);
    }
    g_ptr_array_sort(events, newest_first);
    for (guint i = 0; i < events->len && (self.event = events->pdata[i]) && bt_deadline_check(NULL);
         i++)
        bt_explain(&self, &out);
    bt_date_findings(&self, out.findings);
    finish(out.findings, MAX_STEPS);
    return out.findings;
}

BtFindings *bt_find_changes_in(BtJobHistory *history)
{
    g_autoptr(BtBenchmarks) benchmarks = bt_benchmarks_take(history);
    BtFindings *findings = find_changes(history);

    if (benchmarks) {
        g_autoptr(BtFindings) found = find_changes(bt_benchmarks_history(benchmarks));
        bt_benchmarks_add_findings(benchmarks, found, findings);
        finish(findings, G_MAXUINT);
    }
    return findings;
}

GArray *bt_find_changed_columns(BtJobHistory *history)
{
    g_autoptr(BtComparable) comparable = bt_comparable_new(history);
    g_autoptr(GArray) changes = bt_search_history(comparable, true);
    GArray *columns = g_array_new(false, false, sizeof(guint));

    for (guint i = 0; i < changes->len; i++) {
        g_array_append_val(columns, bt_change_at(changes, i)->column);
        g_array_append_val(columns, bt_change_at(changes, i)->until);
    }
    return columns;
}

static guint count_measurable(const BtExplaining *self, guint column)
{
    guint count = 0;

    for (guint row = 1; row < bt_step_count(self->history, BT_STEP_COMMAND); row++) {
        const BtCommandRun *run = bt_run_at(self, row, column);
        count += run->inputs_hash || run->page_faults > 0;
    }
    return count;
}

/* What a cache hid until this build was not caused by it. */
static void drop_earlier(GArray *findings, guint column)
{
    for (guint i = findings->len; i-- > 0;) {
        if (g_array_index(findings, BtFinding, i).column < column)
            g_array_remove_index(findings, i);
    }
}

/* The column before the last, unless that has no commands, since it had nothing to do or was
 * pruned, and the nearest that has any has evidence. */
static guint choose_base(const BtJobHistory *history)
{
    guint last = history->columns - 1, base = last - 1;

    while (base > history->first_ancestor && !history->column[base].runs)
        base--;
    return bt_can_measure(history, last) && bt_can_measure(history, base) ? base : last - 1;
}

static BtDifference find_difference(BtJobHistory *history, bool pairwise)
{
    guint last = history->columns - 1, base = pairwise ? last - 1 : choose_base(history);
    BtDifference it = {bt_findings_new(), bt_comparable_new(history), .machine = 1, .base = base};
    g_autoptr(BtFlags) flags = bt_flags_new(history);
    g_autoptr(BtReverts) reverts = bt_reverts_new(history);
    g_autoptr(BtEvent) event = bt_event_new(base, last, last);
    BtExplaining self = {it.comparable, history, flags, event};
    BtJudged judged;
    g_autoptr(GArray) changes = bt_search_last(it.comparable, &judged);

    event->pairwise = pairwise;
    it.series = judged.series;
    if (bt_can_measure(history, last) && bt_can_measure(history, base)) {
        event->pairwise = true;
        measure_event(&self, event);
        it.series = MAX(it.series, count_measurable(&self, last));
    }
    for (guint i = 0; i < changes->len; i++) {
        if (!event->has_evidence || bt_change_at(changes, i)->cause != BT_CAUSE_CACHE)
            g_array_append_vals(event->changes, bt_change_at(changes, i), 1);
    }
    bt_event_choose_sides(event, it.comparable, history->first_ancestor, history->columns);
    bt_explain(&self, &(BtExplanations){it.findings, reverts, G_MAXUINT});
    bt_date_findings(&self, it.findings);
    drop_earlier(it.findings->findings, last);
    drop_earlier(it.findings->steps, last);
    bt_mark_uncertain_after_gap(&self, it.findings->findings);
    bt_mark_uncertain_after_gap(&self, it.findings->steps);
    finish(it.findings, G_MAXUINT);

    it.before = judged.build_level;
    if (event->has_evidence && !it.comparable->partial[last])
        it.before = bt_real_value(it.comparable, BT_STEP_BUILD, 0, base);
    for (guint i = base; i < last; i++)
        it.base_pruned |= history->column[i].pruned && bt_can_measure(history, last);
    it.uncompared = event->uncompared;
    it.uncompared_seconds = event->uncompared_seconds;
    it.common = event->move.cause;
    it.common_shift = it.common ? log(event->move.factor) : NAN;
    if (it.common == BT_CAUSE_MACHINE)
        it.machine = event->move.factor;
    return it;
}

BtDifference bt_find_difference(BtJobHistory *history, bool pairwise)
{
    g_autoptr(BtBenchmarks) benchmarks = bt_benchmarks_take(history);
    BtDifference it = find_difference(history, pairwise);

    if (benchmarks) {
        g_auto(BtDifference) found = find_difference(bt_benchmarks_history(benchmarks), pairwise);
        bt_benchmarks_add_findings(benchmarks, found.findings, it.findings);
        finish(it.findings, G_MAXUINT);
        it.series += found.series;
    }
    return it;
}

void bt_difference_clear(BtDifference *difference)
{
    g_clear_pointer(&difference->findings, bt_findings_free);
    g_clear_pointer(&difference->comparable, bt_comparable_free);
}
