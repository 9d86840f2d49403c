#include "model/metric.h"
#include "views/cells.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"measurements", NULL, "Also the measurements whose unit is known; they have no label"},
    {NULL},
};

static const BtColumn columns[] = {
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"label", BT_COLUMN_TEXT, BT_BRIEF},
    {"unit", BT_COLUMN_TEXT, BT_BRIEF},
    {"sum", BT_COLUMN_TEXT, BT_BRIEF},
    {"depends_on_machine", BT_COLUMN_BOOLEAN},
    {"rise_is_bad", BT_COLUMN_BOOLEAN},
    {"steps", BT_COLUMN_JSON, BT_BRIEF},
    {NULL},
};

static bool add_metric(BtTable *table, const BtMetric *it)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    const char *steps[BT_STEP_KINDS + 1] = {NULL}, **next = steps;

    for (BtStepKind kind = 0; kind < BT_STEP_KINDS; kind++) {
        if (bt_metric_is_of(it, kind))
            *next++ = bt_step_kind_names[kind];
    }
    return bt_table_add(
        table, BT_VALUES(bt_text(it->name), bt_text(it->label), bt_text(bt_unit_names[it->unit]),
                         bt_text(bt_sum_names[it->sum]), bt_int(it->depends_on_machine),
                         bt_int(it->rise_is_bad), bt_labels_cell(cell, steps)));
}

static bool run(const BtViewCall *call, G_GNUC_UNUSED GError **error)
{
    for (const BtMetric *metric = bt_metrics; metric->name && add_metric(call->table, metric);)
        metric++;
    if (!bt_params_is_set(call->params, "measurements"))
        return true;
    for (const BtMetric *it = bt_known_measurements; it->name && add_metric(call->table, it);)
        it++;
    return true;
}

const BtView bt_view_metrics = {
    .name = "metrics",
    .summary = "List the metrics that trend, changes and budgets know",
    .examples = "buildtrend metrics\n"
                "buildtrend metrics --match seconds --format json",
    .params = params,
    .columns = columns,
    .run = run,
};
