#include "store/steps.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"severity", "WHICH", "Only these", BT_CHOICES("error", "warning")},
    BT_SUBPROJECT_PARAM,
    {NULL},
};

static const BtColumn columns[] = {
    {"severity", BT_COLUMN_TEXT, BT_BRIEF},
    {"source", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"line", BT_COLUMN_NUMBER, BT_BRIEF},
    {"text", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"context", BT_COLUMN_TEXT},
    {"target", BT_COLUMN_TEXT},
    {"output", BT_COLUMN_TEXT},
    {"command", BT_COLUMN_TEXT},
    {"exit_condition", BT_COLUMN_TEXT},
    {"subproject", BT_COLUMN_TEXT},
    {NULL},
};

static bool add_diagnostic(void *context, const BtDiagnostic *it)
{
    const BtViewCall *call = context;
    const char *severity = it->is_error ? "error" : "warning";

    if (!bt_is_wanted(bt_params_get_all(call->params, "severity"), severity) ||
        !bt_is_wanted(bt_params_get_all(call->params, "subproject"), it->subproject))
        return true;
    return bt_table_add(call->table,
                        BT_VALUES(bt_text(severity), bt_text(it->source), bt_int(it->source_line),
                                  bt_text(it->text), bt_text(it->context), bt_text(it->target),
                                  bt_text(it->output), bt_text(it->line),
                                  bt_text(it->exit_condition), bt_text(it->subproject)));
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);

    return build &&
           bt_store_each_diagnostic(call->store, build, add_diagnostic, (void *)call, error);
}

const BtView bt_view_diagnostics = {
    .name = "diagnostics",
    .summary = "Show a build's errors and warnings",
    .examples = "buildtrend diagnostics --severity error",
    .params = params,
    .columns = columns,
    .run = run,
};
