/* Cuts a series, at some of its sudden changes, into pieces that are flat or hold one straight
 * ramp. Few gradual changes are straight, so neighbouring ones are then joined. */
#include "analysis/detect/ramp.h"
#include "analysis/detect/series.h"

#include <math.h>

#define CUT_COST 7.0
#define MAX_EXTRA_CUT_COST 3.0
#define MIN_SUDDEN_EVIDENCE 9.0 /* in or next to a gradual change */
#define MIN_EVIDENCE 8.0
enum { MAX_LEVELS_IN_PIECE = 32, MAX_PASSES = 8, SHORT_SIDE = 16, LONG_SIDE = 48 };

/* The cheapest way to cut the points before some level ends with this piece. */
typedef struct {
    BtRamp piece;
    size_t first_level;
    double cost;
} Ending;

/* BtRamp, oldest first. */
static GArray *cut_into_pieces(const BtSeries *series, const BtSums *sums, double variance,
                               double cut_cost)
{
    size_t levels = series->sudden_changes->len + 1, oldest = 0;
    g_autofree Ending *best = g_new0(Ending, levels + 1);
    GArray *pieces = g_array_new(false, false, sizeof(BtRamp));

    for (size_t end = 1; end <= levels; end++) {
        double costs[MAX_LEVELS_IN_PIECE] = {0};
        size_t to = bt_level_start(series, end);

        best[end].cost = INFINITY;
        for (size_t first = oldest; first < end; first++) {
            BtRamp piece = bt_ramp_best(sums, bt_level_start(series, first), to, variance);
            double cost = costs[end - first - 1] = best[first].cost + piece.cost + cut_cost;
            if (cost < best[end].cost)
                best[end] = (Ending){piece, first, cost};
        }
        /* A start that is this far behind does not catch up. */
        while (end - oldest == MAX_LEVELS_IN_PIECE ||
               costs[end - oldest - 1] > best[end].cost + 4 * cut_cost)
            oldest++;
    }
    for (size_t end = levels; end > 0; end = best[end].first_level)
        g_array_prepend_val(pieces, best[end].piece);
    return pieces;
}

/* How many times the variance of a long mean is that of independent noise. */
static double redundancy(const BtSeries *series)
{
    return (1 + series->persistence) / (1 - series->persistence);
}

/* The noise is known only from a fit, and the fit depends on the noise, so the two are computed
 * alternately. */
static GArray *fit_pieces(BtSeries *series, const BtSums *sums, double cut_cost, double *variance)
{
    GArray *pieces = NULL;

    *variance = bt_series_variance(series);
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        g_clear_pointer(&pieces, g_array_unref);
        pieces = cut_into_pieces(series, sums, *variance, cut_cost);
        size_t parts = pieces->len - 1;
        for (guint i = 0; i < pieces->len; i++) {
            const BtRamp *piece = &g_array_index(pieces, BtRamp, i);
            parts += piece->rise != 0;
            for (size_t point = piece->from; point < piece->to; point++)
                series->trend[point] = bt_ramp_at(piece, point) - series->levels[point];
        }
        series->persistence = bt_series_persistence(series, parts);
        double used = *variance;
        series->variance = bt_series_variance(series);
        *variance = series->variance * redundancy(series);
        if (fabs(*variance - used) < used / 20)
            break;
    }
    return pieces;
}

static double rise_of(const BtChange *change)
{
    return change->after - change->before;
}

static size_t length_of(const BtChange *change)
{
    return change->until - change->index;
}

/* Sets the trend, and lists the gradual and sudden changes. A flat piece keeps the sudden changes
 * inside it, with no rise: they are judged later. */
static void take_pieces(BtSeries *series, const GArray *pieces, const BtSums *sums, double variance)
{
    g_autoptr(GArray) candidates = series->sudden_changes;
    double trend = 0;
    guint next = 0;

    series->sudden_changes = g_array_new(false, false, sizeof(BtChange));
    for (guint i = 0; i < pieces->len; i++) {
        const BtRamp *piece = &g_array_index(pieces, BtRamp, i);

        for (; next < candidates->len && bt_change_at(candidates, next)->index < piece->to;
             next++) {
            BtChange sudden = *bt_change_at(candidates, next);
            if (sudden.index == piece->from)
                sudden.after = piece->before - bt_ramp_at(piece - 1, piece->from);
            if (sudden.index == piece->from || piece->rise == 0)
                g_array_append_val(series->sudden_changes, sudden);
        }
        for (size_t point = piece->from; point < piece->to; point++)
            series->trend[point] = trend + bt_ramp_at(piece, point) - piece->before;
        if (piece->rise != 0) {
            double saved = bt_ramp_flat(sums, piece->from, piece->to, variance).cost - piece->cost;
            BtChange gradual = {piece->index, piece->until, 0, piece->rise, saved + CUT_COST};
            g_array_append_val(series->gradual_changes, gradual);
        }
        trend += piece->rise;
    }
}

/* Joins the gradual changes that go the same way, if the pause between them is shorter than they
 * are. */
static void join_gradual_changes(GArray *gradual_changes)
{
    guint kept = 0;

    for (guint i = 0; i < gradual_changes->len; i++) {
        BtChange gradual = *bt_change_at(gradual_changes, i);
        for (; kept > 0; kept--) {
            const BtChange *last = bt_change_at(gradual_changes, kept - 1);
            if (rise_of(last) * rise_of(&gradual) < 0 ||
                gradual.index > last->until + (length_of(last) + length_of(&gradual)) / 2)
                break;
            gradual.index = last->index;
            gradual.after += rise_of(last);
            gradual.evidence += last->evidence;
        }
        *bt_change_at(gradual_changes, kept++) = gradual;
    }
    g_array_set_size(gradual_changes, kept);
}

/* The evidence for a sudden change, compared with a line through the points on both sides. With
 * about as many on each side, a curve does not look like a sudden change. */
static double sudden_evidence(const BtSeries *series, const BtSums *sums, size_t i, double variance)
{
    size_t index = bt_level_start(series, i + 1);
    size_t left = index - bt_level_start(series, i), right = bt_level_start(series, i + 2) - index;
    size_t side = CLAMP(MIN(left, right), SHORT_SIDE, LONG_SIDE);
    size_t from = index - MIN(left, side), to = index + MIN(right, side);
    double count = (double)(to - from), after = (double)(to - index);
    double y = sums[to].y - sums[from].y, tt = count * (count * count - 1) / 12;
    double ty = (double)(sums[to].ty - sums[from].ty - (long double)(from + to - 1) / 2 * y);
    /* s is 1 from the sudden change on. */
    double ss = after * (count - after) / count, st = ss * count / 2;
    double sy = sums[to].y - sums[index].y - after * y / count;

    return pow(sy - st * ty / tt, 2) / (ss - st * st / tt) / (2 * variance);
}

/* The gradual change that a sudden change is in, or else is near to and goes the same way as. NULL
 * if none. */
static BtChange *gradual_change_around(const BtSeries *series, const BtChange *sudden)
{
    BtChange *near = NULL;

    for (guint i = 0; i < series->gradual_changes->len; i++) {
        BtChange *gradual = bt_change_at(series->gradual_changes, i);
        size_t reach = length_of(gradual) / 2;
        if (sudden->index + 1 >= gradual->index && sudden->index <= gradual->until + 1)
            return gradual;
        if (sudden->index + reach >= gradual->index && sudden->index <= gradual->until + reach &&
            rise_of(sudden) * rise_of(gradual) > 0)
            near = near && sudden->index < gradual->index ? near : gradual;
    }
    return near;
}

/* Where the slope of a gradual change varies, the fit may have a sudden change that the points do
 * not show. */
static void absorb_sudden_changes(BtSeries *series, const BtSums *sums, double variance)
{
    g_autoptr(GArray) sudden_changes = g_array_new(false, false, sizeof(BtChange));
    double absorbed = 0;

    for (guint i = 0; i < series->sudden_changes->len; i++) {
        const BtChange *sudden = bt_change_at(series->sudden_changes, i);
        BtChange *gradual = gradual_change_around(series, sudden);

        if (gradual && sudden_evidence(series, sums, i, variance) < MIN_SUDDEN_EVIDENCE) {
            absorbed += rise_of(sudden);
            gradual->index = MIN(gradual->index, sudden->index);
            gradual->until = MAX(gradual->until, sudden->index);
            gradual->after += rise_of(sudden);
        } else {
            g_array_append_vals(sudden_changes, sudden, 1);
        }
        for (size_t point = sudden->index; point < bt_level_start(series, i + 2); point++)
            series->trend[point] += absorbed;
    }
    g_array_set_size(series->sudden_changes, 0);
    g_array_append_vals(series->sudden_changes, sudden_changes->data, sudden_changes->len);
}

void bt_fit_gradual_changes(BtSeries *series, double extra_cost)
{
    g_autofree BtSums *sums = bt_sums_new(series);
    double variance;
    /* Among many series that drift, some look like a sudden change by chance, and that blames a
     * commit. */
    double cut_cost = CUT_COST + MIN(extra_cost, MAX_EXTRA_CUT_COST);
    g_autoptr(GArray) pieces = fit_pieces(series, sums, cut_cost, &variance);

    take_pieces(series, pieces, sums, variance);
    join_gradual_changes(series->gradual_changes);
    absorb_sudden_changes(series, sums, variance);
    join_gradual_changes(series->gradual_changes);
    for (guint i = series->gradual_changes->len; i-- > 0;) {
        const BtChange *gradual = bt_change_at(series->gradual_changes, i);
        if (gradual->evidence < MIN_EVIDENCE + extra_cost || fabs(rise_of(gradual)) < BT_MIN_CHANGE)
            g_array_remove_index(series->gradual_changes, i);
    }
}
