/* Finds the newest run in a log, which has no separators and which Ninja now and then rewrites in
 * no order. There are two clues. A run appends its lines in the order of their ends. And a command
 * wrote its output while it ran, so its run began between mtime - end and mtime - start. */
#include "base/each.h"
#include "formats/ninja/log.h"

/* The entries from `first` to `end`, as if the log ended there. */
typedef struct {
    BtNinjaEntry **entries;
    guint first, end;
    int64_t slack_ms;
} Range;

static int64_t earliest_origin(const BtNinjaEntry *entry)
{
    return entry->mtime_ms - entry->end_ms;
}

static int64_t latest_origin(const BtNinjaEntry *entry)
{
    return entry->mtime_ms - entry->start_ms;
}

/* Running CMake by hand gives build.ninja's line a new mtime, so that one says nothing. */
static bool is_dated(Range range, const BtNinjaEntry *entry)
{
    return bt_known(entry->mtime_ms) && entry->superseded >= range.end && !entry->regenerates;
}

/* Some file systems, and old versions of Ninja, keep only whole seconds. */
static int64_t slack_ms(const BtNinjaLog *log)
{
    BT_EACH_POINTER (const BtNinjaEntry, entry, log->entries) {
        if (bt_known(entry->mtime_ms) && entry->mtime_ms % 1000 != 0)
            return BT_NINJA_SLACK_MS;
    }
    return 1000 + BT_NINJA_SLACK_MS;
}

static bool builds(const BtNinjaEntry *entry)
{
    return bt_known(entry->mtime_ms) && !entry->is_utility && !entry->is_builtin;
}

/* The earliest that the newest run in the range can have begun; of those that built, if any did. */
static int64_t newest_origin(Range range)
{
    int64_t origin_ms[2] = {BT_UNKNOWN, BT_UNKNOWN};

    for (guint i = range.first; i < range.end; i++) {
        int64_t *own_ms = &origin_ms[builds(range.entries[i])];
        if (is_dated(range, range.entries[i]))
            *own_ms = MAX(*own_ms, earliest_origin(range.entries[i]));
    }
    return origin_ms[bt_known(origin_ms[true])];
}

static bool fits(Range range, guint index, int64_t origin_ms)
{
    const BtNinjaEntry *entry = range.entries[index];

    return is_dated(range, entry) && latest_origin(entry) + range.slack_ms >= origin_ms;
}

/* The start of the range if none fits. */
static guint first_that_fits(Range range, int64_t origin_ms)
{
    for (guint i = range.first; i < range.end; i++) {
        if (fits(range, i, origin_ms))
            return i;
    }
    return range.first;
}

/* The longest end of the log that one run could have appended. */
static Range ordered_tail(Range all)
{
    Range tail = all;

    for (tail.first = all.end - 1; tail.first > 0; tail.first--) {
        const BtNinjaEntry *before = all.entries[tail.first - 1], *after = all.entries[tail.first];
        if (before->end_ms > after->end_ms || before->superseded < all.end || before->regenerates ||
            after->regenerates)
            break;
    }
    return tail;
}

/* A rewritten log has each output once, so one that comes twice proves that the end is newer. */
static bool ends_with_newest_run(Range all, Range tail)
{
    for (guint i = 0; i < all.end; i++) {
        if (all.entries[i]->superseded < all.end)
            return true;
    }
    int64_t origin_ms = newest_origin(all);
    return !bt_known(origin_ms) || first_that_fits(all, origin_ms) >= tail.first;
}

/* The run is all from its first dated line on. Before that line it may have others whose mtime is
 * missing, preserved or from before the clock was set: those end just as it starts. */
static void take_appended(Range tail, int64_t origin_ms, GPtrArray *run)
{
    guint first = first_that_fits(tail, origin_ms);
    int64_t run_start_ms = INT64_MAX, least_start_ms = INT64_MAX;

    for (guint i = tail.end; i-- > tail.first;) {
        const BtNinjaEntry *entry = tail.entries[i];
        bool hands_over =
            entry->end_ms <= run_start_ms && run_start_ms - entry->end_ms <= BT_NINJA_SLACK_MS;

        least_start_ms = MIN(least_start_ms, entry->start_ms);
        if (i >= first || hands_over || (i + 1 == first && !bt_known(entry->mtime_ms))) {
            first = MIN(first, i);
            run_start_ms = least_start_ms;
        }
    }
    for (guint i = first; i < tail.end; i++)
        g_ptr_array_add(run, tail.entries[i]);
}

/* Here neighbours say nothing. So a line with no mtime goes with the run only if most others do,
 * and one of those began as it ended. One that built nothing may also be of a later run. */
static void take_scattered(Range all, int64_t origin_ms, GPtrArray *run)
{
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    int64_t built_ms = BT_UNKNOWN;

    for (guint i = 0; i < all.end; i++) {
        if (fits(all, i, origin_ms) && builds(all.entries[i]))
            built_ms = MAX(built_ms, origin_ms + all.entries[i]->end_ms);
    }
    for (guint i = 0; i < all.end; i++) {
        BtNinjaEntry *entry = all.entries[i];
        if (fits(all, i, origin_ms) &&
            (builds(entry) || !bt_known(built_ms) || latest_origin(entry) < built_ms)) {
            g_ptr_array_add(run, entry);
            g_hash_table_add(starts, GINT_TO_POINTER(entry->start_ms));
        }
    }
    for (guint i = run->len > all.end / 2 ? 0 : all.end; i < all.end; i++) {
        BtNinjaEntry *entry = all.entries[i];
        bool hands_over = false;
        for (int ms = 0; !bt_known(entry->mtime_ms) && ms <= BT_NINJA_SLACK_MS; ms++)
            hands_over |= g_hash_table_contains(starts, GINT_TO_POINTER(entry->end_ms + ms));
        if (hands_over && !entry->is_builtin)
            g_ptr_array_add(run, entry);
    }
}

/* From version 6 on most mtimes are a command's start, and no longer near its end. */
static int64_t origin_by_starts(Range range, int64_t origin_ms)
{
    int64_t latest_ms = INT64_MAX;

    for (guint i = range.first; i < range.end; i++) {
        if (fits(range, i, origin_ms))
            latest_ms = MIN(latest_ms, latest_origin(range.entries[i]));
    }
    return MAX(latest_ms, origin_ms);
}

/* Whether a command that builds nothing is of the run whose last to build something is `built`. */
static bool continues(const BtNinjaLog *log, Range run, const BtNinjaEntry *built,
                      const BtNinjaEntry *entry)
{
    bool starts_are_dated = log->version >= 6;
    int64_t built_ms = starts_are_dated ? latest_origin(built) + built->end_ms : built->mtime_ms;
    int64_t written_ms = entry->is_builtin ? BT_UNKNOWN : log->written_ms;
    /* The latest that its own run can have begun. */
    int64_t begun_ms = starts_are_dated && bt_known(entry->mtime_ms) ? latest_origin(entry)
                       : bt_known(written_ms)                        ? written_ms - entry->end_ms
                                                                     : INT64_MAX;
    bool waited = entry->start_ms >= run.entries[run.first]->end_ms;

    return entry->end_ms >= run.entries[run.end - 1]->end_ms &&
           (waited || begun_ms < built_ms - run.slack_ms);
}

/* `ninja install` or `ninja test` after a build is a run of its own, but no build. */
static guint end_of_last_build(const BtNinjaLog *log, Range all)
{
    Range run = all;

    while (run.end > 0 && !builds(all.entries[run.end - 1]))
        run.end--;
    if (run.end == 0)
        return all.end;

    const BtNinjaEntry *built = all.entries[run.end - 1];
    guint again = G_MAXUINT; /* the first to repeat an output of the run */
    run = ordered_tail(run);
    for (guint i = run.first; i < run.end; i++)
        again = MIN(again, all.entries[i]->superseded);
    for (; run.end < MIN(all.end, again) && continues(log, run, built, all.entries[run.end]);
         run.end++)
        again = MIN(again, all.entries[run.end]->superseded);
    return run.end;
}

GPtrArray *bt_ninja_newest_run(const BtNinjaLog *log, int64_t *origin_ms)
{
    GPtrArray *run = g_ptr_array_new();
    Range all = {(BtNinjaEntry **)log->entries->pdata, 0, log->entries->len, slack_ms(log)};

    *origin_ms = BT_UNKNOWN;
    if (all.end == 0)
        return run;

    all.end = end_of_last_build(log, all);
    Range tail = ordered_tail(all);
    bool appended = ends_with_newest_run(all, tail);
    Range range = appended ? tail : all;
    *origin_ms = newest_origin(range);
    (appended ? take_appended : take_scattered)(range, *origin_ms, run);
    if (log->version >= 6 && bt_known(*origin_ms))
        *origin_ms = origin_by_starts(range, *origin_ms);
    return run;
}
