#include "analysis/speed.h"

#include "analysis/stats.h"

#define MIN_SECTION_SHARE 0.02

static guint fewest_together(BtStepKind kind)
{
    return kind == BT_STEP_SECTION ? 3 : kind == BT_STEP_TARGET ? 5 : 8;
}

bool bt_shows_speed(const BtJobHistory *history, BtStepKind kind, guint row, double seconds,
                    double build_seconds)
{
    return seconds > 0 &&
           (kind != BT_STEP_SECTION || (!bt_step_info(history, kind, row)->parent &&
                                        !(seconds < MIN_SECTION_SHARE * build_seconds)));
}

static double usual_value(const BtComparable *comparable, BtStepKind kind, guint row,
                          double *scratch)
{
    size_t count = 0;

    for (guint i = 0; i < comparable->history->columns; i++) {
        scratch[count] = bt_real_value(comparable, kind, row, i);
        count += !isnan(scratch[count]);
    }
    return bt_quantile(scratch, count, 0.5);
}

BtSpeed bt_measure_speed(const BtComparable *comparable, BtStepKind kind)
{
    const BtJobHistory *history = comparable->history;
    guint rows = bt_step_count(history, kind);
    g_autofree double *scratch = g_new(double, MAX(rows, history->columns));
    double build_seconds = usual_value(comparable, BT_STEP_BUILD, 0, scratch);
    BtSpeed speed = {g_new(double, history->columns), g_new(double, rows)};

    for (guint row = 0; row < rows; row++) {
        double usual = row && history->is_time ? usual_value(comparable, kind, row, scratch) : NAN;
        speed.usual[row] = bt_shows_speed(history, kind, row, usual, build_seconds) ? usual : NAN;
        speed.total += fmax(speed.usual[row], 0);
    }
    for (guint i = 0; i < history->columns; i++) {
        size_t count = 0;
        for (guint row = 1; history->column[i].values[kind] && row < rows; row++) {
            scratch[count] = bt_real_value(comparable, kind, row, i) / speed.usual[row];
            count += scratch[count] > 0;
        }
        speed.factors[i] = count >= fewest_together(kind) ? bt_quantile(scratch, count, 0.5) : NAN;
    }
    return speed;
}

void bt_speed_clear(BtSpeed *speed)
{
    g_free(speed->factors);
    g_free(speed->usual);
}
