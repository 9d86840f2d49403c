#include "views/changes/difference.h"

#include "analysis/stats.h"

const char *const bt_cause_names[] = {"code",  "flags",   "added", "removed",
                                      "cache", "machine", NULL};

BtSides bt_sides_around(const double *series, guint columns, guint index, guint until)
{
    BtSides sides = {{0}};

    for (guint i = index; i-- > 0 && sides.before_count < BT_SIDE_COLUMNS;) {
        if (!isnan(series[i]))
            sides.before[sides.before_count++] = i;
    }
    for (guint i = until; i < columns && sides.after_count < BT_SIDE_COLUMNS; i++) {
        if (!isnan(series[i]))
            sides.after[sides.after_count++] = i;
    }
    return sides;
}

static guint count_known(const BtJobHistory *history, BtStepKind kind, const guint *columns,
                         guint count)
{
    guint known = count;

    for (guint i = 0; kind >= BT_STEP_COMMAND && i < count; i++)
        known -= history->pruned[columns[i]];
    return known;
}

/* Sets *skipped if the step did not do all its work, in most of those columns. */
static double level_of(const BtJobHistory *history, BtStepKind kind, guint row,
                       const guint *columns, guint count, bool *skipped)
{
    const double *values = bt_matrix_row(&history->of[kind], row);
    double present[BT_SIDE_COLUMNS];
    guint used = 0, skips = 0, known = count_known(history, kind, columns, count);

    for (guint i = 0; i < count; i++) {
        double value = values[columns[i]];
        if (!isnan(value))
            present[used++] = value;
        if (kind == BT_STEP_TARGET || kind == BT_STEP_COMMAND)
            skips += isnan(value) ? history->partial[columns[i]]
                                  : isnan(bt_real_value(history, kind, row, columns[i]));
    }
    *skipped = skips * 2 > known;
    return used * 2 > known ? bt_quantile(present, used, 0.5) : NAN;
}

BtDifference bt_difference_of(const BtJobHistory *history, BtStepKind kind, guint row,
                              const BtSides *sides)
{
    BtDifference it = {row};
    bool skipped_before, skipped_after;

    if (!count_known(history, kind, sides->before, sides->before_count) ||
        !count_known(history, kind, sides->after, sides->after_count))
        return (BtDifference){row, NAN, NAN, BT_CAUSE_ADDED};
    it.before = level_of(history, kind, row, sides->before, sides->before_count, &skipped_before);
    it.after = level_of(history, kind, row, sides->after, sides->after_count, &skipped_after);
    it.cause = skipped_before || skipped_after ? BT_CAUSE_CACHE
               : isnan(it.before)              ? BT_CAUSE_ADDED
               : isnan(it.after)               ? BT_CAUSE_REMOVED
                                               : BT_CAUSE_CODE;
    return it;
}
