#include "report/cache_advice.h"

#include "report/finding.h"

#include <string.h>

static void say_varying(GString *out, const BtMisses *misses)
{
    if (misses->options)
        bt_append_name(out, misses->options);
    if (misses->file)
        bt_append_name(
            g_string_append(out, misses->options ? " and the generated " : "the generated "),
            misses->file);
    bool several = misses->options && (misses->file || strchr(misses->options, ' '));
    g_string_append_printf(out, " %s from build to build. Keep %s to one source file.",
                           several ? "change" : "changes", several ? "them" : "it");
}

char *bt_describe_cache_advice(const BtCacheUse *use, const BtMisses *misses)
{
    static const char *const endings[] = {
        [BT_MISS_FOLDER] = "nothing changed for them but the folder. Build in the same folder each "
                           "time, or set ccache's `base_dir` and `hash_dir = false`.",
        [BT_MISS_EMPTY] = "nothing changed for them since the job's last build, so the cache seems "
                          "to start empty. Keep `CCACHE_DIR` between runs.",
        [BT_MISS_DROPPED] = "nothing changed for them since the job's last build. Save the cache "
                            "after every run, raise its `max_size`, and look for `__TIME__`.",
    };
    GString *out = g_string_new(NULL);

    g_string_printf(out, "The compiler cache served %u of %u compiles, and could serve %u more: ",
                    use->hits, use->compiles, misses->rows->len);
    if (misses->cause == BT_MISS_VARYING)
        say_varying(out, misses);
    else
        g_string_append(out, endings[misses->cause]);
    return g_string_free(out, false);
}
