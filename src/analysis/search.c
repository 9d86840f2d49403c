#include "analysis/search.h"

#include "analysis/detect/detect.h"
#include "analysis/outlier.h"
#include "analysis/presence.h"
#include "analysis/speed.h"
#include "analysis/stats.h"
#include "base/deadline.h"

#define MIN_SECONDS_IN_ONE_BUILD 0.5
#define FAINT 4.5            /* noises */
#define MIN_FAINT 0.06       /* as a logarithm */
#define MIN_SUDDEN_SHARE 0.6 /* of a change, for it to have come at once */
#define MIN_SHORTFALL 3.0    /* noises */
#define NEARLY_ZERO 0x1p-7
#define MAX_MISFIT 8.0      /* log-likelihood that placing a change elsewhere may cost */
#define POOLED_NOISE 0.3    /* of a section's noise, if mixed runners make most of it */
#define UNLIKE_RUNNERS 0.05 /* the noise of their speed */
#define SPARSE_RATIO 1.75   /* for a cached file, of which few real compiles are known */
#define SPARSE_SECONDS 2.0
#define MIN_WORK_SHARE 0.3
enum { FURTHEST_MOVE = 3, BLURRED_MOVE = 2, SPARSE = 4 };

typedef struct {
    const BtComparable *comparable;
    const BtJobHistory *history;
    GArray *changes;
    BtJudged *judged; /* NULL unless only the last column is searched */
    double *values;   /* the current series, divided by `speed` unless that is NULL */
    const double *speed;
} Search;

static double speed_at(const Search *self, guint column)
{
    return self->speed && !isnan(self->speed[column]) ? self->speed[column] : 1;
}

static guint read_row(Search *self, BtStepKind kind, guint row, const double *speed)
{
    guint count = 0;

    self->speed = speed;
    for (guint i = 0; i < self->history->columns; i++) {
        self->values[i] = bt_real_value(self->comparable, kind, row, i) / speed_at(self, i);
        count += !isnan(self->values[i]);
    }
    return count;
}

/* The next column with a value, going by `stride`; or -1. */
static int next_known(const Search *self, int column, int stride)
{
    do
        column += stride;
    while (column >= 0 && column < (int)self->history->columns && isnan(self->values[column]));
    return column < (int)self->history->columns ? column : -1;
}

/* The median over a few columns with values, from `column` on. */
static double speed_near(const Search *self, int column, int stride, guint most)
{
    double values[5];
    guint count = 0;

    for (; column >= 0 && count < most; column = next_known(self, column, stride))
        values[count++] = speed_at(self, (guint)column);
    return bt_quantile(values, count, 0.5);
}

/* How many values, from `column` on, could be at the level `other` and not `own`. Returns the
 * first column that could not. */
static int pass_ambiguous(const Search *self, int column, int stride, double own, double other,
                          double noise)
{
    double misfit = 0;

    for (int moves = 0; moves < FURTHEST_MOVE && next_known(self, column, stride) >= 0; moves++) {
        double value = self->values[column];
        misfit += (pow(log(value / other), 2) - pow(log(value / own), 2)) / (2 * noise * noise);
        if (!(misfit < MAX_MISFIT))
            break;
        column = next_known(self, column, stride);
    }
    return column;
}

static bool spans_unloaded(const Search *self, const BtStepChange *change)
{
    return change->kind >= BT_STEP_TARGET && self->history->column[change->column - 1].unloaded;
}

/* Gives the levels in the seconds of their time. False if the step seems to have moved only since
 * most others did. */
static bool undo_speed(const Search *self, BtStepChange *change)
{
    if (!self->speed)
        return true;
    guint after = self->judged ? 1 : 5;
    double own = log(change->after / change->before);
    double speed = speed_near(self, (int)change->until, 1, after);
    double raw = own + log(speed / speed_near(self, (int)change->previous, -1, 5));

    change->before *= speed;
    change->after *= speed;
    return raw / own > 0.2;
}

static void add_change(const Search *self, BtStepChange change)
{
    if (undo_speed(self, &change) && !spans_unloaded(self, &change) &&
        (!self->history->is_time || fabs(bt_change_delta(&change)) >= BT_LEAST_SECONDS))
        g_array_append_val(self->changes, change);
}

/* Levels that are fitted to a gradual change differ by much more than the two points where they
 * meet. Each series that holds the gradual change then puts its levels elsewhere. */
static bool is_blurred(const Search *self, const BtStepChange *change, double noise)
{
    double whole = log(change->after / change->before);
    double share = log(self->values[change->column] / self->values[change->previous]) / whole;

    return share < MIN_SUDDEN_SHARE && (1 - share) * fabs(whole) > MIN_SHORTFALL * noise;
}

static void add_detected(const Search *self, BtStepChange it, const BtChange *change)
{
    double noise = bt_relative_noise(self->values, self->history->columns);
    int previous = next_known(self, (int)change->index, -1);

    it.column = it.earliest = (guint)change->index;
    it.until = it.latest = (guint)change->until;
    it.previous = (guint)MAX(previous, 0);
    it.before = change->before;
    it.after = change->after;
    it.faint = fabs(log(it.after / it.before)) < FAINT * noise;
    if (it.until == it.column && previous >= 0) {
        it.earliest = (guint)pass_ambiguous(self, previous, -1, it.before, it.after, noise) + 1;
        it.latest = (guint)pass_ambiguous(self, (int)it.column, 1, it.after, it.before, noise);
    }
    /* So small a change cannot be told from drift, and any commit that was named would be a guess.
     */
    bool is_drift =
        it.faint && it.until == it.column && fabs(log(it.after / it.before)) < MIN_FAINT;
    if (previous < 0 || is_drift)
        return;
    if (it.until == it.column && is_blurred(self, &it, noise)) {
        it.blurred = true;
        it.earliest = MIN(it.earliest, MAX(it.column, BLURRED_MOVE + 1) - BLURRED_MOVE);
        it.latest = MAX(it.latest, MIN(it.column + BLURRED_MOVE, self->history->columns - 1));
    }
    add_change(self, it);
}

static void detect_changes(const Search *self, BtStepChange series, guint series_count)
{
    g_autoptr(GArray) changes = bt_detect(self->values, self->history->columns, series_count);

    for (guint i = 0; i < changes->len; i++)
        add_detected(self, series, &g_array_index(changes, BtChange, i));
}

/* Behind a cache a file is compiled only when it changes, so each real compile has to count. */
static void detect_sparse_change(const Search *self, guint row)
{
    guint last = (guint)next_known(self, (int)self->history->columns, -1);
    BtChange change = {last, last, bt_median(self->values, last), self->values[last]};
    const BtCommandRun *before = last ? self->history->column[last - 1].runs : NULL;

    if (before && before[row].cache == BT_CACHE_HIT &&
        change.after > SPARSE_RATIO * change.before &&
        change.after - change.before > SPARSE_SECONDS)
        add_detected(self, (BtStepChange){BT_STEP_COMMAND, row}, &change);
}

static BtLastValue last_value(const Search *self)
{
    return (BtLastValue){self->values, self->history->columns, self->history->first_ancestor,
                         self->history->is_time ? MIN_SECONDS_IN_ONE_BUILD : 0};
}

static void judge_last(const Search *self, BtNoisePool *pool, BtStepChange it)
{
    BtLastValue sample = last_value(self);
    BtOutlier outlier = bt_test_last_value(pool, &sample);

    outlier.level = outlier.level == NEARLY_ZERO ? 0 : outlier.level;
    self->judged->series += !isnan(outlier.level) && !outlier.uncertain && !bt_is_common(&it);
    if (it.kind == BT_STEP_BUILD)
        self->judged->build_level = outlier.level;
    if (!outlier.stands_out)
        return;
    it.column = it.until = it.earliest = it.latest = sample.count - 1;
    it.previous = (guint)next_known(self, (int)it.column, -1);
    it.before = outlier.level;
    it.after = self->values[it.column] == NEARLY_ZERO ? 0 : self->values[it.column];
    it.uncertain = outlier.uncertain;
    add_change(self, it);
}

/* Searches the current series, which is the only one of its kind. */
static void search_alone(Search *self, BtStepChange series)
{
    g_autoptr(BtNoisePool) pool = bt_noise_pool_new(self->history->columns);
    BtLastValue sample = last_value(self);

    self->speed = NULL;
    /* A count or a share may be 0, which has no logarithm. */
    for (guint i = 0; self->judged && !self->history->is_time && i < sample.count; i++)
        self->values[i] = self->values[i] == 0 ? NEARLY_ZERO : self->values[i];
    if (!self->judged) {
        detect_changes(self, series, 1);
        return;
    }
    bt_noise_pool_add_noise(pool, &sample);
    bt_noise_pool_add_spikes(pool, &sample);
    judge_last(self, pool, series);
}

/* Searches `factors` over `against`, which may be NULL, in seconds so that changes can be weighed.
 */
static void search_common(Search *self, BtStepChange series, const double *factors,
                          const double *against, double seconds)
{
    for (guint i = 0; i < self->history->columns; i++)
        self->values[i] = seconds * factors[i] / (against ? against[i] : 1);
    search_alone(self, series);
}

/* A speed that is flat but for the changes that were found in it, from `first` on. */
static double *fit_speed(const Search *self, guint first)
{
    double *fit = g_new(double, self->history->columns);

    for (guint column = 0; column < self->history->columns; column++) {
        fit[column] = 1;
        for (guint i = first; i < self->changes->len; i++) {
            const BtStepChange *it = bt_change_at(self->changes, i);
            fit[column] *=
                pow(it->after / it->before, bt_change_progress(it->column, it->until, column));
        }
    }
    return fit;
}

/* A speed that is measured on a few sections is noisy, so it serves only where it takes most of a
 * section's noise away. Otherwise the fitted one does. */
static guint read_step(Search *self, BtStepKind kind, guint row, const double *measured,
                       const double *fitted)
{
    guint columns = self->history->columns, count = read_row(self, kind, row, measured);

    if (!fitted)
        return count;
    double noise = bt_relative_noise(self->values, columns);
    read_row(self, kind, row, fitted);
    if (count >= BT_MIN_POINTS && noise < POOLED_NOISE * bt_relative_noise(self->values, columns) &&
        bt_relative_noise(measured, columns) > UNLIKE_RUNNERS)
        read_row(self, kind, row, measured);
    return count;
}

/* Evidence would overrule any change in the times of a command whose page faults never moved. */
static bool always_did_same_work(const Search *self, guint row)
{
    float least = INFINITY, most = 0;

    for (guint i = 0; i < self->history->columns; i++) {
        if (isnan(self->values[i]))
            continue;
        float faults = self->history->column[i].runs[row].page_faults;
        if (isnan(faults))
            return false;
        least = MIN(least, faults);
        most = MAX(most, faults);
    }
    return most < least * (1 + BT_SAME_PAGE_FAULTS);
}

static void search_steps(Search *self, BtStepKind kind, const double *measured,
                         const double *fitted)
{
    guint rows = bt_step_count(self->history, kind);
    g_autoptr(BtNoisePool) pool = bt_noise_pool_new(self->history->columns);
    BtLastValue sample = last_value(self);

    for (int pass = 0; self->judged && pass < 2; pass++) {
        for (guint row = 1; row < rows; row++) {
            read_step(self, kind, row, measured, fitted);
            (pass ? bt_noise_pool_add_spikes : bt_noise_pool_add_noise)(pool, &sample);
        }
    }
    for (guint row = 1; row < rows && bt_deadline_check(NULL); row++) {
        guint count = read_step(self, kind, row, measured, fitted);
        if (self->judged)
            judge_last(self, pool, (BtStepChange){kind, row});
        else if (kind == BT_STEP_COMMAND && self->history->is_time &&
                 always_did_same_work(self, row))
            continue;
        else if (count >= SPARSE)
            detect_changes(self, (BtStepChange){kind, row}, rows - 1);
        else if (count > 1 && kind == BT_STEP_COMMAND && self->history->is_time)
            detect_sparse_change(self, row);
    }
    if (self->history->is_time && kind <= BT_STEP_TEST)
        bt_find_added_and_removed(self->comparable, kind, self->judged != NULL, self->changes);
}

static void search_totals(Search *self)
{
    g_auto(BtSpeed) speed = bt_measure_speed(self->comparable, BT_STEP_SECTION);

    read_row(self, BT_STEP_BUILD, 0, NULL);
    search_alone(self, (BtStepChange){BT_STEP_BUILD});

    guint first = self->changes->len;
    search_common(self, (BtStepChange){BT_STEP_SECTION}, speed.factors, NULL, speed.total);
    g_autofree double *fitted = fit_speed(self, first);
    search_steps(self, BT_STEP_SECTION, speed.factors, fitted);
}

/* Where a cache or an incremental build stops or begins to save much of the work. */
static void search_needless_work(Search *self, double seconds)
{
    guint first = self->changes->len;

    /* Shifted up, since a share may be 0. */
    for (guint i = 0; i < self->history->columns; i++)
        self->values[i] = seconds * (1 + self->comparable->needless_share[i]);
    search_alone(self, (BtStepChange){BT_STEP_COMMAND, .cause = BT_CAUSE_CACHE});
    for (guint i = self->changes->len; i-- > first;) {
        if (fabs(bt_change_delta(bt_change_at(self->changes, i))) < MIN_WORK_SHARE * seconds)
            g_array_remove_index(self->changes, i);
    }
}

static bool has_pruned_column(const BtJobHistory *history)
{
    for (guint i = 0; i < history->columns; i++) {
        if (history->column[i].values[BT_STEP_TARGET] && !history->column[i].runs)
            return true;
    }
    return false;
}

static void search_details(Search *self)
{
    g_auto(BtSpeed) commands = bt_measure_speed(self->comparable, BT_STEP_COMMAND);
    g_auto(BtSpeed) targets = bt_measure_speed(self->comparable, BT_STEP_TARGET);
    g_auto(BtSpeed) tests = bt_measure_speed(self->comparable, BT_STEP_TEST);
    g_auto(BtSpeed) headers = bt_measure_speed(self->comparable, BT_STEP_HEADER);
    bool pruned = has_pruned_column(self->history);
    const BtStepChange all_commands = {BT_STEP_COMMAND};

    search_common(self, all_commands, commands.factors, NULL, commands.total);
    /* Most headers cost what they did, so against them a busy machine hides no heavy one. */
    search_common(self, all_commands, commands.factors, headers.factors, commands.total);
    search_common(self, (BtStepChange){BT_STEP_TEST}, tests.factors, NULL, tests.total);
    if (pruned)
        search_common(self, (BtStepChange){BT_STEP_TARGET}, targets.factors, NULL, targets.total);
    search_needless_work(self, commands.total);
    search_steps(self, BT_STEP_TARGET, pruned ? targets.factors : commands.factors, NULL);
    search_steps(self, BT_STEP_COMMAND, commands.factors, NULL);
    search_steps(self, BT_STEP_TEST, tests.factors, NULL);
    for (guint i = 0; i < self->history->columns; i++)
        headers.factors[i] = isnan(headers.factors[i]) ? commands.factors[i] : headers.factors[i];
    search_steps(self, BT_STEP_HEADER, headers.factors, NULL);
    search_steps(self, BT_STEP_TEMPLATE, headers.factors, NULL);
}

static Search search_new(const BtComparable *comparable, BtJudged *judged)
{
    guint columns = comparable->history->columns;

    return (Search){comparable, comparable->history,
                    g_array_new(false, false, sizeof(BtStepChange)), judged,
                    g_new(double, columns)};
}

static GArray *search_finish(Search *self)
{
    g_free(self->values);
    return self->changes;
}

GArray *bt_search_history(const BtComparable *comparable, bool totals_only)
{
    Search self = search_new(comparable, NULL);

    search_totals(&self);
    if (!totals_only)
        search_details(&self);
    return search_finish(&self);
}

GArray *bt_search_last(const BtComparable *comparable, BtJudged *judged)
{
    Search self = search_new(comparable, judged);

    *judged = (BtJudged){0, NAN};
    search_totals(&self);
    search_details(&self);
    return search_finish(&self);
}

GArray *bt_search_last_speed(const BtComparable *comparable)
{
    BtJudged judged = {0};
    Search self = search_new(comparable, &judged);
    g_auto(BtSpeed) speed = bt_measure_speed(comparable, BT_STEP_COMMAND);

    read_row(&self, BT_STEP_BUILD, 0, NULL);
    search_alone(&self, (BtStepChange){BT_STEP_BUILD});
    search_common(&self, (BtStepChange){BT_STEP_COMMAND}, speed.factors, NULL, speed.total);
    return search_finish(&self);
}
