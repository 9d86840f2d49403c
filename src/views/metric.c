#include "views/metric.h"

#include "base/text.h"

void bt_append_amount(GString *out, const char *metric, double amount)
{
    if (g_str_has_suffix(metric, "seconds"))
        bt_append_duration(out, amount);
    else if (bt_equal(metric, "size") || bt_equal(metric, "peak_rss"))
        bt_append_bytes(out, amount);
    else
        g_string_append_printf(out, "%.4g", amount);
}
