#include "base/each.h"
#include "base/text.h"
#include "views/build_work.h"
#include "views/choice.h"
#include "views/header_costs.h"
#include "views/table.h"

#include <inttypes.h>

static const char *const depths[] = {"direct", "all", NULL};

static const BtParamSpec params[] = {
    {"key", "HEADER", "Only the lines that include this header; else those of the project's files"},
    {"paths", "WHICH", "With 'all', also the lines that lead to those (default: direct)", depths},
    {NULL},
};

static const BtColumn columns[] = {
    {"includer", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"line", BT_COLUMN_NUMBER, BT_BRIEF},
    {"header", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"commands", BT_COLUMN_NUMBER, BT_BRIEF},
    {"saves_cpu_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"basis", BT_COLUMN_TEXT},
    {NULL},
};

static int largest_saving_first(const void *a, const void *b, void *context)
{
    const BtHeaderCosts *costs = context;
    const BtIncludeLine *lines = costs->lines->lines;
    guint left = *(const guint *)a, right = *(const guint *)b;
    const BtLineCost *ours = &costs->of_lines[left], *theirs = &costs->of_lines[right];
    int order = BT_COMPARE(fmax(theirs->saves_seconds, 0), fmax(ours->saves_seconds, 0));

    order = order ? order : BT_COMPARE(theirs->count, ours->count);
    return order ? order
                 : strcmp(bt_input_file(costs->work->evidence, lines[left].includer)->path,
                          bt_input_file(costs->work->evidence, lines[right].includer)->path);
}

/* The files whose includers are wanted: `header`, and with `all` whatever leads to it. */
static bool *mark_wanted(const BtHeaderCosts *costs, guint header, bool all)
{
    bool *wanted = g_new0(bool, costs->work->evidence->files->len);

    wanted[header] = true;
    for (bool grew = all; grew;) {
        grew = false;
        for (guint i = 0; i < costs->lines->count; i++) {
            const BtIncludeLine *line = &costs->lines->lines[i];
            if (costs->of_lines[i].count && wanted[line->header] && !wanted[line->includer])
                grew = wanted[line->includer] = true;
        }
    }
    return wanted;
}

static void add_lines(const BtViewCall *call, const BtHeaderCosts *costs, guint header)
{
    const BtEvidence *evidence = costs->work->evidence;
    g_autofree bool *wanted =
        mark_wanted(costs, header, bt_equal(bt_params_get(call->params, "paths"), "all"));
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(guint));

    for (guint i = 0; i < costs->lines->count; i++) {
        const BtIncludeLine *line = &costs->lines->lines[i];
        if (costs->of_lines[i].count &&
            (header ? wanted[line->header]
                    : bt_is_own_file(bt_input_file(evidence, line->includer)->path)))
            g_array_append_val(chosen, i);
    }
    g_array_sort_with_data(chosen, largest_saving_first, (void *)costs);
    BT_EACH (const guint, index, chosen) {
        const BtIncludeLine *line = &costs->lines->lines[*index];
        const BtLineCost *cost = &costs->of_lines[*index];

        if (!bt_table_add(call->table,
                          BT_VALUES(bt_text(bt_input_file(evidence, line->includer)->path),
                                    bt_int(line->include->line),
                                    bt_text(bt_input_file(evidence, line->header)->path),
                                    bt_int(cost->count), bt_estimate_cell(cost->saves_seconds),
                                    bt_text(isnan(cost->saves_seconds) ? NULL : "estimated"))))
            break;
    }
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_auto(BtBuildWork) loaded = {0};
    const char *key = bt_params_get(call->params, "key");

    if (!build || !bt_build_work_load(&loaded, call->store, build, error))
        return false;
    if (!loaded.work.evidence) {
        bt_table_set_hint(call->table, "build %" PRId64 " has no includes. " BT_NO_INPUTS_HINT,
                          build->id);
        return true;
    }
    g_autoptr(BtHeaderCosts) costs = bt_load_header_costs(call->store, build, &loaded.work, error);
    if (!costs)
        return false;
    guint header = key ? bt_header_costs_find(costs, key) : 0;
    if (key && !header) {
        bt_table_set_hint(call->table,
                          "'%s' is not one header of build %" PRId64
                          "; `headers --match` finds its key",
                          key, build->id);
        return true;
    }
    bt_header_costs_add_up(costs, true);
    add_lines(call, costs, header);
    if (!key)
        bt_table_set_hint(call->table, "build %" PRId64 " has no includes. " BT_NO_INPUTS_HINT,
                          build->id);
    bt_table_set_hint(call->table, "no #include line names it; a header can also come in by "
                                   "-include, or through a macro");
    return true;
}

const BtView bt_view_includes = {
    .name = "includes",
    .summary = "Show the #include lines that bring in a header, and what removing each would save",
    .examples = "buildtrend includes --limit 20\n"
                "buildtrend includes --key regex --paths all",
    .params = params,
    .columns = columns,
    .run = run,
};
