#include "views/check/budget.h"

#include "base/params.h"
#include "base/quantity.h"
#include "base/text.h"
#include "model/metric.h"
#include "store/cells.h"
#include "store/job_history.h"

#include <string.h>

static const BtQuantity count_quantity = {"a whole number", {{BT_CHOICES(""), 1}}};
static const BtQuantity ratio_quantity = {"a percentage such as 20%", {{BT_CHOICES("%"), 0.01}}};
static const BtQuantity *const quantities[] = {[BT_UNIT_SECONDS] = &bt_time_quantity,
                                               [BT_UNIT_BYTES] = &bt_size_quantity,
                                               [BT_UNIT_COUNT] = &count_quantity,
                                               [BT_UNIT_RATIO] = &ratio_quantity};

/* BT_STEP_KINDS if `step` begins with none. */
static BtStepKind kind_of(const char *step)
{
    g_autofree char *word = g_strndup(step, strcspn(step, ":"));
    BtStepKind kind = 0;

    while (kind < BT_STEP_KINDS && g_ascii_strcasecmp(bt_step_kind_names[kind], word) != 0)
        kind++;
    return kind;
}

/* Keys may have colons too, so only the name of a metric of this kind, or of commands, is cut off.
 */
static const BtMetric *cut_metric(char *step, BtStepKind kind)
{
    char *colon = strrchr(step, ':');
    const BtMetric *metric = colon ? bt_metric_find(colon + 1) : NULL;

    if (!colon || (!bt_metric_is_of(metric, kind) && !bt_metric_is_of(metric, BT_STEP_COMMAND)))
        return NULL;
    *colon = '\0';
    return metric;
}

/* NULL if the unit leaves it open. */
static const BtMetric *metric_by_unit(BtStepKind kind, const char *amount)
{
    const BtMetric *size = bt_metric_find("size"), *memory = bt_metric_find("peak_rss");
    bool has_size = bt_metric_is_of(size, kind);
    bool has_memory = kind != BT_STEP_TARGET && bt_metric_is_of(memory, kind);
    double bare;

    if (bt_parse_double(amount, &bare) || isnan(bt_quantity_parse(amount, &bt_size_quantity)) ||
        (!has_size && !has_memory))
        return bt_metric_find("seconds");
    if (!isnan(bt_quantity_parse(amount, &bt_time_quantity)) || (has_size && has_memory))
        return NULL;
    return has_size ? size : memory;
}

static bool parse(BtBudget *budget, GError **error)
{
    const char *equals = strrchr(budget->text, '=');

    if (!equals)
        return bt_fail(error, BT_ERROR_USAGE,
                       "write STEP[:KEY][:METRIC]=AMOUNT, such as section:Build=600s");
    g_autofree char *step = g_strstrip(g_strndup(budget->text, (size_t)(equals - budget->text)));
    BtStepKind kind = kind_of(step);
    const BtMetric *metric = cut_metric(step, kind);
    g_auto(GStrv) words = g_strsplit(bt_or(step, ":"), ":", 2);

    if (kind == BT_STEP_KINDS)
        return bt_fail(error, BT_ERROR_USAGE,
                       "begin with build, section, target, command, test, header or template");
    if (kind == BT_STEP_BUILD && words[1])
        return bt_fail(error, BT_ERROR_USAGE, "the build has no key; write build=20min");
    if (kind != BT_STEP_BUILD && !bt_nonempty(words[1]))
        return bt_fail(error, BT_ERROR_USAGE, "name the %s after a colon, or * for all", words[0]);

    budget->kind = kind;
    metric = metric ? metric : metric_by_unit(budget->kind, equals + 1);
    if (!metric)
        return bt_fail(error, BT_ERROR_USAGE,
                       "that unit is ambiguous; put :seconds, :size or :peak_rss before the =");
    if (!bt_metric_is_of(metric, kind))
        return bt_fail(error, BT_ERROR_USAGE, "a %s has no %s", words[0], metric->name);
    if (!metric->rise_is_bad)
        return bt_fail(error, BT_ERROR_USAGE,
                       "a budget is an upper bound, and a higher %s is better", metric->label);
    budget->metric = metric->name;
    budget->bound = bt_quantity_parse(equals + 1, quantities[metric->unit]);
    if (isnan(budget->bound))
        return bt_fail(error, BT_ERROR_USAGE, "'%s' is not %s", equals + 1,
                       quantities[metric->unit]->wanted);
    budget->pattern = g_strdup(bt_or(words[1], ""));
    return true;
}

static void clear_budget(void *budget)
{
    g_free(((BtBudget *)budget)->pattern);
}

GArray *bt_budgets_parse(const char *const *texts, GError **error)
{
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(BtBudget));

    g_array_set_clear_func(budgets, clear_budget);
    for (; *texts; texts++) {
        BtBudget budget = {*texts};
        if (!parse(&budget, error)) {
            g_prefix_error(error, "--budget '%s': ", *texts);
            return NULL;
        }
        g_array_append_val(budgets, budget);
    }
    return g_steal_pointer(&budgets);
}

static int furthest_over_first(const void *a, const void *b)
{
    const BtBudgetOverrun *left = a, *right = b;
    double ours = left->value * right->bound, theirs = right->value * left->bound;

    return BT_COMPARE(theirs, ours);
}

bool bt_budget_apply(BtBudget *budget, BtStore *store, BtCheck *check, GError **error)
{
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(BtColumnSource));

    g_array_append_vals(sources, &(BtColumnSource){store, &check->build, 1}, 1);
    g_autoptr(BtJobHistory) history = bt_store_load_history(sources, budget->metric, error);
    if (!history)
        return false;

    for (guint row = 0; row < bt_step_count(history, budget->kind); row++) {
        const BtStepInfo *step = bt_step_info(history, budget->kind, row);
        double value = bt_recorded_value(history, budget->kind, row, 0);
        if (isnan(value) || !g_pattern_match_simple(budget->pattern, step->key))
            continue;
        /* A bound on each command is not meant for the one that runs them all. */
        if (step->role == BT_ROLE_ENCLOSING && !bt_equal(budget->pattern, step->key))
            continue;
        budget->matched = true;
        if (bt_round_for_display(value) <= bt_round_for_display(budget->bound))
            continue;
        BtBudgetOverrun breach = {budget->kind, g_strdup(step->key), budget->metric, budget->bound,
                                  value,        budget->text};
        g_array_append_val(check->overruns, breach);
    }
    g_array_sort(check->overruns, furthest_over_first);
    return true;
}
