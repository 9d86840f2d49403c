#include "formats/failures.h"

#include "base/log.h"

void bt_failures_add(BtFailures *failures, GError *failure)
{
    if (!failure)
        return;
    if (++failures->count == 1) {
        failures->first = failure;
        return;
    }
    if (failures->count == 2)
        bt_note("buildtrend: %s", failures->first->message);
    bt_note("buildtrend: %s", failure->message);
    g_error_free(failure);
}

bool bt_failures_end(BtFailures *failures, GError **error)
{
    g_autoptr(GError) first = g_steal_pointer(&failures->first);

    if (failures->count > 1)
        return bt_fail(error, BT_ERROR_INPUT, "%zu inputs were left out", failures->count);
    if (first)
        g_propagate_error(error, g_steal_pointer(&first));
    return failures->count == 0;
}
