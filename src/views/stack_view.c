#include "views/stack_view.h"

#include "base/text.h"
#include "formats/json_write.h"
#include "store/steps.h"
#include "views/choice.h"
#include "views/table.h"

#include <stdlib.h>

/* Targets are read build by build, so only so many of the newest commits are banded by them. */
enum { MOST_TARGETS_READ = 300000, FEWEST_POINTS = 20 };

static const BtParamSpec params[] = {
    {"by", "WHAT", "What the bands are (default: section)", BT_CHOICES("section", "label", "type")},
    {"failures", NULL, "Also give the other runs of each commit that failed, with no bands"},
    {NULL},
};

static const BtColumn columns[] = {
    {"build", BT_COLUMN_NUMBER, BT_BRIEF},
    {"commit", BT_COLUMN_COMMIT, BT_BRIEF | BT_MATCHED},
    {"subject", BT_COLUMN_TEXT},
    {"start", BT_COLUMN_TIME},
    {"status", BT_COLUMN_TEXT, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"bands", BT_COLUMN_JSON, BT_BRIEF},
    {"group", BT_COLUMN_TEXT},
    {"branch", BT_COLUMN_TEXT},
    {"tests_failed", BT_COLUMN_NUMBER},
    {NULL},
};

static void append_band(BtJsonWriter *bands, const char *key, int depth, double seconds)
{
    if (!isfinite(seconds))
        return;
    BtJsonWriter *band = bt_json_begin_array(bt_json_next(bands, NULL));
    bt_json_put(band, NULL, bt_text(key));
    bt_json_put(band, NULL, bt_int(depth));
    bt_json_put(band, NULL, bt_real(bt_round_for_display(seconds)));
    bt_json_end(band);
}

static void add_point(BtTable *table, const BtStack *stack, const BtStackPoint *point,
                      BtJsonWriter *bands, bool failures)
{
    const GPtrArray *builds = point->point->builds;
    const char *text = bt_json_end(bands)->str;

    for (guint i = builds->len; i-- > 0;) {
        const BtBuild *it = builds->pdata[i];
        bool is_drawn = it == point->build;

        if (is_drawn || (failures && it->failed))
            bt_table_add(table,
                         BT_VALUES(bt_int(it->id), bt_text(it->commit), bt_text(it->subject),
                                   bt_int(it->start_ms), bt_text(bt_build_status(it)),
                                   bt_real(is_drawn ? point->seconds : it->seconds),
                                   bt_text(is_drawn ? text : "[]"), bt_text(it->group),
                                   bt_text(bt_branch_history_other_branch(stack->branch_history)),
                                   bt_int(it->tests_failed)));
    }
}

static void add_section_rows(BtTable *table, const BtStack *stack, bool failures)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < stack->points->len; i++) {
        const BtStackPoint *point = bt_stack_point(stack, i);
        BtJsonWriter *bands = bt_json_begin_array(g_string_truncate(text, 0));
        for (guint j = 0; j < point->cells->len; j++) {
            const BtStackCell *cell = &g_array_index(point->cells, BtStackCell, j);
            append_band(bands, cell->band->key, cell->band->depth, cell->share);
        }
        add_point(table, stack, point, bands, failures);
    }
}

void bt_stack_add_rows(BtTable *table, const BtStack *stack)
{
    add_section_rows(table, stack, true);
}

typedef struct {
    bool by_label;
    GTree *sums; /* a band's key to its seconds */
} Banding;

/* A target's labels make one band together, so that the bands add up. */
static char *band_of(const BtTarget *target, bool by_label)
{
    if (!by_label || !target->labels[0])
        return g_strdup(by_label ? "(no label)" : bt_target_type(target->cmake_type));
    g_auto(GStrv) labels = g_strdupv((char **)target->labels);
    qsort(labels, g_strv_length(labels), sizeof *labels, bt_compare_texts);
    return g_strjoinv(", ", labels);
}

static bool take_target(void *context, const BtTarget *target)
{
    const Banding *banding = context;
    g_autofree char *key = band_of(target, banding->by_label);
    double *sum = g_tree_lookup(banding->sums, key);

    if (!sum)
        g_tree_insert(banding->sums, g_steal_pointer(&key), sum = g_new0(double, 1));
    *sum += fmax(bt_ms_to_seconds(target->duration_ms), 0);
    return true;
}

static int compare_keys(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return g_strcmp0(a, b);
}

static gboolean append_sum(void *key, void *sum, void *bands)
{
    append_band(bands, key, 0, *(double *)sum);
    return false;
}

static bool add_target_rows(const BtViewCall *call, const BtStack *stack, bool by_label,
                            GError **error)
{
    guint first = stack->points->len;

    for (int64_t read = 0;
         first > 0 && (read < MOST_TARGETS_READ || stack->points->len - first < FEWEST_POINTS);)
        read += bt_stack_point(stack, --first)->build->targets;
    for (guint i = first; i < stack->points->len; i++) {
        g_autoptr(GTree) sums = g_tree_new_full(compare_keys, NULL, g_free, g_free);
        g_autoptr(GString) text = g_string_new(NULL);

        if (!bt_store_each_target(call->store, bt_stack_point(stack, i)->build, take_target,
                                  &(Banding){by_label, sums}, error))
            return false;
        BtJsonWriter *bands = bt_json_begin_array(text);
        g_tree_foreach(sums, append_sum, bands);
        add_point(call->table, stack, bt_stack_point(stack, i), bands,
                  bt_params_is_set(call->params, "failures"));
    }
    return true;
}

/* The chosen build selects the job. */
static bool run(const BtViewCall *call, GError **error)
{
    const char *by = bt_or(bt_params_get(call->params, "by"), "section");
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(BtJob) job = build ? bt_store_job_of(call->store, build, error) : NULL;
    BtBranchHistory *branch_history =
        job ? bt_choose_branch_history(call, job, build, false, error) : NULL;
    g_autoptr(BtStack) stack =
        branch_history ? bt_stack_new(call->store, job, branch_history, false, error) : NULL;

    if (!stack)
        return false;
    if (!bt_equal(by, "section"))
        return add_target_rows(call, stack, bt_equal(by, "label"), error);
    add_section_rows(call->table, stack, bt_params_is_set(call->params, "failures"));
    return true;
}

const BtView bt_view_stack = {
    .name = "stack",
    .summary = "Give a job's time at each commit, in bands: the data of its chart",
    .examples = "buildtrend stack --name gcc_13 --by type --format json",
    .params = params,
    .columns = columns,
    .run = run,
};
