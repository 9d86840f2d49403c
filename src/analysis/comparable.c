#include "analysis/comparable.h"

#include "analysis/file_kinds.h"
#include "analysis/renames.h"
#include "analysis/stats.h"
#include "model/part.h"

/* Where no cache reported it, a hit is quick in itself, and far quicker than that compile can be.
 */
#define LONGEST_HIT_SECONDS 0.5
#define HIT_SPEED_UP 10
#define FIRST_HIT_SPEED_UP 80
#define MIN_REAL_SECONDS 1.0
/* A build is partial if it did less than this of the work that builds before and after it did, or
 * less than this of the last whole build's. The second is lower: that work may have been removed.
 */
#define WHOLE_SHARE 0.8
#define WHOLE_SHARE_OF_LAST 0.5
/* So many builds in a row that repeat compiles are clean builds. */
enum { LASTING_BUILDS = 5 };

static double seconds_of(const BtJobHistory *history, guint row, guint column)
{
    const BtCommandRun *runs = history->column[column].runs;

    return runs ? runs[row].seconds : NAN;
}

static bool looks_like_hit(const BtJobHistory *history, guint row, guint column, double longest)
{
    double seconds = seconds_of(history, row, column);

    return seconds < LONGEST_HIT_SECONDS && seconds * HIT_SPEED_UP < longest &&
           history->column[column].runs[row].cache == BT_CACHE_UNKNOWN;
}

/* Of each compile, among its runs with the same input size: a heavy include makes no hits of the
 * runs before it. */
static double longest_like(const BtJobHistory *history, guint row, guint column, double longest)
{
    float bytes = history->column[column].runs[row].input_bytes;

    if (isnan(bytes))
        return longest;
    longest = 0;
    for (guint i = 0; i < history->columns; i++) {
        const BtCommandRun *runs = history->column[i].runs;
        if (runs && fabsf(runs[row].input_bytes - bytes) < bytes / 10)
            longest = fmax(longest, runs[row].seconds);
    }
    return longest;
}

/* One file that is quick in some builds was changed; many at once were cached. */
static void infer_hits(BtJobHistory *history)
{
    guint rows = bt_step_count(history, BT_STEP_COMMAND);
    g_autofree double *longest = g_new0(double, rows);
    g_autofree double *so_far = g_new0(double, rows);
    g_autoptr(GPtrArray) hits = g_ptr_array_new();
    bool uses_cache = false;

    for (guint i = 0; i < history->columns; i++) {
        for (guint row = 1; history->column[i].runs && row < rows; row++) {
            if (bt_step_info(history, BT_STEP_COMMAND, row)->role == BT_ROLE_COMPILE)
                longest[row] = fmax(longest[row], seconds_of(history, row, i));
        }
    }
    for (guint i = 0; i < history->columns; i++) {
        guint slow = 0, quick = 0;
        for (guint row = 1; history->column[i].runs && row < rows; row++) {
            double seconds = seconds_of(history, row, i);
            bool hit = looks_like_hit(history, row, i, longest[row]) &&
                       looks_like_hit(history, row, i, longest_like(history, row, i, longest[row]));
            if (hit)
                g_ptr_array_add(hits, &history->column[i].runs[row]);
            slow += longest[row] >= MIN_REAL_SECONDS && !isnan(seconds);
            /* A file that has been quick so far may just have been small. */
            quick += longest[row] >= MIN_REAL_SECONDS && hit &&
                     (so_far[row] > seconds * HIT_SPEED_UP ||
                      longest[row] > seconds * FIRST_HIT_SPEED_UP);
            so_far[row] = fmax(so_far[row], seconds);
        }
        uses_cache |= quick >= 2 && quick * 4 >= slow;
    }
    for (guint i = 0; uses_cache && i < hits->len; i++)
        ((BtCommandRun *)hits->pdata[i])->cache = BT_CACHE_HIT;
}

typedef struct {
    guint first, last;          /* the columns between which it is part of the project */
    double usual;               /* seconds when it really runs; 0 if it never does */
    const BtCommandRun *latest; /* while the columns are gone through: its last run with inputs */
} Lifetime;

static Lifetime lifetime_of(const BtComparable *self, guint row, double *scratch)
{
    const BtJobHistory *history = self->history;
    Lifetime lifetime = {history->columns};
    size_t count = 0;

    for (guint i = 0; i < history->columns; i++) {
        if (history->column[i].other_branch ||
            isnan(bt_step_value(history, BT_STEP_COMMAND, row, i)))
            continue;
        lifetime.first = MIN(lifetime.first, i);
        lifetime.last = i;
        scratch[count] = bt_real_value(self, BT_STEP_COMMAND, row, i);
        count += !isnan(scratch[count]);
    }
    lifetime.usual = count ? bt_quantile(scratch, count, 0.5) : 0;
    return lifetime;
}

/* In usual seconds. */
typedef struct {
    double done, skipped;
    double needless; /* of `done`: what changed inputs did not require */
    guint hits, compiles;
    bool has_inputs, repeated; /* it compiled a file again whose inputs had not changed */
    guint repeating;           /* how many builds in a row did, from this one on */
} Work;

static Work work_of(const BtComparable *self, Lifetime *lifetimes, guint column)
{
    const BtJobHistory *history = self->history;
    const BtCommandRun *runs = history->column[column].runs;
    Work work = {0};

    for (guint row = 1; runs && row < bt_step_count(history, BT_STEP_COMMAND); row++) {
        Lifetime *it = &lifetimes[row];
        if (column < it->first || column > it->last)
            continue;
        bool ran = !isnan(bt_real_value(self, BT_STEP_COMMAND, row, column));
        uint64_t hash = runs[row].inputs_hash, earlier = it->latest ? it->latest->inputs_hash : 0;
        *(ran ? &work.done : &work.skipped) += it->usual;
        if (ran && (!hash || !earlier || hash == earlier))
            work.needless += it->usual;
        work.hits += runs[row].cache == BT_CACHE_HIT;
        work.compiles += bt_step_info(history, BT_STEP_COMMAND, row)->role == BT_ROLE_COMPILE;
        work.has_inputs |= hash && earlier;
        /* The very same time is that of a record which was imported again. */
        work.repeated |= hash && hash == earlier && runs[row].seconds != it->latest->seconds;
        it->latest = hash ? &runs[row] : it->latest;
    }
    return work;
}

/* Whether the commits after `last_whole` can have taken commands out of the project: 1, 0, or -1 if
 * their files are not known. */
static int commits_may_remove(const BtJobHistory *history, const Lifetime *lifetimes,
                              guint last_whole, guint column)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    bool known = true;

    for (guint at = column; at > last_whole; at--) {
        const GArray *touched = history->column[at].touched;
        known &= touched != NULL;
        for (guint i = 0; touched && i < touched->len; i++) {
            const char *path = g_array_index(touched, BtTouchedFile, i).path;
            if (bt_is_build_file(path))
                return 1;
            g_hash_table_add(paths, (char *)path);
        }
    }
    /* A source that was touched and not compiled was deleted. */
    for (guint row = 1; row < bt_step_count(history, BT_STEP_COMMAND); row++) {
        const char *source = bt_step_info(history, BT_STEP_COMMAND, row)->source;
        if (source && lifetimes[row].last >= last_whole && lifetimes[row].last < column &&
            g_hash_table_contains(paths, source))
            return 1;
    }
    return known ? 0 : -1;
}

/* The share of the last whole build's work under which the rest was skipped, and not removed. A
 * clean build repeats compiles, but so does an incremental one after a `touch`. */
static double least_of_last(const Work *work, int may_remove, bool after_incremental)
{
    if (!work->has_inputs)
        return WHOLE_SHARE_OF_LAST;
    if (work->repeating >= LASTING_BUILDS)
        return 0;
    if (!work->repeated || after_incremental || may_remove == 0)
        return WHOLE_SHARE;
    return may_remove > 0 ? 0 : WHOLE_SHARE_OF_LAST;
}

static bool is_cached(const Work *work)
{
    return work->hits > (1 - WHOLE_SHARE) * work->compiles;
}

static bool skips_much(const Work *work)
{
    return work->done < WHOLE_SHARE * (work->done + work->skipped);
}

static bool has_work(const BtJobHistory *history, guint column)
{
    return history->column[column].runs && !history->column[column].other_branch;
}

static Work *work_of_each(const BtComparable *self, Lifetime *lifetimes)
{
    const BtJobHistory *history = self->history;
    Work *works = g_new0(Work, history->columns);
    guint repeating = 0;

    for (guint i = 0; i < history->columns; i++) {
        if (has_work(history, i))
            works[i] = work_of(self, lifetimes, i);
    }
    for (guint i = history->columns; i-- > 0;) {
        if (has_work(history, i))
            works[i].repeating = repeating = works[i].repeated ? repeating + 1 : 0;
    }
    return works;
}

static void mark_partial_targets(BtComparable *self, const Lifetime *lifetimes, guint column,
                                 guint last_whole)
{
    const BtJobHistory *history = self->history;
    bool *marks = self->partial_targets[column] =
        g_new0(bool, bt_step_count(history, BT_STEP_TARGET));

    for (guint row = 1; row < bt_step_count(history, BT_STEP_COMMAND); row++) {
        const BtStepInfo *step = bt_step_info(history, BT_STEP_COMMAND, row);
        const Lifetime *it = &lifetimes[row];
        bool expected = column <= it->last || (self->partial[column] && it->last >= last_whole);
        if (column >= it->first && expected && step->role != BT_ROLE_ENCLOSING &&
            isnan(bt_real_value(self, BT_STEP_COMMAND, row, column)))
            marks[step->parent] = true;
    }
}

static void mark_partial(BtComparable *self)
{
    const BtJobHistory *history = self->history;
    guint rows = bt_step_count(history, BT_STEP_COMMAND), last_whole = 0;
    g_autofree Lifetime *lifetimes = g_new(Lifetime, rows);
    g_autofree double *scratch = g_new(double, history->columns);
    Work whole = {0};
    bool after_incremental = false;

    for (guint row = 0; row < rows; row++) {
        lifetimes[row] = lifetime_of(self, row, scratch);
        self->usual_work += lifetimes[row].usual;
    }
    g_autofree Work *works = work_of_each(self, lifetimes);
    for (guint i = 0; i < history->columns; i++) {
        if (!has_work(history, i))
            continue;
        Work work = works[i];
        self->partial[i] = skips_much(&work) || is_cached(&work);
        int may_remove =
            self->partial[i] ? -1 : commits_may_remove(history, lifetimes, last_whole, i);
        self->partial[i] |=
            work.done < least_of_last(&work, may_remove, after_incremental) * whole.done;
        self->removed_nothing[i] =
            work.has_inputs && may_remove == 0 && work.repeating < LASTING_BUILDS;
        after_incremental = self->partial[i] && !is_cached(&work) && !history->column[i].failed;
        self->needless_share[i] =
            work.needless / fmax(work.done + work.skipped, self->partial[i] ? whole.done : 0);
        if (!self->partial[i]) {
            whole = work;
            last_whole = i;
        }
        mark_partial_targets(self, lifetimes, i, last_whole);
    }
}

BtComparable *bt_comparable_new(BtJobHistory *history)
{
    BtComparable *self = g_new(BtComparable, 1);
    guint columns = history->columns;

    *self = (BtComparable){history, g_new0(bool, columns), g_new0(bool *, columns),
                           g_new(double, columns), g_new0(bool, columns)};
    for (guint i = 0; i < columns; i++)
        self->needless_share[i] = NAN;
    bt_join_renamed_steps(history);
    infer_hits(history);
    if (history->is_time)
        mark_partial(self);
    return self;
}

void bt_comparable_free(BtComparable *self)
{
    for (guint i = 0; i < self->history->columns; i++)
        g_free(self->partial_targets[i]);
    g_free(self->partial_targets);
    g_free(self->partial);
    g_free(self->needless_share);
    g_free(self->removed_nothing);
    g_free(self);
}

int bt_last_real_run(const BtComparable *self, guint row, guint column)
{
    for (guint at = column + 1; at-- > self->history->first_ancestor;) {
        if (!isnan(bt_real_value(self, BT_STEP_COMMAND, row, at)))
            return (int)at;
        /* It may have run there, unseen. */
        if (self->history->column[at].pruned)
            return bt_equivalent_real_run(self, row, column);
    }
    return -1;
}

int bt_equivalent_real_run(const BtComparable *self, guint row, guint column)
{
    const BtJobHistory *history = self->history;
    const BtCommandRun *own = history->column[column].runs;

    if (!isnan(bt_real_value(self, BT_STEP_COMMAND, row, column)))
        return (int)column;
    for (guint i = column; own && own[row].inputs_hash && i-- > 0;) {
        const BtCommandRun *runs = history->column[i].runs;
        if (runs && runs[row].cache != BT_CACHE_HIT &&
            runs[row].inputs_hash == own[row].inputs_hash && runs[row].line == own[row].line &&
            runs[row].compiler == own[row].compiler)
            return (int)i;
    }
    return -1;
}
