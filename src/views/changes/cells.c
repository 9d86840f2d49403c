#include "views/changes/cells.h"

#include "base/text.h"
#include "model/metric.h"

bool bt_is_worse(const BtFinding *finding, const char *metric)
{
    const BtMetric *known = bt_metric_find(metric);

    return (bt_delta(finding->before, finding->after) > 0) == (!known || known->rise_is_bad);
}

char *bt_parts_json(const BtFinding *finding)
{
    GString *out = g_string_new("[");

    for (guint i = 0; i < finding->parts->len; i++) {
        const BtFindingPart *part = &g_array_index(finding->parts, BtFindingPart, i);
        g_string_append_printf(out, "%s{\"step\":\"%s\",\"cause\":\"%s\",\"key\":", i ? "," : "",
                               bt_step_kind_names[part->kind], bt_cause_names[part->cause]);
        bt_append_json_string(out, part->key);
        bt_append_double(g_string_append(out, ",\"delta\":"), bt_tidy(part->delta));
        g_string_append_c(out, '}');
    }
    return g_string_free(g_string_append_c(out, ']'), false);
}
