#include "report/amount.h"

#include "model/metric.h"

void bt_append_ratio(GString *out, double ratio)
{
    bt_append_double(out, round(ratio * 1000) / 10);
    g_string_append(out, " %");
}

void bt_append_amount(GString *out, const char *metric, double amount)
{
    const BtMetric *known = bt_metric_find(metric);

    if (known && known->unit == BT_UNIT_SECONDS)
        bt_append_duration(out, amount);
    else if (known && known->unit == BT_UNIT_BYTES)
        bt_append_bytes(out, amount);
    else if (known && known->unit == BT_UNIT_RATIO)
        bt_append_ratio(out, amount);
    else
        g_string_append_printf(out, !known || fabs(amount) < 1000 ? "%.4g" : "%.0f", amount);
}
