#include "store/build.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

void bt_build_free(BtBuild *build)
{
    g_free(build->project);
    g_free(build->site);
    g_free(build->name);
    g_free(build->group);
    g_free(build->stamp);
    g_free(build->commit);
    g_free(build->subject);
    g_free(build->branch);
    g_free(build->spec);
    g_free(build->pipeline_id);
    g_free(build->url);
    g_free(build->runner);
    g_free(build->host);
    g_free(build->source_dir);
    g_free(build->binary_dir);
    g_free(build);
}

const char *bt_build_status(const BtBuild *build)
{
    bool is_cut_off =
        !bt_known(build->exit_code) &&
        (build->lost_records || (!build->finished && build->sections > 0 && isnan(build->seconds)));

    return build->failed ? "failed" : is_cut_off ? "unknown" : "passed";
}

void bt_build_set_text(char **field, const char *text)
{
    if (bt_nonempty(text)) {
        g_free(*field);
        *field = g_utf8_make_valid(text, -1);
    }
}
