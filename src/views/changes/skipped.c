/* Tells which work a build skipped, by an incremental build or a compiler cache, from the times
 * alone: no format says so. */
#include "views/changes/history.h"

#include "analysis/stats.h"

/* A cache hit is quick in itself, and far quicker than that compile has been. */
#define LONGEST_HIT_SECONDS 0.5
#define HIT_SPEED_UP 10
#define LEAST_REAL_SECONDS 1.0
/* A build is partial if it did less than this of the work that builds before and after it did, or
 * less than this of the last whole build's. The second is lower: that work may have been removed.
 */
#define WHOLE_SHARE 0.8
#define WHOLE_SHARE_OF_LAST 0.5

static bool looks_like_hit(double seconds, double longest)
{
    return seconds < LONGEST_HIT_SECONDS && seconds * HIT_SPEED_UP < longest;
}

/* One file that becomes quick was mended; many at once were cached. */
static bool uses_cache(const BtJobHistory *history)
{
    const BtMatrix *commands = &history->of[BT_STEP_COMMAND];
    g_autofree guint *hits = g_new0(guint, history->columns);
    g_autofree guint *slow = g_new0(guint, history->columns);

    for (guint row = 0; row < commands->rows; row++) {
        const double *values = bt_matrix_row(commands, row);
        double longest = 0;
        for (guint i = 0; history->roles[row] == BT_ROLE_COMPILE && i < history->columns; i++) {
            if (longest >= LEAST_REAL_SECONDS && !isnan(values[i])) {
                slow[i]++;
                hits[i] += looks_like_hit(values[i], longest);
            }
            longest = fmax(longest, values[i]);
        }
    }
    for (guint i = 0; i < history->columns; i++) {
        if (hits[i] >= 2 && hits[i] * 4 >= slow[i])
            return true;
    }
    return false;
}

static void mark_hits(BtJobHistory *history)
{
    const BtMatrix *commands = &history->of[BT_STEP_COMMAND];

    history->cached = g_new0(bool, (size_t)commands->rows * history->columns);
    for (guint row = 0; row < commands->rows; row++) {
        const double *values = bt_matrix_row(commands, row);
        double longest = 0;
        for (guint i = 0; i < history->columns; i++)
            longest = fmax(longest, values[i]);
        for (guint i = 0; history->roles[row] == BT_ROLE_COMPILE && i < history->columns; i++)
            history->cached[(size_t)row * history->columns + i] =
                looks_like_hit(values[i], longest);
    }
}

typedef struct {
    guint first, last; /* the columns between which it is part of the project */
    double usual;      /* seconds, when it really runs; 0 if it never does */
} Lifetime;

static Lifetime lifetime_of(const BtJobHistory *history, guint row, double *scratch)
{
    const double *values = bt_matrix_row(&history->of[BT_STEP_COMMAND], row);
    Lifetime lifetime = {history->columns};
    size_t count = 0;

    for (guint i = 0; i < history->columns; i++) {
        if (isnan(values[i]))
            continue;
        lifetime.first = MIN(lifetime.first, i);
        lifetime.last = i;
        scratch[count] = bt_real_value(history, BT_STEP_COMMAND, row, i);
        count += !isnan(scratch[count]);
    }
    lifetime.usual = count ? bt_quantile(scratch, count, 0.5) : 0;
    return lifetime;
}

static bool ran(const BtJobHistory *history, guint row, guint column)
{
    return !isnan(bt_real_value(history, BT_STEP_COMMAND, row, column));
}

/* Returns, for each column, the last whole one up to it. */
static guint *mark_partial_builds(BtJobHistory *history, const Lifetime *lifetimes)
{
    g_autofree double *done = g_new0(double, history->columns);
    g_autofree double *skipped = g_new0(double, history->columns);
    guint *last_whole = g_new0(guint, history->columns), whole = 0;

    for (guint row = 0; row < history->of[BT_STEP_COMMAND].rows; row++) {
        for (guint i = lifetimes[row].first; lifetimes[row].usual > 0 && i <= lifetimes[row].last;
             i++)
            (ran(history, row, i) ? done : skipped)[i] += lifetimes[row].usual;
    }
    for (guint i = 0; i < history->columns; i++) {
        /* With no command at all, the details were pruned or never sent: nothing is known. */
        history->partial[i] = done[i] > 0 && (done[i] < WHOLE_SHARE * (done[i] + skipped[i]) ||
                                              done[i] < WHOLE_SHARE_OF_LAST * done[whole]);
        last_whole[i] = whole = history->partial[i] || done[i] == 0 ? whole : i;
    }
    return last_whole;
}

void bt_job_history_mark_skipped(BtJobHistory *history)
{
    guint commands = history->of[BT_STEP_COMMAND].rows, columns = history->columns;
    size_t target_cells = (size_t)history->of[BT_STEP_TARGET].rows * columns;

    history->partial = g_new0(bool, columns);
    history->target_partial = g_new0(bool, target_cells);
    if (!history->is_time || commands == 0)
        return;
    if (uses_cache(history))
        mark_hits(history);

    g_autofree Lifetime *lifetimes = g_new(Lifetime, commands);
    g_autofree double *scratch = g_new(double, columns);
    for (guint row = 0; row < commands; row++)
        lifetimes[row] = lifetime_of(history, row, scratch);

    g_autofree guint *last_whole = mark_partial_builds(history, lifetimes);
    for (guint row = 0; row < commands; row++) {
        guint target = history->targets[row], last = lifetimes[row].last;
        for (guint i = lifetimes[row].first; target && lifetimes[row].usual > 0 && i < columns;
             i++) {
            bool expected = i <= last || (history->partial[i] && last >= last_whole[i]);
            if (expected && !ran(history, row, i))
                history->target_partial[(size_t)target * columns + i] = true;
        }
    }
}
