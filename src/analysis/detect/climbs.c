/* Cuts a series, at some of its cliffs, into pieces that are flat or hold one straight climb. Few
 * climbs are straight, so neighbouring ones are then joined. */
#include "analysis/detect/ramp.h"
#include "analysis/detect/series.h"

#include <math.h>

#define CUT_COST 7.0
#define MOST_EXTRA_CUT_COST 3.0
#define LEAST_JUMP_EVIDENCE 9.0 /* of a cliff in or beside a climb */
#define LEAST_EVIDENCE 8.0
enum { MOST_LEVELS_IN_PIECE = 32, MOST_PASSES = 8, SHORT_SIDE = 16, LONG_SIDE = 48 };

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
    size_t levels = series->cliffs->len + 1, oldest = 0;
    g_autofree Ending *best = g_new0(Ending, levels + 1);
    GArray *pieces = g_array_new(false, false, sizeof(BtRamp));

    for (size_t end = 1; end <= levels; end++) {
        double costs[MOST_LEVELS_IN_PIECE] = {0};
        size_t to = bt_level_start(series, end);

        best[end].cost = INFINITY;
        for (size_t first = oldest; first < end; first++) {
            BtRamp piece = bt_ramp_best(sums, bt_level_start(series, first), to, variance);
            double cost = costs[end - first - 1] = best[first].cost + piece.cost + cut_cost;
            if (cost < best[end].cost)
                best[end] = (Ending){piece, first, cost};
        }
        /* A start that is this far behind does not catch up. */
        while (end - oldest == MOST_LEVELS_IN_PIECE ||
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

/* The noise is known only from a fit, and the fit depends on the noise, so they take turns. */
static GArray *fit_pieces(BtSeries *series, const BtSums *sums, double cut_cost, double *variance)
{
    GArray *pieces = NULL;

    *variance = bt_series_variance(series);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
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

/* Sets the trend, and lists the climbs and the cliffs. A flat piece keeps the cliffs inside it,
 * with no rise: they are judged later. */
static void take_pieces(BtSeries *series, const GArray *pieces, const BtSums *sums, double variance)
{
    g_autoptr(GArray) candidates = series->cliffs;
    double trend = 0;
    guint next = 0;

    series->cliffs = g_array_new(false, false, sizeof(BtChange));
    for (guint i = 0; i < pieces->len; i++) {
        const BtRamp *piece = &g_array_index(pieces, BtRamp, i);

        for (; next < candidates->len && bt_change_at(candidates, next)->index < piece->to;
             next++) {
            BtChange cliff = *bt_change_at(candidates, next);
            if (cliff.index == piece->from)
                cliff.after = piece->before - bt_ramp_at(piece - 1, piece->from);
            if (cliff.index == piece->from || piece->rise == 0)
                g_array_append_val(series->cliffs, cliff);
        }
        for (size_t point = piece->from; point < piece->to; point++)
            series->trend[point] = trend + bt_ramp_at(piece, point) - piece->before;
        if (piece->rise != 0) {
            double saved = bt_ramp_flat(sums, piece->from, piece->to, variance).cost - piece->cost;
            BtChange climb = {piece->index, piece->until, 0, piece->rise, saved + CUT_COST};
            g_array_append_val(series->climbs, climb);
        }
        trend += piece->rise;
    }
}

/* Joins the climbs that go the same way, if the pause between them is shorter than they are. */
static void join_climbs(GArray *climbs)
{
    guint kept = 0;

    for (guint i = 0; i < climbs->len; i++) {
        BtChange climb = *bt_change_at(climbs, i);
        for (; kept > 0; kept--) {
            const BtChange *last = bt_change_at(climbs, kept - 1);
            if (rise_of(last) * rise_of(&climb) < 0 ||
                climb.index > last->until + (length_of(last) + length_of(&climb)) / 2)
                break;
            climb.index = last->index;
            climb.after += rise_of(last);
            climb.evidence += last->evidence;
        }
        *bt_change_at(climbs, kept++) = climb;
    }
    g_array_set_size(climbs, kept);
}

/* The evidence for a jump at a cliff, over a line through the points on both sides. With about as
 * many on each side, a curve does not look like a jump. */
static double jump_evidence(const BtSeries *series, const BtSums *sums, size_t i, double variance)
{
    size_t index = bt_level_start(series, i + 1);
    size_t left = index - bt_level_start(series, i), right = bt_level_start(series, i + 2) - index;
    size_t side = CLAMP(MIN(left, right), SHORT_SIDE, LONG_SIDE);
    size_t from = index - MIN(left, side), to = index + MIN(right, side);
    double count = (double)(to - from), after = (double)(to - index);
    double y = sums[to].y - sums[from].y, tt = count * (count * count - 1) / 12;
    double ty = (double)(sums[to].ty - sums[from].ty - (long double)(from + to - 1) / 2 * y);
    /* s is 1 from the cliff on. */
    double ss = after * (count - after) / count, st = ss * count / 2;
    double sy = sums[to].y - sums[index].y - after * y / count;

    return pow(sy - st * ty / tt, 2) / (ss - st * st / tt) / (2 * variance);
}

/* The climb that a cliff is in, or else is near to and goes the same way as. NULL if none. */
static BtChange *climb_around(const BtSeries *series, const BtChange *cliff)
{
    BtChange *near = NULL;

    for (guint i = 0; i < series->climbs->len; i++) {
        BtChange *climb = bt_change_at(series->climbs, i);
        size_t reach = length_of(climb) / 2;
        if (cliff->index + 1 >= climb->index && cliff->index <= climb->until + 1)
            return climb;
        if (cliff->index + reach >= climb->index && cliff->index <= climb->until + reach &&
            rise_of(cliff) * rise_of(climb) > 0)
            near = near && cliff->index < climb->index ? near : climb;
    }
    return near;
}

/* Where a climb changes its slope, the fit may have a cliff that the points do not show. */
static void absorb_cliffs(BtSeries *series, const BtSums *sums, double variance)
{
    g_autoptr(GArray) cliffs = g_array_new(false, false, sizeof(BtChange));
    double absorbed = 0;

    for (guint i = 0; i < series->cliffs->len; i++) {
        const BtChange *cliff = bt_change_at(series->cliffs, i);
        BtChange *climb = climb_around(series, cliff);

        if (climb && jump_evidence(series, sums, i, variance) < LEAST_JUMP_EVIDENCE) {
            absorbed += rise_of(cliff);
            climb->index = MIN(climb->index, cliff->index);
            climb->until = MAX(climb->until, cliff->index);
            climb->after += rise_of(cliff);
        } else {
            g_array_append_vals(cliffs, cliff, 1);
        }
        for (size_t point = cliff->index; point < bt_level_start(series, i + 2); point++)
            series->trend[point] += absorbed;
    }
    g_array_set_size(series->cliffs, 0);
    g_array_append_vals(series->cliffs, cliffs->data, cliffs->len);
}

void bt_fit_climbs(BtSeries *series, double extra_cost)
{
    g_autofree BtSums *sums = bt_sums_new(series);
    double variance;
    /* Among many series that drift, some look like a cliff by chance, and that blames a commit. */
    double cut_cost = CUT_COST + MIN(extra_cost, MOST_EXTRA_CUT_COST);
    g_autoptr(GArray) pieces = fit_pieces(series, sums, cut_cost, &variance);

    take_pieces(series, pieces, sums, variance);
    join_climbs(series->climbs);
    absorb_cliffs(series, sums, variance);
    join_climbs(series->climbs);
    for (guint i = series->climbs->len; i-- > 0;) {
        const BtChange *climb = bt_change_at(series->climbs, i);
        if (climb->evidence < LEAST_EVIDENCE + extra_cost || fabs(rise_of(climb)) < BT_LEAST_CHANGE)
            g_array_remove_index(series->climbs, i);
    }
}
