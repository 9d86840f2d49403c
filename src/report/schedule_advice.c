#include "report/schedule_advice.h"

#include "report/amount.h"
#include "report/finding.h"

static void append_saving(GString *out, double seconds, bool is_measured)
{
    bt_append_amount(g_string_append(out, " would save about "), "seconds", seconds);
    g_string_append(out, is_measured ? "." : ", by an estimate of the dependencies.");
}

char *bt_describe_split(const BtSplitFacts *facts)
{
    GString *out = g_string_new(facts->is_link ? "Linking " : "Compiling ");

    bt_append_name(out, facts->name);
    g_string_append(out, " holds up the build: it takes ");
    bt_append_amount(out, "seconds", facts->seconds);
    g_string_append_printf(out, ", and some of the %u job slots are idle for ", facts->slots);
    bt_append_amount(out, "seconds", facts->beside_idle_seconds);
    g_string_append(out,
                    facts->is_link
                        ? " of that. Halving it, with a faster linker or by splitting the target,"
                        : " of that. Splitting it into two even files");
    append_saving(out, facts->saves_seconds, facts->is_measured);
    return g_string_free(out, false);
}

char *bt_describe_more_jobs(const BtJobsFacts *facts)
{
    GString *out = g_string_new(NULL);

    g_string_append_printf(out, "The build runs %u %s at a time on a machine with %u cores. ",
                           facts->slots, facts->slots == 1 ? "job" : "jobs", facts->cores);
    g_string_append(out,
                    facts->knows_usable_cores ? "Building" : "If it may use them all, building");
    g_string_append_printf(out, " with -j%u%s", facts->better_slots,
                           facts->is_limited_by_memory ? ", the most that fit in the memory," : "");
    append_saving(out, facts->saves_seconds, facts->is_measured);
    if (facts->waiting > 0)
        g_string_append_printf(out,
                               " It saves less if other programs use the cores: its commands "
                               "waited for %.0f %% of their time.",
                               100 * facts->waiting);
    if (!facts->knows_memory)
        g_string_append(out, " Whether that fits in the memory is not known.");
    return g_string_free(out, false);
}

char *bt_describe_fewer_jobs(const BtJobsFacts *facts)
{
    GString *out = g_string_new(NULL);

    g_string_append_printf(out, "With -j%u the build may need ", facts->slots);
    bt_append_amount(out, "peak_rss", (double)facts->peak_memory);
    bt_append_amount(g_string_append(out, " of memory at once, and the machine has "), "peak_rss",
                     (double)facts->memory);
    if (facts->fits)
        g_string_append_printf(out, ". Build with -j%u, or add memory.", facts->better_slots);
    else
        g_string_append(out, ". Add memory: even one job may not fit.");
    return g_string_free(out, false);
}
