#include "base/each.h"
#include "store/steps.h"
#include "views/build_work.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/header_costs.h"
#include "views/table.h"

#include <inttypes.h>
#include <string.h>

static const char *const steps[] = {"header", "template", NULL};

static const BtParamSpec params[] = {
    {"step", "STEP", "Only steps of this kind", steps, true},
    {NULL},
};

static const BtColumn columns[] = {
    {"key", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"step", BT_COLUMN_TEXT, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"self_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"count", BT_COLUMN_NUMBER, BT_BRIEF},
    {"basis", BT_COLUMN_TEXT, BT_BRIEF},
    {"rebuild_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {NULL},
};

typedef struct {
    BtTable *table;
    BtWanted steps;
    BtHeaderCosts *costs; /* may be NULL */
    bool has_traces;
} Walk;

static bool add_traced(void *context, const BtHeader *it)
{
    Walk *walk = context;
    const char *step = bt_step_kind_names[it->kind];
    guint file = walk->costs && it->kind == BT_STEP_HEADER
                     ? bt_find_file(walk->costs->lines->graph, it->key)
                     : 0;

    walk->has_traces = true;
    return !bt_is_wanted(walk->steps, step) ||
           bt_table_add(walk->table,
                        BT_VALUES(bt_text(it->key), bt_text(step), bt_real(it->seconds),
                                  bt_real(it->self_seconds), bt_int(it->count), bt_text("measured"),
                                  bt_estimate_cell(
                                      file ? walk->costs->of_files[file].rebuild_seconds : NAN)));
}

static int costliest_first(const void *a, const void *b, void *context)
{
    const BtHeaderCosts *costs = context;
    guint left = *(const guint *)a, right = *(const guint *)b;
    const BtFileCost *ours = &costs->of_files[left], *theirs = &costs->of_files[right];
    int order = BT_COMPARE(fmax(theirs->seconds, 0), fmax(ours->seconds, 0));

    order = order ? order : BT_COMPARE(theirs->count, ours->count);
    return order ? order
                 : strcmp(bt_input_file(costs->work->evidence, left)->path,
                          bt_input_file(costs->work->evidence, right)->path);
}

static void add_estimated(BtTable *table, const BtHeaderCosts *costs)
{
    const BtEvidence *evidence = costs->work->evidence;
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof(guint));

    for (guint file = 0; file < evidence->files->len; file++) {
        guint count = costs->of_files[file].count;
        if (count > 1 || (count == 1 && !bt_is_source(bt_input_file(evidence, file)->path)))
            g_array_append_val(headers, file);
    }
    g_array_sort_with_data(headers, costliest_first, (void *)costs);
    BT_EACH (const guint, file, headers) {
        const BtFileCost *it = &costs->of_files[*file];

        if (!bt_table_add(table, BT_VALUES(bt_text(bt_input_file(evidence, *file)->path),
                                           bt_text("header"), bt_estimate_cell(it->seconds),
                                           bt_estimate_cell(it->self_seconds), bt_int(it->count),
                                           bt_text(isnan(it->seconds) ? NULL : "estimated"),
                                           bt_estimate_cell(it->rebuild_seconds))))
            break;
    }
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_auto(BtBuildWork) loaded = {0};
    g_autoptr(BtHeaderCosts) costs = NULL;
    Walk walk = {call->table, bt_params_get_all(call->params, "step")};

    if (!build || (bt_is_wanted(walk.steps, "header") &&
                   !bt_build_work_load(&loaded, call->store, build, error)))
        return false;
    if (loaded.work.evidence) {
        walk.costs = costs = bt_load_header_costs(call->store, build, &loaded.work, error);
        if (!costs)
            return false;
        bt_header_costs_add_up(costs, false);
    }
    if (!bt_store_each_header(call->store, build, add_traced, &walk, error))
        return false;
    if (walk.has_traces || build->pruned)
        return true;
    if (costs)
        add_estimated(call->table, costs);
    if (!bt_is_wanted(walk.steps, "header"))
        bt_table_set_hint(call->table,
                          "build %" PRId64 " has no templates: compile with clang's -ftime-trace, "
                          "and import the build folder",
                          build->id);
    else if (bt_params_get(call->params, "match") == NULL || !costs)
        bt_table_set_hint(call->table, "build %" PRId64 " has no headers. " BT_NO_INPUTS_HINT,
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
