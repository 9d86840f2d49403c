/* What in the unattached inputs is left over from earlier builds. The rest is matched.
 *
 * The newest build began when CTest's build or the job did, else with Ninja's newest run, else
 * after the longest pause before a file was compiled again. Left out are the commands that ended
 * before then, with their traces; JUnit and build_stats files found in a folder and last written
 * before then; rows of build_stats that succeeded but are not in Ninja's newest run; and a compile
 * that was run again with the same line. */
#include "formats/cmake_cache.h"
#include "formats/join/internal.h"

#include <stdlib.h>

enum {
    REBUILD_PAUSE_MS = 1000, /* separates two builds, if a command of the first is run again */
    LONG_PAUSE_MS = 3600000, /* separates two builds in any case */
};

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

/* What one file lists twice has happened twice, unless that file gathers several builds. There
 * only a compile that a later call of the tool runs again shows a new build: installing may link
 * again, and one call may compile a file twice. */
static void drop_superseded(BtJoin *join, BtSource source, Window *last)
{
    g_autoptr(GHashTable) newest = g_hash_table_new(hash_run, same_run);
    bool gathers = source == BT_SOURCE_LAUNCHER || source == BT_SOURCE_INSTRUMENTATION;

    BT_EACH (BtJoinRecord, record, join->records) {
        if (!bt_join_is_live(record, BT_RECORD_COMMAND) || !record->writes ||
            bt_join_source(record) != source || (gathers && !record->compiles))
            continue;
        BtJoinRecord *other = g_hash_table_lookup(newest, record);
        bool is_newer = !other || recency(join, record) >= recency(join, other);
        BtJoinRecord *older = is_newer ? other : record, *newer = is_newer ? record : other;

        g_hash_table_add(newest, newer);
        if (!older || (older->run && older->run == newer->run) ||
            (older->input == newer->input &&
             !(gathers && bt_join_was_found(bt_join_input_of(join, older)))))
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

    BT_EACH (BtJoinRecord, record, join->records) {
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

/* Make leaves no log, so the newest build is found by the pause before it. */
static int64_t start_after_pause(const BtJoin *join, const GPtrArray *timed, Window rerun)
{
    int64_t busy_ms = BT_UNKNOWN, since_ms = BT_UNKNOWN, longest_ms = -1;
    int64_t last_ms = bt_join_last_activity(join);
    guint run = 0;

    BT_EACH_POINTER (const BtJoinRecord, record, timed) {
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

/* A call with other goals goes on with the build, unless it compiles a file again after a wait. */
static int64_t start_after_wait(const GPtrArray *timed)
{
    g_autoptr(GHashTable) compiles = g_hash_table_new(bt_text_hash, g_str_equal);
    int64_t busy_ms = BT_UNKNOWN, resumed_ms = BT_UNKNOWN, since_ms = BT_UNKNOWN;
    guint run = 0;

    BT_EACH_POINTER (BtJoinRecord, record, timed) {
        if (run && record->run && record->run != run &&
            record->start_ms - busy_ms > BT_LONGEST_PAUSE_MS)
            resumed_ms = record->start_ms;
        run = record->run ? record->run : run;
        busy_ms = MAX(busy_ms, bt_join_end_ms(record));
        if (!record->run || !record->compiles || !record->writes)
            continue;
        const BtJoinRecord *older = g_hash_table_lookup(compiles, record->keys);
        if (older && older->start_ms >= since_ms && older->start_ms < resumed_ms)
            since_ms = resumed_ms;
        g_hash_table_insert(compiles, (char *)record->keys, record);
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
    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (input->source == BT_SOURCE_NINJA && !input->left_out &&
            (!log || input->end_ms > log->end_ms))
            log = input;
    }
    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (log && log->has_sibling && input->has_sibling && input->source == BT_SOURCE_NINJA &&
            bt_known(input->start_ms) && input->start_ms < log->start_ms)
            log = input;
    }
    /* A build in which nothing succeeded is not in Ninja's log. */
    join->since_ms = MAX(log ? log->start_ms : BT_UNKNOWN, start_after_pause(join, timed, rerun));
    int64_t resumed_ms = start_after_wait(timed);
    join->since_ms = MAX(join->since_ms, MAX(resumed_ms, join->stored_until_ms));
}

static bool is_before_build(const BtJoin *join, const BtJoinRecord *record)
{
    const BtJoinInput *input = bt_join_input_of(join, record);

    if (input->source == BT_SOURCE_OWNER)
        return false;
    if (join->stored_until_ms == BT_MAX_TIME_MS ||
        (bt_known(record->start_ms) && record->start_ms < join->stored_until_ms))
        return true;
    if (!bt_known(join->since_ms) || input->source == BT_SOURCE_TABLE)
        return false;
    /* JUnit's times often have no zone. */
    if (!bt_known(record->start_ms) || input->source == BT_SOURCE_JUNIT)
        return bt_join_was_found(input) && input->modified_ms < join->since_ms - BT_JOIN_SLACK_MS;
    return bt_join_end_ms(record) < join->since_ms &&
           (bt_join_was_found(input) || input->source == BT_SOURCE_LAUNCHER ||
            input->source == BT_SOURCE_TRACE);
}

static bool is_step(const BtJoinRecord *record)
{
    return record->kind == BT_RECORD_COMMAND || record->kind == BT_RECORD_TEST;
}

static void leave_out_if_all_stale(BtJoin *join, BtJoinInput *input)
{
    bool has_steps = false;

    BT_EACH_OF_INPUT (record, join, input) {
        if (is_step(record) && !record->left_out)
            return;
        has_steps |= is_step(record);
    }
    /* What it says of targets still holds. */
    input->left_out |= has_steps;
}

static void place_records(BtJoin *join, BtJoinInput *input)
{
    BT_EACH_OF_INPUT (record, join, input) {
        if (!is_step(record) || record->left_out)
            continue;
        if (!record->prepares && is_before_build(join, record))
            leave_out(join, record);
        else
            bt_join_match(join, record);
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
    bt_join_make_keys(join, input->first);
    place_records(join, input);
    BT_EACH_OF_INPUT (record, join, input)
        record->left_out |= record->repeats;
    leave_out_if_all_stale(join, input);
}

/* What can be judged only once all is matched. */
static void drop_unconfirmed(BtJoin *join)
{
    bool has_log = false, is_rebuild = join->stale > 0;

    /* Of every command; its last record is its part. */
    BT_EACH (const BtJoinInput, input, join->inputs)
        has_log |=
            input->source == BT_SOURCE_NINJA && !input->left_out && input->end > input->first + 1;
    BT_EACH (BtJoinRecord, record, join->records) {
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

static void undo_resolve(BtJoin *join)
{
    if (join->resolved_inputs < join->inputs->len) {
        g_array_set_size(join->records, bt_join_input(join, join->resolved_inputs)->first);
        g_array_set_size(join->inputs, join->resolved_inputs);
        g_clear_pointer(&join->headers, bt_header_sums_free);
    }
    BT_EACH (BtJoinInput, input, join->inputs)
        input->left_out = input->is_copy;
    BT_EACH (BtJoinRecord, record, join->records) {
        record->next = record->earlier = BT_JOIN_NONE;
        record->follows = record->repeats = false;
        record->left_out = bt_join_input_of(join, record)->is_copy;
    }
    g_hash_table_remove_all(join->tests);
    join->resolved_inputs = join->inputs->len;
    join->since_ms = BT_UNKNOWN;
    join->stale = 0;
}

void bt_join_resolve(BtJoin *join, const char *folder, int64_t since_ms)
{
    g_autofree char *here =
        folder && !g_file_test(folder, G_FILE_TEST_IS_DIR) ? realpath(".", NULL) : g_strdup(folder);

    undo_resolve(join);
    bt_join_separate_tests(join);
    join->stored_until_ms = since_ms;
    join->searched_dir = here ? g_string_chunk_insert(join->texts, here) : NULL;
    bt_join_choose_folders(join, folder);
    bt_join_make_keys(join, 0);
    if (bt_join_place_inner_logs(join)) {
        bt_join_choose_folders(join, folder);
        bt_join_make_keys(join, 0);
    }
    bt_join_choose_owner(join);
    find_newest_build(join);
    for (BtSource source = 0; source < BT_SOURCES; source++) {
        BT_EACH (BtJoinInput, input, join->inputs) {
            if (input->source == source)
                place_records(join, input);
        }
    }
    drop_unconfirmed(join);
    bt_join_find_enclosing(join);
    BT_EACH (BtJoinInput, input, join->inputs)
        leave_out_if_all_stale(join, input);
}
