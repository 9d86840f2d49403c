/* A joined build's wall time: the span of its commands, and then the time in which tests ran. */
#include "base/number.h"
#include "base/timestamp.h"
#include "formats/join/internal.h"

typedef struct {
    int64_t start_ms, end_ms;
} Span;

#define NO_SPAN ((Span){BT_UNKNOWN, BT_UNKNOWN})

static void widen(Span *span, int64_t start_ms, int64_t end_ms)
{
    if (!bt_known(start_ms))
        return;
    span->start_ms = bt_min_known(span->start_ms, start_ms);
    span->end_ms = MAX(span->end_ms, end_ms);
}

static int64_t length_ms(Span span)
{
    return bt_known(span.start_ms) && span.end_ms >= span.start_ms ? span.end_ms - span.start_ms
                                                                   : BT_UNKNOWN;
}

static int compare_spans(const void *a, const void *b)
{
    int64_t first = ((const Span *)a)->start_ms, second = ((const Span *)b)->start_ms;

    return BT_COMPARE(first, second);
}

/* Suites may run side by side, or hours apart. */
static int64_t covered_ms(GArray *spans)
{
    int64_t total_ms = BT_UNKNOWN, reached_ms = BT_UNKNOWN;

    g_array_sort(spans, compare_spans);
    for (guint i = 0; i < spans->len; i++) {
        Span span = g_array_index(spans, Span, i);

        total_ms = bt_add_known(total_ms, MAX(span.end_ms - MAX(span.start_ms, reached_ms), 0));
        reached_ms = MAX(reached_ms, span.end_ms);
    }
    return total_ms;
}

typedef struct {
    Span commands, tests;
    GArray *test_spans;
    int64_t stated_ms, untimed_tests_ms; /* by inputs that know how long, but not when */
    guint leading;                       /* how many inputs have steps that no better one has */
    int64_t last_ms;                     /* what the last of those states as its total */
} Clock;

/* The best source of a command may not know when it ran. */
static void add_command(const BtJoin *join, const BtJoinRecord *record, Span *span)
{
    while (!bt_known(record->start_ms) && record->next != BT_JOIN_NONE)
        record = bt_join_record(join, record->next);
    widen(span, record->start_ms, bt_join_end_ms(record));
}

static void add_input(const BtJoin *join, const BtJoinInput *input, Clock *clock)
{
    Span tests = NO_SPAN, whole = {input->start_ms, input->end_ms};
    bool has_commands = false, has_tests = false, leads_tests = false, is_whole = true,
         leads = false;
    int64_t stated_ms = bt_seconds_to_ms(input->seconds);

    for (guint i = input->first; i < input->end; i++) {
        const BtJoinRecord *record = bt_join_record(join, i);

        is_whole &= !record->left_out;
        leads |= (bt_join_is_live(record, BT_RECORD_COMMAND) ||
                  bt_join_is_live(record, BT_RECORD_TEST)) &&
                 !record->follows;
        if (bt_join_is_live(record, BT_RECORD_TEST)) {
            has_tests = true;
            leads_tests |= !record->follows;
            widen(&tests, record->start_ms, bt_join_end_ms(record));
        } else if (bt_join_is_live(record, BT_RECORD_COMMAND) && !record->runs_tests) {
            has_commands = true;
            if (!record->follows)
                add_command(join, record, &clock->commands);
        }
    }
    if (leads) {
        clock->leading++;
        clock->last_ms = is_whole ? stated_ms : BT_UNKNOWN;
    }
    if (is_whole && has_tests && !has_commands) {
        tests = bt_known(length_ms(whole)) ? whole : tests;
        if (bt_known(stated_ms) && bt_known(whole.start_ms))
            tests = (Span){whole.start_ms, whole.start_ms + stated_ms};
    } else if (is_whole) {
        if (!has_tests)
            clock->stated_ms = MAX(clock->stated_ms, stated_ms);
        if (!has_tests && input->source == BT_SOURCE_TABLE)
            widen(&clock->commands, whole.start_ms, whole.end_ms);
    }
    if (leads_tests && bt_known(length_ms(tests))) {
        g_array_append_val(clock->test_spans, tests);
        widen(&clock->tests, tests.start_ms, tests.end_ms);
    } else if (leads_tests && !has_commands) {
        clock->untimed_tests_ms = bt_add_known(clock->untimed_tests_ms, stated_ms);
        widen(&clock->tests, whole.start_ms, BT_UNKNOWN);
    }
}

void bt_join_time(const BtJoin *join, BtPart *part)
{
    g_autoptr(GArray) test_spans = g_array_new(false, false, sizeof(Span));
    Clock clock = {NO_SPAN, NO_SPAN, test_spans, BT_UNKNOWN, BT_UNKNOWN, 0, BT_UNKNOWN};

    for (guint i = 0; i < join->inputs->len; i++) {
        const BtJoinInput *input = bt_join_input(join, i);

        if (input->source != BT_SOURCE_HOST && !input->left_out)
            add_input(join, input, &clock);
    }
    if (join->host != BT_JOIN_NONE) {
        part->start_ms = clock.commands.start_ms;
        part->end_ms = clock.commands.end_ms;
        return;
    }

    int64_t tests_ms = bt_add_known(covered_ms(test_spans), clock.untimed_tests_ms);
    int64_t wall_ms = bt_add_known(MAX(length_ms(clock.commands), clock.stated_ms), tests_ms);
    part->start_ms =
        bt_known(clock.commands.start_ms) ? clock.commands.start_ms : clock.tests.start_ms;
    if (clock.leading == 1 && bt_known(clock.last_ms))
        wall_ms = clock.last_ms;
    wall_ms = MIN(wall_ms, BT_MAX_TIME_MS);
    part->seconds = bt_ms_to_seconds(wall_ms);
    part->end_ms = bt_time_after(part->start_ms, part->seconds);
}
