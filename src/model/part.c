#include "model/part.h"

#include "base/timestamp.h"

void bt_part_widen(BtPart *part, int64_t start_ms, int64_t end_ms)
{
    part->start_ms = bt_min_known(part->start_ms, start_ms);
    part->end_ms = MAX(part->end_ms, end_ms);
}

void bt_part_cover(BtPart *part, int64_t start_ms, double seconds)
{
    bt_part_widen(part, start_ms, bt_time_after(start_ms, seconds));
}
