#include "analysis/explain/parallelism.h"

#include "analysis/stats.h"
#include "analysis/timeline.h"

#define MIN_CHANGE 0.15 /* as a logarithm */

static bool has_span(const BtJobHistory *history, guint row, guint column)
{
    const BtCommandRun *run = &history->column[column].runs[row];

    return !isnan(run->start + run->seconds) &&
           bt_step_info(history, BT_STEP_COMMAND, row)->role != BT_ROLE_ENCLOSING;
}

BtClockUse bt_clock_use(const BtJobHistory *history, guint column)
{
    const BtCommandRun *runs = history->column[column].runs;
    guint rows = bt_step_count(history, BT_STEP_COMMAND);
    g_autofree BtSpan *spans = g_new0(BtSpan, rows);
    g_autofree double *weights = g_new0(double, rows);
    g_autofree double *widths = g_new0(double, rows);
    BtClockUse use = {0};
    bool starts_differ = false;

    for (guint row = 1; runs && row < rows; row++) {
        if (!has_span(history, row, column))
            continue;
        int64_t start = llroundf(runs[row].start * 1000);
        spans[use.count++] = (BtSpan){start, start + llroundf(runs[row].seconds * 1000)};
        starts_differ |= start != spans[0].start;
    }
    if (!starts_differ)
        return (BtClockUse){NAN, NAN};
    g_array_unref(bt_slice_timeline(spans, use.count, weights));
    use.shares = g_new0(double, rows);
    for (guint row = 1, i = 0; row < rows; row++) {
        if (!has_span(history, row, column))
            continue;
        double length = (double)(spans[i].end - spans[i].start);
        use.shares[row] = length > 0 ? weights[i] / length : 1;
        use.summed += length / 1000;
        use.busy += weights[i] / 1000;
        widths[i++] = 1 / use.shares[row];
    }
    /* Over commands and not over time, so that one long file at the end counts once. */
    use.width = (guint)lround(bt_quantile(widths, use.count, 0.75));
    return use;
}

void bt_clock_use_clear(BtClockUse *use)
{
    g_free(use->shares);
}

static double summed_over_span(const BtJobHistory *history, guint column)
{
    const BtCommandRun *runs = history->column[column].runs;
    double first = INFINITY, last = -INFINITY, summed = 0;

    for (guint row = 1; runs && row < bt_step_count(history, BT_STEP_COMMAND); row++) {
        if (has_span(history, row, column)) {
            first = MIN(first, runs[row].start);
            last = MAX(last, runs[row].start + runs[row].seconds);
            summed += runs[row].seconds;
        }
    }
    return summed / (last - first);
}

static bool are_whole(const BtExplaining *self)
{
    return self->history->is_wall_time && !self->comparable->partial[self->event->previous] &&
           !self->comparable->partial[self->event->until];
}

static BtMachine machine_at(const BtExplaining *self, guint column)
{
    const BtEvidence *evidence = self->history->column[column].evidence;

    return evidence ? evidence->machine : (BtMachine){NULL, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN};
}

static bool differ(int64_t before, int64_t after)
{
    return before > 0 && after > 0 && fabs(log((double)after / (double)before)) > MIN_CHANGE;
}

bool bt_parallelism_may_differ(const BtExplaining *self)
{
    const BtEvent *event = self->event;

    return are_whole(self) &&
           (differ(machine_at(self, event->previous).cores, machine_at(self, event->until).cores) ||
            fabs(log(summed_over_span(self->history, event->until) /
                     summed_over_span(self->history, event->previous))) > MIN_CHANGE);
}

double bt_explain_parallelism(const BtExplaining *self, const BtClockUse *before,
                              const BtClockUse *after, BtCulprit *culprit)
{
    BtCommonMove *move = &self->event->move;
    BtMachine old = machine_at(self, self->event->previous),
              new = machine_at(self, self->event->until);
    const BtClockUse *narrower = before->width < after->width ? before : after;
    bool told = differ(old.job_slots, new.job_slots);
    /* A build with few commands runs few at once because it has little work. */
    bool seen = differ(before->width, after->width) && narrower->count > 2 * narrower->width;
    double factor = move->cause ? move->factor : 1;

    if (!are_whole(self) || !before->shares || !after->shares)
        return 0;
    if (differ(old.cores, new.cores) &&
        (seen || (factor - 1) * (double)(new.cores - old.cores) < 0))
        *culprit =
            (BtCulprit){BT_SIGN_CORES, .count = (guint) new.cores, .old_count = (guint)old.cores};
    else if (told)
        *culprit = (BtCulprit){BT_SIGN_JOBS, .count = (guint) new.job_slots,
                               .old_count = (guint)old.job_slots};
    else if (seen)
        *culprit = (BtCulprit){BT_SIGN_JOBS, .count = after->width, .old_count = before->width};
    else
        return 0;

    /* Commands that share too few cores each take longer. */
    double more = (double)culprit->count - culprit->old_count;
    bool crowded = (factor - 1) * (culprit->sign == BT_SIGN_CORES ? -more : more) > 0;
    double busy = before->summed * factor * after->busy / after->summed;
    if (crowded)
        move->cause = BT_CAUSE_NONE, move->factor = NAN;
    double added = busy - before->busy * (crowded ? 1 : factor);
    return fabs(log1p(added / before->busy)) > MIN_CHANGE ? added : 0;
}
