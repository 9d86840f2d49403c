#include "store/steps.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

static const char *const steps[] = {"header", "template", NULL};

static const BtParamSpec params[] = {
    {"step", "STEP", "Only steps of this kind", steps, true},
    {NULL},
};

static const BtColumn columns[] = {
    {"key", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED}, {"step", BT_COLUMN_TEXT, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},       {"self_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"count", BT_COLUMN_NUMBER, BT_BRIEF},          {NULL},
};

typedef struct {
    BtTable *table;
    BtWanted steps;
    bool has_any;
} Walk;

static bool add_header(void *context, const BtHeader *it)
{
    Walk *walk = context;
    const char *step = bt_step_kind_names[it->kind];

    walk->has_any = true;
    return !bt_is_wanted(walk->steps, step) ||
           bt_table_add(walk->table,
                        BT_VALUES(bt_text(it->key), bt_text(step), bt_real(it->seconds),
                                  bt_real(it->self_seconds), bt_int(it->count)));
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    Walk walk = {call->table, bt_params_get_all(call->params, "step")};

    if (!build || !bt_store_each_header(call->store, build, add_header, &walk, error))
        return false;
    if (!walk.has_any && !build->pruned)
        bt_table_set_hint(
            call->table,
            "build %" G_GINT64_FORMAT
            " has no headers: compile with clang's -ftime-trace, and import the build folder",
            build->id);
    return true;
}

const BtView bt_view_headers = {
    .name = "headers",
    .summary = "Show what a build's headers and templates cost to compile, costliest first",
    .examples = "buildtrend headers --step header --limit 20\n"
                "buildtrend headers --step template --match '<>' --sort -self_seconds",
    .params = params,
    .columns = columns,
    .run = run,
};
