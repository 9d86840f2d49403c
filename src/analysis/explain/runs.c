#include "analysis/explain/runs.h"

static int run_after(const BtExplaining *self, guint row)
{
    const BtEvent *event = self->event;

    if (event->has_evidence) {
        const BtCommandRun *before = bt_run_at(self, row, event->previous);
        const BtCommandRun *after = bt_run_at(self, row, event->until);
        bool served_as_before = after->cache == BT_CACHE_HIT &&
                                after->inputs_hash == before->inputs_hash &&
                                !bt_flags_change(self->flags, before->line, after->line);
        return served_as_before ? -1 : bt_equivalent_real_run(self->comparable, row, event->until);
    }
    for (guint i = 0; i < event->after.count; i++) {
        if (!isnan(bt_real_value(self->comparable, BT_STEP_COMMAND, row, event->after.column[i])))
            return (int)event->after.column[i];
    }
    return -1;
}

bool bt_find_runs(const BtExplaining *self, guint row, BtRuns *runs)
{
    int column = run_after(self, row);
    int since =
        column < 0 ? -1 : bt_equivalent_real_run(self->comparable, row, self->event->previous);

    if (column >= 0 && since < 0)
        since = bt_last_real_run(self->comparable, row, self->event->previous);
    if (since < 0 || since == column)
        return false;
    *runs = (BtRuns){row, (guint)since, (guint)column, bt_run_at(self, row, (guint)since),
                     bt_run_at(self, row, (guint)column)};
    return true;
}

bool bt_find_run_after_hit(const BtExplaining *self, guint row, BtRuns *runs)
{
    int column = self->event->has_evidence ? run_after(self, row) : -1;

    for (guint at = self->event->previous + 1;
         column >= 0 && at-- > self->history->first_ancestor;) {
        const BtColumnData *data = &self->history->column[at];
        if (data->pruned)
            break;
        if (!data->runs || isnan(data->runs[row].seconds))
            continue;
        *runs =
            (BtRuns){row, at, (guint)column, &data->runs[row], bt_run_at(self, row, (guint)column)};
        return runs->before->cache == BT_CACHE_HIT && runs->before->inputs_hash &&
               runs->after->inputs_hash;
    }
    return false;
}
