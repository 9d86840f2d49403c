#include "analysis/explain/entries.h"

#define CANCELLED 0.25 /* of the sizes of the changes, if no more is left of their sum */

/* Of the changed commands of one target. */
typedef struct {
    double net, gross;
    double by_cause[BT_CAUSES];
} Sum;

static BtCause strongest(const double *by_cause, double direction)
{
    BtCause cause = BT_CAUSE_CODE;

    for (BtCause i = BT_CAUSE_CODE; i <= BT_CAUSE_REMOVED; i++)
        cause = by_cause[i] * direction > fmax(by_cause[cause] * direction, 0) ? i : cause;
    return cause;
}

/* A link has no inputs on record, and takes longer for the reason that its objects did. */
static void settle_commands(const BtExplaining *self)
{
    const GArray *changes = self->event->changes;
    double by_cause[BT_CAUSES] = {0};

    for (int links = 0; links < 2; links++) {
        for (guint i = 0; i < changes->len; i++) {
            BtStepChange *it = bt_change_at(changes, i);
            if (it->kind != BT_STEP_COMMAND || !it->row || bt_is_compile(self, it->row) == links)
                continue;
            if (!it->cause)
                it->cause = links ? strongest(by_cause, bt_change_delta(it)) : BT_CAUSE_CODE;
            by_cause[it->cause] += links ? 0 : bt_change_delta(it);
        }
    }
}

static Sum *sum_by_target(const BtExplaining *self)
{
    Sum *sums = g_new0(Sum, bt_step_count(self->history, BT_STEP_TARGET));

    for (guint i = 0; i < self->event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(self->event->changes, i);
        if (it->kind != BT_STEP_COMMAND || !it->row)
            continue;
        Sum *sum = &sums[bt_step_info(self->history, it->kind, it->row)->parent];
        sum->net += bt_change_delta(it);
        sum->gross += fabs(bt_change_delta(it));
        sum->by_cause[it->cause] += bt_change_delta(it);
    }
    return sums;
}

static bool is_inside_changed(const BtExplaining *self, guint row, const bool *changed)
{
    do
        row = bt_step_info(self->history, BT_STEP_SECTION, row)->parent;
    while (row && !changed[row]);
    return row != 0;
}

static int largest_first(const void *a, const void *b)
{
    return BT_COMPARE(fabs(((const BtEntry *)b)->summed), fabs(((const BtEntry *)a)->summed));
}

void bt_sort_entries(GArray *entries)
{
    g_array_sort(entries, largest_first);
}

/* What of a change counts. */
static double own_part(const BtExplaining *self, BtStepChange *it, const Sum *sums,
                       const bool *changed_sections, bool work_changed)
{
    guint parent = bt_step_info(self->history, it->kind, it->row)->parent;
    double delta = bt_change_delta(it);

    if (it->kind == BT_STEP_TARGET && !it->cause)
        it->cause = strongest(sums[it->row].by_cause, delta);
    it->cause = it->cause ? it->cause : BT_CAUSE_CODE;
    if (!self->history->is_time)
        return delta;
    switch (it->kind) {
    case BT_STEP_COMMAND:
        /* As in a unity build, where one batch gains what its neighbour loses. */
        return parent && fabs(sums[parent].net) < CANCELLED * sums[parent].gross ? 0 : delta;
    case BT_STEP_TARGET:
        return sums[it->row].net / delta < 0.5 ? delta - sums[it->row].net : 0;
    case BT_STEP_SECTION:
        return is_inside_changed(self, it->row, changed_sections) ? 0 : delta;
    case BT_STEP_TEST:
        return delta;
    default:
        return work_changed ? 0 : delta;
    }
}

GArray *bt_list_entries(const BtExplaining *self)
{
    const GArray *changes = self->event->changes;
    GArray *entries = g_array_new(false, false, sizeof(BtEntry));
    g_autofree bool *changed_sections = g_new0(bool, bt_step_count(self->history, BT_STEP_SECTION));
    const BtStepChange *largest_traced = NULL;
    bool work_changed = false;

    settle_commands(self);
    g_autofree Sum *sums = sum_by_target(self);
    for (guint i = 0; i < changes->len; i++) {
        const BtStepChange *it = bt_change_at(changes, i);
        work_changed |= it->row && (it->kind == BT_STEP_COMMAND || it->kind == BT_STEP_TARGET);
        if (it->kind == BT_STEP_SECTION)
            changed_sections[it->row] = true;
        if (it->kind >= BT_STEP_HEADER &&
            (!largest_traced || fabs(bt_change_delta(it)) > fabs(bt_change_delta(largest_traced))))
            largest_traced = it;
    }
    for (guint i = 0; i < changes->len; i++) {
        BtStepChange *it = bt_change_at(changes, i);
        if (it->row == 0 && (self->history->is_time || it->kind != BT_STEP_BUILD))
            continue;
        /* Headers include each other, so only one of them can count. */
        double part =
            own_part(self, it, sums, changed_sections, work_changed || it != largest_traced);
        if (part != 0)
            g_array_append_vals(entries, &(BtEntry){it, part, part}, 1);
    }
    bt_sort_entries(entries);
    return entries;
}
