#include "views/compare/rows.h"

#include "base/text.h"
#include "report/finding.h"
#include "views/cells.h"
#include "views/changes/cells.h"
#include "views/compare/list.h"
#include "views/table.h"

#include <inttypes.h>

#define FEW_SHARED 0.5

const BtColumn bt_comparison_columns[] = {
    {"step", BT_COLUMN_TEXT, BT_BRIEF},
    {"key", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"before", BT_COLUMN_AMOUNT, BT_BRIEF},
    {"after", BT_COLUMN_AMOUNT, BT_BRIEF},
    {"delta", BT_COLUMN_AMOUNT, BT_BRIEF},
    {"cause", BT_COLUMN_TEXT, BT_BRIEF},
    {"note", BT_COLUMN_TEXT, BT_BRIEF},
    {"target", BT_COLUMN_TEXT},
    {"base", BT_COLUMN_NUMBER},
    {"build", BT_COLUMN_NUMBER},
    {"basis", BT_COLUMN_TEXT},
    {"explanation", BT_COLUMN_TEXT},
    {"within", BT_COLUMN_TEXT},
    {NULL},
};

/* Returns a note if most of the commands ran in only one of the two builds. */
static char *note_few_shared(const BtComparing *self)
{
    const BtComparable *comparable = self->difference->comparable;
    guint shared = 0, all = 0;

    for (guint row = 1; row < bt_step_count(self->history, BT_STEP_COMMAND); row++) {
        bool before = !isnan(bt_real_value(comparable, BT_STEP_COMMAND, row, self->base));
        bool after = !isnan(bt_real_value(comparable, BT_STEP_COMMAND, row, self->last));
        shared += before && after;
        all += before || after;
    }
    bool partial = comparable->partial[self->base] || comparable->partial[self->last];
    if (shared == all || (!partial && shared >= FEW_SHARED * all))
        return NULL;
    return g_strdup_printf("only %u of %u commands really ran in both builds, so the totals do "
                           "not compare",
                           shared, all);
}

char *bt_note_pruned(const BtBuild *base, const BtBuild *build)
{
    if (!base->pruned && !build->pruned)
        return NULL;
    return g_strdup_printf("build %" PRId64 " was pruned, so only sections and targets compare",
                           base->pruned ? base->id : build->id);
}

static int by_kind_then_size(const void *a, const void *b)
{
    const BtCompared *left = a, *right = b;
    double ours = fmax(fabs(bt_compared_delta(left)), 0),
           theirs = fmax(fabs(bt_compared_delta(right)), 0);

    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : BT_COMPARE(theirs, ours);
}

/* The build's row has every finding. */
static char *explain_row(const BtComparing *self, const BtCompared *row, const char *metric)
{
    const GArray *all = self->difference->findings->findings;
    GString *text = g_string_new(NULL);
    guint count = row->kind == BT_STEP_BUILD ? all->len : row->finding != NULL;

    for (guint i = 0; i < count; i++) {
        g_autofree char *words = bt_describe_finding(
            row->kind == BT_STEP_BUILD ? &g_array_index(all, BtFinding, i) : row->finding, metric,
            (BtSince){NULL});
        g_string_append(g_string_append(text, i ? " " : ""), words);
    }
    return g_string_free(text, count == 0);
}

/* NULL for row 0. */
static const char *key_of(const BtComparing *self, BtStepKind kind, guint row)
{
    return row || kind == BT_STEP_BUILD ? bt_step_info(self->history, kind, row)->key : NULL;
}

static void write_rows(const BtViewCall *call, const BtComparing *self, const char *metric,
                       const BtBuild *base, const BtBuild *build)
{
    g_autofree char *pruned = bt_note_pruned(base, build);
    g_autofree char *warning = pruned ? NULL : note_few_shared(self);
    g_autofree char *failure =
        base->failed || build->failed
            ? g_strdup_printf("build %" PRId64 " failed, so this does not compare",
                              build->failed ? build->id : base->id)
            : g_strdup("it did not pass in both builds, so it does not compare");
    g_autofree char *unrecorded = g_strdup_printf("only one of the builds recorded %s", metric);
    BtWanted steps = bt_params_get_all(call->params, "step");

    for (guint i = 0; i < self->rows->len; i++) {
        const BtCompared *it = &g_array_index(self->rows, BtCompared, i);
        if (!bt_is_wanted(steps, bt_step_kind_names[it->kind]))
            continue;
        guint target = it->kind == BT_STEP_COMMAND
                           ? bt_step_info(self->history, it->kind, it->row)->parent
                           : 0;
        bool warned = !it->row || it->cause == BT_CAUSE_CACHE || isnan(it->before + it->after);
        g_autofree char *explanation = explain_row(self, it, metric);
        /* For people, the build's row also says why. */
        const char *why =
            it->kind == BT_STEP_BUILD && bt_table_is_for_people(call->table) ? explanation : NULL;
        const char *note =
            it->failed       ? failure
            : it->unrecorded ? unrecorded
                             : bt_or(why, bt_or(it->note, warned ? bt_or(pruned, warning) : NULL));

        bt_table_set_step(call->table, it->kind);
        if (!bt_table_add(
                call->table,
                BT_VALUES(bt_text(bt_step_kind_names[it->kind]),
                          bt_text(bt_or(it->key, key_of(self, it->kind, it->row))),
                          bt_real(bt_round_for_display(it->before)),
                          bt_real(bt_round_for_display(it->after)), bt_real(bt_compared_delta(it)),
                          bt_text(bt_cause_names[it->cause]), bt_text(note),
                          bt_text(key_of(self, BT_STEP_TARGET, target)), bt_int(base->id),
                          bt_int(build->id),
                          bt_text(it->cause ? bt_basis_name(it->measured) : NULL),
                          bt_text(explanation), bt_text(key_of(self, BT_STEP_SECTION, it->outer)))))
            return;
    }
}

guint bt_write_comparison(const BtViewCall *call, const BtDifference *difference,
                          const char *metric, const BtBuild *base, const BtBuild *build)
{
    const BtJobHistory *history = difference->comparable->history;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(BtCompared));
    BtComparing self = {difference,
                        history,
                        history->columns - 2,
                        history->columns - 1,
                        bt_params_get(call->params, "within"),
                        bt_params_is_set(call->params, "nested"),
                        bt_equal(metric, "seconds"),
                        .rows = rows};

    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        self.findings[kind] = g_new0(const BtFinding *, bt_step_count(history, (BtStepKind)kind));
    bt_comparing_list(&self);
    g_array_sort(rows, by_kind_then_size);
    write_rows(call, &self, metric, base, build);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_free(self.findings[kind]);
    return rows->len;
}
