#include "store/lock_wait.h"

#include "base/limits.h"
#include "base/log.h"
#include "store/driver.h"

#include <inttypes.h>

enum { COMMAND_WAIT_MINUTES = 10 };
/* A request that has used up its time on other things still waits for a brief lock. */
enum { LEAST_WAIT_MS = 1000 };

int bt_db_lock_wait_ms(const BtDb *db)
{
    if (!db->request_since_us)
        return COMMAND_WAIT_MINUTES * 60 * 1000;

    int64_t spent_ms = (g_get_monotonic_time() - db->request_since_us) / 1000;
    return (int)MAX(bt_limits.wait_seconds * 1000 - spent_ms, LEAST_WAIT_MS);
}

bool bt_db_would_report_waiting(const BtDb *db)
{
    return !db->request_since_us && !db->reported_waiting;
}

void bt_db_report_waiting(BtDb *db)
{
    if (!bt_db_would_report_waiting(db))
        return;
    bt_note("buildtrend: %s is locked by another program; waiting for up to %d minutes", db->name,
            COMMAND_WAIT_MINUTES);
    db->reported_waiting = true;
}

void bt_db_fail_locked(BtDb *db)
{
    if (db->request_since_us)
        bt_db_fail(db, BT_ERROR_UNAVAILABLE,
                   "the server is busy: the store stayed locked past the limit of %" PRId64
                   " s (--max-wait); try again",
                   bt_limits.wait_seconds);
    else
        bt_db_fail(db, BT_ERROR_UNAVAILABLE,
                   "%s is still locked by another program after the limit of %d minutes; try again",
                   db->name, COMMAND_WAIT_MINUTES);
}
