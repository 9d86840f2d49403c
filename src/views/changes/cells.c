#include "views/changes/cells.h"

#include "base/text.h"
#include "formats/json_write.h"
#include "model/metric.h"

bool bt_is_worse(const BtFinding *finding, const char *metric)
{
    const BtMetric *known = bt_metric_find(metric);

    return (bt_delta(finding->before, finding->after) > 0) == (!known || known->rise_is_bad);
}

char *bt_parts_json(const BtFinding *finding)
{
    BtJsonWriter *list = bt_json_begin_array(g_string_new(NULL));

    for (guint i = 0; i < finding->parts->len; i++) {
        const BtFindingPart *part = &g_array_index(finding->parts, BtFindingPart, i);
        BtJsonWriter *object = bt_json_begin_object(bt_json_next(list, NULL));

        bt_json_put(object, "step", bt_text(bt_step_kind_names[part->kind]));
        bt_json_put(object, "cause", bt_text(bt_cause_names[part->cause]));
        bt_json_put(object, "key", bt_text(part->key));
        bt_json_put(object, "delta", bt_real(bt_round_for_display(part->delta)));
        bt_json_end(object);
    }
    return g_string_free(bt_json_end(list), false);
}
