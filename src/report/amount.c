#include "report/amount.h"

#include "model/metric.h"

void bt_append_ratio(GString *out, double ratio)
{
    bt_append_double(out, round(ratio * 1000) / 10);
    g_string_append(out, " %");
}

void bt_append_amount_of(GString *out, BtStepKind kind, const char *metric, double amount)
{
    const BtMetric *known = bt_metric_describe(kind, metric);

    if (!known)
        g_string_append_printf(out, fabs(amount) < 1e9 ? "%.10g" : "%.0f", amount);
    else if (known->unit == BT_UNIT_SECONDS)
        bt_append_duration(out, amount);
    else if (known->unit == BT_UNIT_BYTES || known->unit == BT_UNIT_KIBIBYTES)
        bt_append_bytes(out, known->unit == BT_UNIT_BYTES ? amount : amount * 1024);
    else if (known->unit == BT_UNIT_RATIO)
        bt_append_ratio(out, amount);
    else
        g_string_append_printf(out, fabs(amount) < 1000 ? "%.4g" : "%.0f", amount);
}

void bt_append_amount(GString *out, const char *metric, double amount)
{
    bt_append_amount_of(out, BT_STEP_BUILD, metric, amount);
}
