#include "report/header_advice.h"

#include "base/each.h"
#include "base/text.h"
#include "report/code_span.h"
#include "report/finding.h"

#define CLEARLY_MORE 1.2

static const char *path_of(const BtHeaderCosts *costs, guint file)
{
    return bt_input_file(costs->work->evidence, file)->path;
}

static void say_place(GString *out, const BtHeaderCosts *costs, const BtIncludeLine *line)
{
    g_autofree char *place =
        g_strdup_printf("%s:%u", path_of(costs, line->includer), line->include->line);

    bt_append_name(out, place);
}

static void say_compiles(GString *out, guint count)
{
    g_string_append_printf(out, "%u compile%s", count, count == 1 ? "" : "s");
}

static const char *kind_of_time(const BtHeaderCosts *costs)
{
    return bt_work_knows_cpu_time(costs->work) ? " of CPU time" : " of summed compile time";
}

static void say_cpu_time(GString *out, const BtHeaderCosts *costs, double seconds,
                         double uncached_seconds)
{
    bt_append_duration(out, seconds);
    g_string_append(out, kind_of_time(costs));
    if (uncached_seconds > CLEARLY_MORE * seconds) {
        bt_append_duration(g_string_append(out, " ("), uncached_seconds);
        g_string_append(out, " with no cache hits)");
    }
}

char *bt_describe_removal(const BtHeaderCosts *costs, const BtRemoval *removal)
{
    const BtIncludeLine *line = &costs->lines->lines[removal->line];
    GString *out = g_string_new(NULL);

    say_place(out, costs, line);
    bt_append_name(g_string_append(out, " includes "), line->include->name);
    say_compiles(g_string_append(out, ", which "), removal->savers);
    g_string_append(out, removal->savers == 1 ? " gets" : " get");
    g_string_append(out, " no other way. Removing it, or moving it to the sources, saves up to ");
    say_cpu_time(out, costs, removal->seconds, costs->of_lines[removal->line].saves_seconds);
    g_string_append(out, ", if the header compiles without it.");
    return g_string_free(out, false);
}

static char *precompile_command(const BtPrecompile *precompile, const GPtrArray *headers)
{
    GString *out = g_string_new(NULL);

    g_string_printf(out, "target_precompile_headers(%s PRIVATE", precompile->target);
    BT_EACH_POINTER (const char, header, headers) {
        bool is_path = *header != '<';
        const char *folder = is_path ? "${CMAKE_SOURCE_DIR}/" : "";

        if (precompile->has_other_languages)
            g_string_append_printf(out, " \"$<$<COMPILE_LANGUAGE:%s>:%s%.*s%s>\"",
                                   bt_equal(precompile->language, "C") ? "C" : "CXX", folder,
                                   (int)strlen(header) - !is_path, header,
                                   is_path ? "" : "$<ANGLE-R>");
        else
            g_string_append_printf(out, is_path ? " \"%s%s\"" : " %s%s", folder, header);
    }
    return g_string_free(g_string_append_c(out, ')'), false);
}

static bool uses_ccache(const BtHeaderCosts *costs, const BtPrecompile *precompile)
{
    BT_EACH (const guint, item, precompile->items) {
        if (costs->work->items[*item].evidence->cache >= BT_CACHE_MISS)
            return true;
    }
    return false;
}

char *bt_describe_precompile(const BtHeaderCosts *costs, const BtPrecompile *precompile,
                             const GPtrArray *headers)
{
    const BtIncludeLine *line = &costs->lines->lines[precompile->main_line];
    g_autofree char *command = precompile_command(precompile, headers);
    GString *out = g_string_new("Many of the ");

    say_compiles(out, precompile->items->len);
    bt_append_name(g_string_append(out, " of "), precompile->target);
    bt_append_name(g_string_append(out, " read the same headers, mostly "), line->include->name);
    say_place(g_string_append(out, " from "), costs, line);
    /* Not as a name, since a long one is shortened. */
    g_autoptr(GString) printable = g_string_new(NULL);
    bt_append_printable(printable, command);
    bt_append_code_span(g_string_append(out, ". "), printable->str);
    say_cpu_time(g_string_append(out, " saves "), costs, precompile->seconds,
                 precompile->uncached_seconds);
    bt_append_duration(g_string_append(out, ", even after "), precompile->build_seconds);
    g_string_append(out, " to precompile them.");
    if (uses_ccache(costs, precompile))
        g_string_append(out, " ccache then needs `sloppiness = pch_defines,time_macros`.");
    return g_string_free(out, false);
}

char *bt_describe_rebuild(const BtHeaderCosts *costs, guint file, guint line, guint touches,
                          guint commits)
{
    GString *out = g_string_new(NULL);

    bt_append_name(out, path_of(costs, file));
    g_string_append_printf(out, " changed in %u of the last %u commits, and each time ", touches,
                           commits);
    say_compiles(out, costs->of_files[file].count);
    bt_append_duration(g_string_append(out, " must run again for "),
                       costs->of_files[file].rebuild_seconds);
    if (line != BT_NO_LINE) {
        g_string_append_printf(out, ", %u of them through ", costs->of_lines[line].count);
        say_place(out, costs, &costs->lines->lines[line]);
    }
    g_string_append(out, ". Moving what changes out of it saves up to ");
    bt_append_duration(out, costs->of_files[file].rebuild_seconds * touches / commits);
    return g_string_free(g_string_append(g_string_append(out, kind_of_time(costs)),
                                         " a commit, in builds that are incremental or cached."),
                         false);
}
