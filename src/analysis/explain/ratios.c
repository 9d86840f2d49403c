#include "analysis/explain/ratios.h"

#include "analysis/speed.h"
#include "analysis/stats.h"

#define USUAL_NOISE 0.05 /* where the sides are too short to show it */
#define MIN_NOISE 0.01
#define CLOCK_SECONDS 0.008
enum { STEPS_SAMPLED = 200 };

bool bt_is_in_group(const BtExplaining *self, BtGroup group, guint row)
{
    return group.kind != BT_STEP_COMMAND ||
           (bt_step_info(self->history, group.kind, row)->role == BT_ROLE_LINK) == group.links;
}

static void add_differences(const BtExplaining *self, BtStepKind kind, guint row,
                            const BtSide *side, GArray *differences)
{
    for (guint i = 1; i < side->count; i++) {
        double difference =
            fabs(log(bt_real_value(self->comparable, kind, row, side->column[i]) /
                     bt_real_value(self->comparable, kind, row, side->column[i - 1])));
        if (isfinite(difference))
            g_array_append_val(differences, difference);
    }
}

BtRatios bt_ratios_of(const BtExplaining *self, BtGroup group)
{
    const BtEvent *event = self->event;
    guint rows = bt_step_count(self->history, group.kind);
    double build_seconds = bt_levels(self, BT_STEP_BUILD, 0).before;
    g_autofree double *logs = g_new(double, rows);
    g_autoptr(GArray) differences = g_array_new(false, false, sizeof(double));
    BtRatios it = {0};

    for (guint row = 1; row < rows; row++) {
        BtStepChange step = bt_levels(self, group.kind, row);
        if (!bt_is_in_group(self, group, row) || !(step.after > 0) ||
            !bt_shows_speed(self->history, group.kind, row, step.before, build_seconds))
            continue;
        logs[it.count++] = log(step.after / step.before);
        it.before += step.before;
        it.after += step.after;
        if (it.count <= STEPS_SAMPLED) {
            add_differences(self, group.kind, row, &event->before, differences);
            add_differences(self, group.kind, row, &event->after, differences);
        }
    }
    it.low = bt_quantile(logs, it.count, 0.25);
    it.middle = bt_quantile(logs, it.count, 0.5);
    it.high = bt_quantile(logs, it.count, 0.75);
    double noise = differences->len < 3
                       ? USUAL_NOISE
                       : bt_quantile((double *)(void *)differences->data, differences->len, 0.5);
    it.noise =
        hypot(MAX(noise, MIN_NOISE) * sqrt(1.0 / event->before.count + 1.0 / event->after.count),
              CLOCK_SECONDS * it.count / it.before);
    return it;
}

double bt_memory_ratio(const BtExplaining *self)
{
    const BtCommandRun *before = self->history->column[self->event->previous].runs;
    const BtCommandRun *after = self->history->column[self->event->until].runs;
    guint rows = bt_step_count(self->history, BT_STEP_COMMAND), count = 0;
    g_autofree double *logs = g_new(double, rows);

    for (guint row = 1; before && after && row < rows; row++) {
        logs[count] = logf(after[row].peak_rss / before[row].peak_rss);
        count += bt_is_compile(self, row) && isfinite(logs[count]);
    }
    return bt_quantile(logs, count, 0.5);
}
