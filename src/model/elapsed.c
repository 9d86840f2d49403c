#include "model/elapsed.h"

#include "base/number.h"
#include "base/timestamp.h"

double bt_elapsed_add(BtElapsed *elapsed, int64_t start_ms, double seconds)
{
    if (isnan(seconds))
        return 0;
    if (bt_known(start_ms)) {
        int64_t end_ms = bt_time_after(start_ms, seconds);

        /* A single millisecond comes of rounding. */
        if (elapsed->end_ms > start_ms + 1)
            seconds = end_ms <= elapsed->end_ms ? 0 : bt_ms_to_seconds(end_ms - elapsed->end_ms);
        elapsed->end_ms = MAX(elapsed->end_ms, end_ms);
    }
    elapsed->seconds += seconds;
    return seconds;
}
