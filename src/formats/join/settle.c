/* Which build the loose inputs are of, and what in them is left over from earlier ones. */
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/cmake_cache.h"
#include "formats/join/internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    CLOCK_SLACK_MS = 2000,   /* CTest's, timings' and some file systems' times are coarse */
    REBUILD_PAUSE_MS = 1000, /* parts two builds, if a command of the first is run again */
    LONG_PAUSE_MS = 3600000, /* parts two builds in any case */
};

static bool was_found(const BtJoinInput *input)
{
    return bt_known(input->modified_ms);
}

static bool is_timings(const BtJoinInput *input)
{
    return bt_equal(input->kind, "timings");
}

static bool is_live_host(const BtJoinInput *input)
{
    return input->source == BT_SOURCE_HOST && !input->left_out;
}

static const BtPart *part_of(BtJoin *join, const BtJoinInput *input)
{
    return bt_join_load(join, bt_join_record(join, input->end - 1));
}

typedef struct {
    guint input;
    int64_t start_ms, end_ms; /* in which it built, or else of all its parts */
    bool built, is_sole;
} Host;

static void widen(Host *host, const BtJoinInput *input, bool goes_on)
{
    bool builds = is_timings(input) || bt_equal(input->kind, "build");

    if (builds && !host->built)
        host->start_ms = host->end_ms = BT_UNKNOWN;
    host->built |= builds;
    if (builds == host->built && bt_known(input->start_ms)) {
        host->start_ms = bt_min_known(host->start_ms, input->start_ms);
        host->end_ms = goes_on ? BT_UNKNOWN : MAX(host->end_ms, input->end_ms);
    }
}

static Host find_host(BtJoin *join, bool of_timings)
{
    Host host = {BT_JOIN_NONE, BT_UNKNOWN, BT_UNKNOWN, .is_sole = true};
    const BtPart *first = NULL;

    for (guint i = 0; i < join->inputs->len && host.is_sole; i++) {
        const BtJoinInput *input = bt_join_input(join, i);

        if (!is_live_host(input) || is_timings(input) != of_timings)
            continue;
        const BtPart *part = part_of(join, input);
        if (!part || !part->stamp)
            continue;
        if (!first) {
            first = part;
            host.input = i;
        }
        host.is_sole = bt_equal(part->stamp, first->stamp) && bt_equal(part->site, first->site) &&
                       bt_equal(part->name, first->name);
        widen(&host, input, of_timings && !part->finishes);
    }
    bt_join_unload(join);
    return host;
}

/* When the loose inputs last saw a file written. */
static int64_t last_activity(const BtJoin *join)
{
    int64_t last_ms = BT_UNKNOWN;

    for (guint i = 0; i < join->records->len; i++) {
        const BtJoinRecord *record = bt_join_record(join, i);

        if (bt_join_is_live(record, BT_RECORD_COMMAND) && record->writes &&
            bt_join_input_of(join, record)->source != BT_SOURCE_HOST)
            last_ms = MAX(last_ms, bt_join_end_ms(record));
    }
    return last_ms;
}

/* A folder that has only older commands had nothing to do. A file that is named is meant. */
static bool is_same_run(const BtJoin *join, const Host *host, int64_t last_ms)
{
    bool all_found = true;

    for (guint i = 0; i < join->inputs->len; i++)
        all_found &= is_live_host(bt_join_input(join, i)) || was_found(bt_join_input(join, i));
    if (host->input == BT_JOIN_NONE || !host->is_sole)
        return false;
    if (!bt_known(last_ms) || !bt_known(host->start_ms))
        return true;
    return (!bt_known(host->end_ms) || last_ms <= host->end_ms + CLOCK_SLACK_MS) &&
           (!host->built || all_found || last_ms >= host->start_ms);
}

static void choose_host(BtJoin *join)
{
    int64_t last_ms = last_activity(join);
    Host host = find_host(join, false);
    bool of_timings = !is_same_run(join, &host, last_ms);

    if (of_timings)
        host = find_host(join, true);
    if (is_same_run(join, &host, last_ms)) {
        join->host = host.input;
        join->host_has_times = host.built;
        join->since_ms = host.built ? host.start_ms : BT_UNKNOWN;
    }
    for (guint i = 0; i < join->inputs->len; i++) {
        BtJoinInput *input = bt_join_input(join, i);

        if (is_live_host(input) && (join->host == BT_JOIN_NONE || is_timings(input) != of_timings))
            bt_join_leave_out(join, input);
    }
}

static void leave_out(BtJoin *join, BtJoinRecord *record)
{
    record->left_out = bt_join_input_of(join, record)->has_stale = true;
    join->stale++;
}

static int64_t recency(const BtJoin *join, const BtJoinRecord *record)
{
    return bt_known(record->start_ms) ? record->start_ms
                                      : bt_join_input_of(join, record)->modified_ms;
}

static guint hash_run(const void *run)
{
    const BtJoinRecord *record = run;

    return bt_text_hash(record->keys) ^ record->goals ^ (record->compiles ? 0 : record->line);
}

static gboolean same_run(const void *a, const void *b)
{
    const BtJoinRecord *first = a, *second = b;

    return first->goals == second->goals && (first->compiles || first->line == second->line) &&
           bt_equal(first->keys, second->keys);
}

/* From the end of a command to the start of the run that replaced it. */
typedef struct {
    int64_t after_ms, before_ms;
} Window;

/* What one file tells twice has happened twice, unless that file gathers several builds. There
 * only a compile that a later call of the tool runs again shows a new build: installing may link
 * again, and one call may compile a file twice. */
static void drop_superseded(BtJoin *join, BtSource source, Window *last)
{
    g_autoptr(GHashTable) newest = g_hash_table_new(hash_run, same_run);
    bool gathers = source == BT_SOURCE_LAUNCHER || source == BT_SOURCE_INSTRUMENTATION;

    for (guint i = 0; i < join->records->len; i++) {
        BtJoinRecord *record = bt_join_record(join, i);

        if (!bt_join_is_live(record, BT_RECORD_COMMAND) || !record->writes ||
            bt_join_source(record) != source || (gathers && !record->compiles))
            continue;
        BtJoinRecord *other = g_hash_table_lookup(newest, record);
        bool is_newer = !other || recency(join, record) >= recency(join, other);
        BtJoinRecord *older = is_newer ? other : record, *newer = is_newer ? record : other;

        g_hash_table_add(newest, newer);
        if (!older || (older->run && older->run == newer->run) ||
            (older->input == newer->input &&
             !(gathers && was_found(bt_join_input_of(join, older)))))
            continue;
        if (!gathers || older->line == newer->line)
            leave_out(join, older);
        if (gathers && bt_join_end_ms(older) > last->after_ms && older->start_ms < newer->start_ms)
            *last = (Window){bt_join_end_ms(older), newer->start_ms};
    }
}

static int compare_starts(const void *a, const void *b)
{
    int64_t first = (*(BtJoinRecord *const *)a)->start_ms;
    int64_t second = (*(BtJoinRecord *const *)b)->start_ms;

    return BT_COMPARE(first, second);
}

/* The commands of the sources that keep those of every build, by their starts. */
static GPtrArray *list_gathered(const BtJoin *join)
{
    GPtrArray *timed = g_ptr_array_new();

    for (guint i = 0; i < join->records->len; i++) {
        BtJoinRecord *record = bt_join_record(join, i);
        BtSource source = bt_join_source(record);

        if (record->kind == BT_RECORD_COMMAND && bt_known(record->start_ms) &&
            (source == BT_SOURCE_LAUNCHER || source == BT_SOURCE_INSTRUMENTATION))
            g_ptr_array_add(timed, record);
    }
    g_ptr_array_sort(timed, compare_starts);
    return timed;
}

/* A failure was expected if Make went on, and no other Make was running that could have. */
static void find_probes(const GPtrArray *timed)
{
    int64_t busy_ms = BT_UNKNOWN;

    for (guint i = 0; i + 1 < timed->len; i++) {
        BtJoinRecord *record = timed->pdata[i], *next = timed->pdata[i + 1];

        record->is_probe |= record->stops_make && next->run == record->run &&
                            busy_ms <= record->start_ms && bt_join_end_ms(record) <= next->start_ms;
        busy_ms = MAX(busy_ms, record->encloses ? BT_UNKNOWN : bt_join_end_ms(record));
    }
}

/* Make leaves no log, so the newest build is told by the pause before it. */
static int64_t start_after_pause(const BtJoin *join, const GPtrArray *timed, Window rerun)
{
    int64_t busy_ms = BT_UNKNOWN, since_ms = BT_UNKNOWN, longest_ms = -1;
    int64_t last_ms = last_activity(join);
    guint run = 0;

    for (guint i = 0; i < timed->len; i++) {
        const BtJoinRecord *record = timed->pdata[i];
        int64_t pause_ms = bt_known(busy_ms) ? record->start_ms - busy_ms : 0;
        bool in_window = record->start_ms >= rerun.after_ms && record->start_ms <= rerun.before_ms;
        bool is_new_run = run && record->run && record->run != run;

        if ((pause_ms >= LONG_PAUSE_MS && record->start_ms <= last_ms) ||
            (in_window && pause_ms > longest_ms &&
             (pause_ms >= REBUILD_PAUSE_MS || record->encloses || is_new_run))) {
            since_ms = record->start_ms;
            longest_ms = in_window ? pause_ms : -1;
        }
        run = record->run ? record->run : run;
        busy_ms = MAX(busy_ms, bt_join_end_ms(record));
    }
    return since_ms;
}

static void find_newest_build(BtJoin *join)
{
    Window rerun = {BT_UNKNOWN, BT_UNKNOWN};
    const BtJoinInput *log = NULL;
    g_autoptr(GPtrArray) timed = list_gathered(join);

    find_probes(timed);
    for (BtSource source = BT_SOURCE_INSTRUMENTATION; source < BT_SOURCES; source++)
        drop_superseded(join, source, &rerun);
    if (bt_known(join->since_ms))
        return;
    for (guint i = 0; i < join->inputs->len; i++) {
        const BtJoinInput *input = bt_join_input(join, i);

        if (input->source == BT_SOURCE_NINJA && !input->left_out &&
            (!log || input->end_ms > log->end_ms))
            log = input;
    }
    /* A build in which nothing succeeded is not in Ninja's log. */
    join->since_ms = MAX(log ? log->start_ms : BT_UNKNOWN, start_after_pause(join, timed, rerun));
    join->since_ms = MAX(join->since_ms, join->stored_until_ms);
}

/* Whether a log of every command is among the inputs. */
static bool has_full_log(const BtJoin *join)
{
    for (guint i = 0; i < join->inputs->len; i++) {
        const BtJoinInput *input = bt_join_input(join, i);

        if (input->source == BT_SOURCE_NINJA && !input->left_out && input->end > input->first + 1)
            return true;
    }
    return false;
}

static bool is_before_build(const BtJoin *join, const BtJoinRecord *record)
{
    const BtJoinInput *input = bt_join_input_of(join, record);

    if (input->source == BT_SOURCE_HOST)
        return false;
    if (join->stored_until_ms == BT_MAX_TIME_MS ||
        (bt_known(record->start_ms) && record->start_ms < join->stored_until_ms))
        return true;
    if (!bt_known(join->since_ms) || input->source == BT_SOURCE_TABLE)
        return false;
    /* JUnit's times often have no zone. */
    if (!bt_known(record->start_ms) || input->source == BT_SOURCE_JUNIT)
        return was_found(input) && input->modified_ms < join->since_ms - CLOCK_SLACK_MS;
    return bt_join_end_ms(record) < join->since_ms &&
           (was_found(input) || input->source == BT_SOURCE_LAUNCHER ||
            input->source == BT_SOURCE_TRACE);
}

static bool is_step(const BtJoinRecord *record)
{
    return record->kind == BT_RECORD_COMMAND || record->kind == BT_RECORD_TEST;
}

static void leave_out_if_spent(BtJoin *join, BtJoinInput *input)
{
    bool has_steps = false;

    for (guint i = input->first; i < input->end; i++) {
        const BtJoinRecord *record = bt_join_record(join, i);

        if (is_step(record) && !record->left_out)
            return;
        has_steps |= is_step(record);
    }
    /* What it says of targets still holds. */
    input->left_out |= has_steps;
}

static void place_records(BtJoin *join, BtJoinInput *input)
{
    for (guint i = input->first; i < input->end; i++) {
        BtJoinRecord *record = bt_join_record(join, i);

        if (!is_step(record) || record->left_out)
            continue;
        if (!record->prepares && is_before_build(join, record))
            leave_out(join, record);
        else if (!bt_join_follow(join, i))
            bt_join_lead(join, i);
    }
}

static void make_keys(BtJoin *join, guint first, guint end)
{
    for (guint i = first; i < end; i++) {
        if (bt_join_is_live(bt_join_record(join, i), BT_RECORD_COMMAND))
            bt_join_make_keys(join, bt_join_record(join, i));
    }
}

/* Traces name no folders, and their keys must not differ between checkouts. */
static void guess_folders(BtJoin *join)
{
    const char *folder = g_steal_pointer(&join->searched_dir);
    g_autofree char *source_dir = join->source_dir ? NULL : bt_cmake_source_dir(folder);
    g_autofree char *binary_dir = g_utf8_make_valid(folder, -1); /* as traces' paths are */

    if (!bt_nonempty(join->binary_dir))
        join->binary_dir = g_string_chunk_insert(join->texts, binary_dir);
    if (source_dir)
        join->source_dir = g_string_chunk_insert(join->texts, source_dir);
}

void bt_join_place(BtJoin *join, BtJoinInput *input)
{
    if (input->source == BT_SOURCE_TRACE && join->searched_dir)
        guess_folders(join);
    make_keys(join, input->first, input->end);
    place_records(join, input);
    for (guint i = input->first; i < input->end; i++)
        bt_join_record(join, i)->left_out |= bt_join_record(join, i)->repeats;
    leave_out_if_spent(join, input);
}

/* What can be judged only once all is matched. */
static void drop_unconfirmed(BtJoin *join)
{
    bool has_log = has_full_log(join), is_rebuild = join->stale > 0;

    for (guint i = 0; i < join->records->len; i++) {
        BtJoinRecord *record = bt_join_record(join, i);

        if (!bt_join_is_live(record, BT_RECORD_COMMAND) || record->follows ||
            record->next != BT_JOIN_NONE)
            continue;
        /* Ninja logs no failures. Configuring comes before the first build, and is part of it. */
        if ((has_log && bt_join_input_of(join, record)->source == BT_SOURCE_BUILD_STATS &&
             !record->failed) ||
            (is_rebuild && record->prepares && is_before_build(join, record)))
            leave_out(join, record);
    }
}

static void unsettle(BtJoin *join)
{
    if (join->settled_inputs < join->inputs->len) {
        g_array_set_size(join->records, bt_join_input(join, join->settled_inputs)->first);
        g_array_set_size(join->inputs, join->settled_inputs);
        g_clear_pointer(&join->headers, bt_header_sums_free);
    }
    for (guint i = 0; i < join->inputs->len; i++)
        bt_join_input(join, i)->left_out = bt_join_input(join, i)->is_copy;
    for (guint i = 0; i < join->records->len; i++) {
        BtJoinRecord *record = bt_join_record(join, i);

        record->next = record->earlier = BT_JOIN_NONE;
        record->follows = record->repeats = false;
        record->left_out = bt_join_input_of(join, record)->is_copy;
    }
    g_hash_table_remove_all(join->tests);
    join->settled_inputs = join->inputs->len;
    join->since_ms = BT_UNKNOWN;
    join->stale = 0;
}

void bt_join_settle(BtJoin *join, const char *folder, int64_t since_ms)
{
    g_autofree char *here =
        folder && !g_file_test(folder, G_FILE_TEST_IS_DIR) ? realpath(".", NULL) : g_strdup(folder);

    unsettle(join);
    bt_join_separate_tests(join);
    join->stored_until_ms = since_ms;
    join->searched_dir = here ? g_string_chunk_insert(join->texts, here) : NULL;
    bt_join_choose_folders(join, folder);
    make_keys(join, 0, join->records->len);
    if (bt_join_place_inner_logs(join)) {
        bt_join_choose_folders(join, folder);
        make_keys(join, 0, join->records->len);
    }
    choose_host(join);
    find_newest_build(join);
    for (BtSource source = 0; source < BT_SOURCES; source++) {
        for (guint i = 0; i < join->inputs->len; i++) {
            if (bt_join_input(join, i)->source == source)
                place_records(join, bt_join_input(join, i));
        }
    }
    drop_unconfirmed(join);
    bt_join_find_runners(join);
    for (guint i = 0; i < join->inputs->len; i++)
        leave_out_if_spent(join, bt_join_input(join, i));
}
