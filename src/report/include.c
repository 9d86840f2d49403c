#include "report/include.h"

#include "report/amount.h"
#include "report/finding.h"

#define MIN_SECONDS 0.001

char *bt_describe_added_include(const BtAddedInclude *added)
{
    g_autofree char *place = g_strdup_printf("%s:%u", added->file, added->line);
    GString *out = g_string_new(NULL);

    bt_append_name(out, place);
    bt_append_name(g_string_append(out, " now includes "), added->name);
    g_string_append(out, ", which");
    if (isnan(added->cpu_seconds)) {
        g_string_append(out, " costs an unknown time");
    } else {
        g_string_append(out, added->cpu_seconds < MIN_SECONDS ? " costs under " : " costs about ");
        bt_append_amount(out, "seconds", fmax(added->cpu_seconds, MIN_SECONDS));
        g_string_append(out, " of CPU time");
    }
    g_string_append_printf(out, " in %u compile%s.", added->commands,
                           added->commands == 1 ? "" : "s");
    return g_string_free(out, false);
}
