#include "model/part.h"

#include "base/timestamp.h"

const char *const bt_stage_titles[] = {"Configure", "Build", "Test", NULL};

void bt_part_extend(BtPart *part, int64_t start_ms, int64_t end_ms)
{
    part->start_ms = bt_min_known(part->start_ms, start_ms);
    part->end_ms = MAX(part->end_ms, end_ms);
}

void bt_part_cover(BtPart *part, int64_t start_ms, double seconds)
{
    bt_part_extend(part, start_ms, bt_time_after(start_ms, seconds));
}

static int by_start(const void *a, const void *b)
{
    const BtPeriod *left = a, *right = b;

    return left->start_ms != right->start_ms
               ? BT_COMPARE(left->start_ms, right->start_ms)
               : BT_COMPARE(left->longest_pause_ms, right->longest_pause_ms);
}

int64_t bt_periods_elapsed_ms(GArray *periods)
{
    int64_t total_ms = BT_UNKNOWN, reached_ms = BT_UNKNOWN;

    g_array_sort(periods, by_start);
    for (guint i = 0; i < periods->len; i++) {
        BtPeriod period = g_array_index(periods, BtPeriod, i);

        if (i == 0 || period.start_ms - reached_ms > period.longest_pause_ms)
            reached_ms = period.start_ms;
        total_ms = bt_add_known(total_ms, MAX(period.end_ms, reached_ms) - reached_ms);
        reached_ms = MAX(reached_ms, period.end_ms);
    }
    return total_ms;
}
