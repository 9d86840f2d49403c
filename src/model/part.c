#include "model/part.h"

#include "base/timestamp.h"

void bt_part_cover(BtPart *part, int64_t start_ms, double seconds)
{
    if (!bt_known(start_ms))
        return;
    if (!bt_known(part->start_ms) || start_ms < part->start_ms)
        part->start_ms = start_ms;
    if (!isnan(seconds))
        part->end_ms = MAX(part->end_ms, MIN(start_ms + llround(seconds * 1000), BT_MAX_TIME_MS));
}
