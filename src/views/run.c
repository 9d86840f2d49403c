#include "views/run.h"

#include "base/text.h"
#include "model/metric.h"
#include "views/choice.h"
#include "views/table.h"

BtColumn *bt_view_columns(const BtView *view)
{
    GArray *columns = g_array_new(true, false, sizeof(BtColumn));

    for (const BtColumn *column = view->columns; column->name; column++)
        g_array_append_vals(columns, column, 1);
    for (const BtMetric *metric = bt_metrics; view->adds_metrics && metric->column; metric++) {
        const BtColumn *column = view->columns;

        while (column->name && !bt_equal(column->name, metric->name))
            column++;
        if (!column->name)
            g_array_append_vals(columns, &(BtColumn){metric->name, bt_metric_column_type(metric)},
                                1);
    }
    return (BtColumn *)(void *)g_array_free(columns, false);
}

void bt_view_declare_params(const BtView *view, BtParams *params)
{
    bt_params_declare(params, view->params);
    bt_params_declare(params, bt_choice_params);
    bt_params_declare(params, bt_table_params);
}

bool bt_view_run(const BtView *view, BtStore *store, const BtParams *params, BtViewOutput *output,
                 GError **error)
{
    return bt_view_run_call(view, (BtViewCall){store, params}, output, error);
}

bool bt_view_run_call(const BtView *view, BtViewCall call, BtViewOutput *output, GError **error)
{
    if (view->read_file && bt_params_get(call.params, "file")) {
        g_autoptr(GString) bytes = view->read_file(&call, error);

        output->media_type = "application/octet-stream";
        return bytes && output->write(output->context, bytes->str, bytes->len, error);
    }

    g_autofree BtColumn *columns = bt_view_columns(view);
    g_autoptr(BtTable) table = call.table = bt_table_new(columns, call.params, output, error);

    if (!table || !view->run(&call, error) || !bt_table_finish(table, error))
        return false;
    if (!output->wants_hint)
        return true;
    output->hint = bt_table_is_empty(table) ? bt_choice_hint(&call) : NULL;
    if (!output->hint)
        output->hint = g_strdup(bt_table_hint(table));
    return true;
}
