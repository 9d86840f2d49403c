#include "base/escapes.h"
#include "store/files.h"
#include "store/steps.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"status", "STATUS", "Only tests with this status", bt_test_status_names, true},
    BT_LABEL_PARAM,
    BT_SUBPROJECT_PARAM,
    {NULL},
};

static const BtColumn columns[] = {
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"status", BT_COLUMN_TEXT, BT_BRIEF},
    {"details", BT_COLUMN_TEXT, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"labels", BT_COLUMN_JSON, BT_BRIEF},
    {"measurements", BT_COLUMN_JSON},
    {"start", BT_COLUMN_TIME},
    {"path", BT_COLUMN_TEXT},
    {"command", BT_COLUMN_TEXT},
    {"subproject", BT_COLUMN_TEXT},
    {"output", BT_COLUMN_TEXT, BT_ON_REQUEST},
    {"key", BT_COLUMN_TEXT, BT_MATCHED},
    {NULL},
};

typedef struct {
    const BtViewCall *call;
    BtWanted statuses, labels, subprojects;
    bool with_output;
    GString *labels_cell, *measurements_cell;
    GError *failure;
} Walk;

static bool add_test(void *context, const BtTest *it)
{
    Walk *walk = context;
    const char *status = bt_test_status_names[it->status];

    if (!bt_is_wanted(walk->statuses, status) || !bt_has_labels(walk->labels, it->labels) ||
        !bt_is_wanted(walk->subprojects, it->subproject))
        return true;

    g_autofree char *printed =
        walk->with_output ? bt_store_read_text(walk->call->store, it->output_blob, &walk->failure)
                          : NULL;
    g_autofree char *output = bt_without_escapes(printed);
    return !walk->failure &&
           bt_table_add(walk->call->table,
                        BT_VALUES(bt_text(it->name), bt_text(status), bt_text(it->details),
                                  bt_real(it->seconds),
                                  bt_labels_cell(walk->labels_cell, it->labels),
                                  bt_measurements_cell(walk->measurements_cell, it->measurements,
                                                       it->measurement_count),
                                  bt_int(it->start_ms), bt_text(it->path), bt_text(it->line),
                                  bt_text(it->subproject), bt_text(output), bt_text(it->key)));
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(GString) labels_cell = g_string_new(NULL);
    g_autoptr(GString) measurements_cell = g_string_new(NULL);
    Walk walk = {
        .call = call,
        .statuses = bt_params_get_all(call->params, "status"),
        .labels = bt_params_get_all(call->params, "label"),
        .subprojects = bt_params_get_all(call->params, "subproject"),
        .with_output = bt_table_wants(call->table, "output"),
        .labels_cell = labels_cell,
        .measurements_cell = measurements_cell,
    };
    bool ok = build && bt_store_each_test(call->store, build, add_test, &walk, error);

    if (walk.failure)
        g_propagate_error(ok ? error : NULL, walk.failure);
    return ok && !walk.failure;
}

const BtView bt_view_tests = {
    .name = "tests",
    .summary = "Show a build's tests and their measurements",
    .examples = "buildtrend tests --label solvers --sort -seconds\n"
                "buildtrend tests --status failed --columns name,output --format json",
    .params = params,
    .columns = columns,
    .run = run,
};
