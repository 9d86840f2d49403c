#include "cdash/import/stage_runs.h"

#include "cdash/import/nodes.h"

static bool has_object(const json_t *node, const char *name)
{
    return json_is_object(json_object_get(node, name));
}

static bool has_count(const json_t *node, const char *name)
{
    return bt_json_number(json_object_get(node, name)) >= 0;
}

static bool has_any(const json_t *node, const char *size)
{
    return bt_json_number(json_object_get(json_object_get(json_object_get(node, size), "pageInfo"),
                                          "total")) > 0;
}

static bool has_stage(const json_t *node, BtCdashStage stage)
{
    switch (stage) {
    case BT_CDASH_CONFIGURE:
        return has_object(node, "configure") || has_count(node, "configureErrorsCount");
    case BT_CDASH_BUILD:
        return has_count(node, "buildErrorsCount") || has_any(node, "targetsSize") ||
               has_any(node, "commandsSize") || has_any(node, "buildErrorsSize");
    default:
        return has_count(node, "passedTestsCount") || has_any(node, "testsSize");
    }
}

static bool has_child_with(const json_t *node, BtCdashStage stage)
{
    const json_t *children = json_object_get(node, "children");

    for (size_t i = 0; i < json_array_size(children); i++) {
        if (has_stage(json_array_get(children, i), stage))
            return true;
    }
    return false;
}

/* CDash has each stage's length but not its start. They are laid end to end from the build's start,
 * and the last is moved to its end. A parent takes no time for a stage that its children have. */
static void add_stage_runs(GArray *runs, const json_t *node, GError **fault)
{
    static const char *const lengths[] = {NULL, "configureDuration", "buildDuration",
                                          "testDuration"};
    int64_t at_ms = bt_cdash_node_time(node, "startTime", fault);
    int64_t end_ms = MAX(bt_cdash_node_time(node, "endTime", fault), at_ms);
    BtCdashStage last = BT_CDASH_TEST;

    while (last > BT_CDASH_CONFIGURE && !has_stage(node, last))
        last--;
    for (BtCdashStage stage = BT_CDASH_CONFIGURE; stage <= last; stage++) {
        int64_t seconds = bt_cdash_node_count(node, lengths[stage], fault);
        BtCdashStageRun run = {node, stage, BT_UNKNOWN, BT_UNKNOWN};

        if (!has_stage(node, stage))
            continue;
        if (bt_known(at_ms)) {
            int64_t length_ms = MIN(MAX(seconds, 0) * 1000, end_ms - at_ms);

            run.start_ms = stage == last ? end_ms - length_ms : at_ms;
            run.end_ms = at_ms = run.start_ms + length_ms;
        }
        if (!has_child_with(node, stage))
            g_array_append_val(runs, run);
        else if (stage != BT_CDASH_CONFIGURE) /* it may have steps of no subproject */
            g_array_append_vals(runs, &(BtCdashStageRun){node, stage, BT_UNKNOWN, BT_UNKNOWN}, 1);
    }
}

GArray *bt_cdash_stage_runs(const json_t *top, int64_t start_ms, int64_t end_ms, GError **fault)
{
    GArray *runs = g_array_new(false, false, sizeof(BtCdashStageRun));
    const json_t *children = json_object_get(top, "children");

    if (has_object(top, "updateStep"))
        g_array_append_vals(runs, &(BtCdashStageRun){top, BT_CDASH_UPDATE, start_ms, start_ms}, 1);
    for (size_t i = 0; i < json_array_size(children); i++)
        add_stage_runs(runs, json_array_get(children, i), fault);
    add_stage_runs(runs, top, fault);
    /* One with nothing but notes, say, is still a build. */
    if (runs->len == 0)
        g_array_append_vals(runs, &(BtCdashStageRun){top, BT_CDASH_UPDATE, start_ms, end_ms}, 1);
    return runs;
}
