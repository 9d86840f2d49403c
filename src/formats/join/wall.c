/* A joined build's wall time: that in which its commands ran, and then that of its tests. */
#include "formats/join/internal.h"

typedef struct {
    GArray *commands, *tests;            /* BtPeriod */
    int64_t stated_ms, untimed_tests_ms; /* by inputs that know how long, but not when */
    int64_t tests_start_ms;
    guint leading;    /* how many inputs have steps that no better one has */
    int64_t last_ms;  /* what the last of those states as its total */
    GHashTable *runs; /* the launcher's, to the index of their period plus one */
} Clock;

/* Between the commands of one call of Make, others may run that the launcher does not see. */
static void add_command(const BtJoin *join, const BtJoinRecord *record, Clock *clock)
{
    /* The best source of a command may not know when it ran. */
    while (!bt_known(record->start_ms) && record->next != BT_JOIN_NONE)
        record = bt_join_record(join, record->next);
    if (!bt_known(record->start_ms))
        return;

    BtSource source = bt_join_source(record);
    BtPeriod period = {record->start_ms, bt_join_end_ms(record),
                       source == BT_SOURCE_INSTRUMENTATION        ? 0
                       : source == BT_SOURCE_NINJA || record->run ? BT_LONGEST_PAUSE_MS
                                                                  : INT64_MAX};
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(clock->runs, GUINT_TO_POINTER(record->run)));
    if (known) {
        BtPeriod *run = &g_array_index(clock->commands, BtPeriod, known - 1);
        run->start_ms = MIN(run->start_ms, period.start_ms);
        run->end_ms = MAX(run->end_ms, period.end_ms);
        return;
    }
    g_array_append_val(record->runs_tests ? clock->tests : clock->commands, period);
    if (record->run && !record->runs_tests)
        g_hash_table_insert(clock->runs, GUINT_TO_POINTER(record->run),
                            GUINT_TO_POINTER(clock->commands->len));
}

static void add_input(const BtJoin *join, const BtJoinInput *input, Clock *clock)
{
    BtPeriod whole = {input->start_ms, input->end_ms, INT64_MAX};
    int64_t stated_ms = bt_seconds_to_ms(input->seconds);
    bool has_commands = false, has_tests = false, leads_tests = false, is_whole = true,
         leads = false;
    guint first_test = clock->tests->len;

    BT_EACH_OF_INPUT (record, join, input) {
        bool is_test = bt_join_is_live(record, BT_RECORD_TEST);
        bool is_command = bt_join_is_live(record, BT_RECORD_COMMAND);

        is_whole &= !record->left_out;
        has_tests |= is_test;
        has_commands |= is_command;
        leads |= (is_test || is_command) && !record->follows;
        leads_tests |= is_test && !record->follows;
        if (is_command && !record->follows)
            add_command(join, record, clock);
        else if (is_test && !record->follows && bt_known(record->start_ms))
            g_array_append_vals(clock->tests, &(BtPeriod){record->start_ms, bt_join_end_ms(record)},
                                1);
    }
    if (leads) {
        clock->leading++;
        clock->last_ms = is_whole ? stated_ms : BT_UNKNOWN;
    }
    if (is_whole && !has_tests) {
        clock->stated_ms = MAX(clock->stated_ms, stated_ms);
        if (input->source == BT_SOURCE_TABLE && bt_known(MIN(whole.start_ms, whole.end_ms)))
            g_array_append_val(clock->commands, whole);
    }
    if (!is_whole || !leads_tests || has_commands)
        return;
    /* A report of tests knows best how long they took together. */
    whole = (BtPeriod){whole.start_ms, bt_known(stated_ms) ? bt_add_known(whole.start_ms, stated_ms)
                                                           : whole.end_ms};
    clock->tests_start_ms = bt_min_known(clock->tests_start_ms, whole.start_ms);
    if (bt_known(MIN(whole.start_ms, whole.end_ms)))
        g_array_append_val(g_array_set_size(clock->tests, first_test), whole);
    else if (clock->tests->len == first_test)
        clock->untimed_tests_ms = bt_add_known(clock->untimed_tests_ms, stated_ms);
}

static void cover(BtPart *part, const GArray *periods)
{
    BT_EACH (const BtPeriod, period, periods)
        bt_part_extend(part, period->start_ms, period->end_ms);
}

void bt_join_time(const BtJoin *join, BtPart *part)
{
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(BtPeriod));
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(BtPeriod));
    g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);
    Clock clock = {commands, tests, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN, 0, BT_UNKNOWN, runs};

    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (input->source != BT_SOURCE_OWNER && !input->left_out)
            add_input(join, input, &clock);
    }
    if (commands->len > 0)
        part->start_ms = BT_UNKNOWN;
    cover(part, commands);
    if (join->owner != BT_JOIN_NONE)
        return;
    /* The times of tests may have no zone, so they are only a fallback. */
    if (commands->len == 0) {
        part->start_ms = clock.tests_start_ms;
        cover(part, tests);
    }

    int64_t commands_ms = bt_periods_elapsed_ms(commands);
    int64_t tests_ms = bt_add_known(bt_periods_elapsed_ms(tests), clock.untimed_tests_ms);
    int64_t wall_ms = clock.leading == 1 && bt_known(clock.last_ms)
                          ? clock.last_ms
                          : bt_add_known(MAX(commands_ms, clock.stated_ms), tests_ms);
    part->seconds = bt_ms_to_seconds(MIN(wall_ms, BT_MAX_TIME_MS));
    part->end_ms = MAX(part->end_ms, bt_time_after(part->start_ms, part->seconds));
}
