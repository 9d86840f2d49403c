#include "store/steps.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"type", "TYPE", "Only targets of this type", bt_target_type_names, true},
    BT_LABEL_PARAM,
    BT_SUBPROJECT_PARAM,
    {NULL},
};

static const BtColumn columns[] = {
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"type", BT_COLUMN_TEXT, BT_BRIEF},
    {"cmake_type", BT_COLUMN_TEXT},
    {"labels", BT_COLUMN_JSON, BT_BRIEF},
    {"commands", BT_COLUMN_NUMBER, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"size", BT_COLUMN_BYTES, BT_BRIEF},
    {"cpu_seconds", BT_COLUMN_SECONDS},
    {"peak_rss", BT_COLUMN_BYTES},
    {"failed", BT_COLUMN_BOOLEAN},
    {"subproject", BT_COLUMN_TEXT},
    {NULL},
};

typedef struct {
    BtTable *table;
    BtWanted types, labels, subprojects;
    GString *cell;
} Walk;

static bool add_target(void *context, const BtTarget *it)
{
    const Walk *walk = context;
    const char *type = bt_target_type(it->cmake_type);

    if (!bt_is_wanted(walk->types, type) || !bt_has_labels(walk->labels, it->labels) ||
        !bt_is_wanted(walk->subprojects, it->subproject))
        return true;
    return bt_table_add_step(walk->table,
                             BT_VALUES(bt_text(it->name), bt_text(type), bt_text(it->cmake_type),
                                       bt_labels_cell(walk->cell, it->labels), bt_int(it->commands),
                                       bt_real(bt_ms_to_seconds(it->duration_ms)), bt_int(it->size),
                                       bt_real(bt_ms_to_seconds(it->cpu_ms)), bt_int(it->peak_rss),
                                       bt_int(it->failed), bt_text(it->subproject)),
                             BT_STEP_TARGET, it);
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(GString) cell = g_string_new(NULL);
    Walk walk = {call->table, bt_params_get_all(call->params, "type"),
                 bt_params_get_all(call->params, "label"),
                 bt_params_get_all(call->params, "subproject"), cell};

    return build && bt_store_each_target(call->store, build, add_target, &walk, error);
}

const BtView bt_view_targets = {
    .name = "targets",
    .summary = "Show a build's targets, each with the sum of its commands",
    .examples = "buildtrend targets --type library --label core --sort -seconds\n"
                "buildtrend targets --build 42 --format csv > targets.csv",
    .params = params,
    .columns = columns,
    .adds_metrics = true,
    .run = run,
};
