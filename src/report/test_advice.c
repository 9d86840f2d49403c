#include "report/test_advice.h"

#include "base/number.h"
#include "report/finding.h"

char *bt_describe_test_advice(const BtLateTests *late, double longest)
{
    GString *out = g_string_new("The test ");

    bt_append_name(out, late->tests[0].name);
    bt_append_duration(g_string_append(out, " takes "), late->tests[0].seconds);
    bt_append_duration(g_string_append(out, " and waits "), late->delay);
    g_string_append_printf(out, " for one of %u job slots. %s it", late->slots,
                           late->ran_alone ? "Unless it must run alone or last, give" : "Give");
    for (guint i = 1; i < late->count; i++)
        bt_append_name(g_string_append(out, i + 1 < late->count ? ", " : " and "),
                       late->tests[i].name);
    g_string_append_printf(out, " the property `COST %.0f`, so that CTest starts %s first.",
                           floor(longest) + 1, late->count > 1 ? "them" : "it");
    return g_string_free(out, false);
}
