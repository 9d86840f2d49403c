#include "views/compare/rows.h"

#include "base/text.h"
#include "report/finding.h"
#include "views/cells.h"
#include "views/changes/cells.h"
#include "views/table.h"

#include <inttypes.h>

#define LEAST_PART 0.2 /* of the build's difference, for a finding to be its cause */
#define FEW_SHARED 0.5
#define LEAST_SPARED_SECONDS 0.5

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
    {NULL},
};

typedef struct {
    BtStepKind kind;
    guint row; /* 0, but for the build, is what the other rows leave over */
    double before, after;
    bool failed; /* in one of the builds, so that it has no difference */
    BtCause cause;
    bool measured;
    const BtFinding *finding; /* may be NULL */
    const char *note;
} Row;

typedef struct {
    const BtDifference *difference;
    const BtJobHistory *history;
    guint base, last; /* the two columns */
    const char *within;
    const BtFinding **findings[BT_STEP_KINDS]; /* by row: that of its main cause */
    GArray *rows;
} Comparing;

static double delta_of(const Row *row)
{
    return row->failed ? NAN : bt_delta(row->before, row->after);
}

static Row row_of(const Comparing *self, BtStepKind kind, guint index)
{
    const BtJobHistory *history = self->history;
    const BtComparable *comparable = self->difference->comparable;
    Row row = {kind, index, bt_recorded_value(history, kind, index, self->base),
               bt_recorded_value(history, kind, index, self->last),
               .finding = self->findings[kind][index]};
    int skipped = 0;

    for (guint column = self->base; column <= self->last; column++) {
        bool counts = !isnan(bt_step_value(history, kind, index, column));
        bool ran = !isnan(bt_recorded_value(history, kind, index, column));
        row.failed |= !counts && (ran || history->column[column].failed);
        skipped += counts ? isnan(bt_real_value(comparable, kind, index, column))
                          : comparable->partial[column] && kind != BT_STEP_TEST;
    }
    if (row.failed)
        row.finding = NULL;
    else if (row.finding)
        row.cause = row.finding->cause;
    else if (skipped)
        row.cause = skipped == 2 && fabs(row.after - row.before) < LEAST_SPARED_SECONDS
                        ? BT_CAUSE_NONE
                        : BT_CAUSE_CACHE;
    else if (isnan(row.before + row.after))
        row.cause = isnan(row.before) ? BT_CAUSE_ADDED : BT_CAUSE_REMOVED;
    else if (log(row.after / row.before) / self->difference->common_shift > 0.3)
        row.cause = self->difference->common;
    row.measured =
        row.finding ? row.finding->measured : history->column[self->last].evidence != NULL;
    row.note = row.finding ? row.finding->flags : NULL;
    return row;
}

/* A miss costs what the file took before. Only what it takes beyond that has another cause. */
static void add_row(const Comparing *self, Row row)
{
    const BtCommandRun *runs = self->history->column[self->base].runs;

    if (row.kind == BT_STEP_COMMAND && row.finding && row.cause != BT_CAUSE_CACHE && runs &&
        runs[row.row].cache == BT_CACHE_HIT && row.finding->before > row.before) {
        Row miss = {row.kind,
                    row.row,
                    row.before,
                    row.finding->before,
                    .cause = BT_CAUSE_CACHE,
                    .measured = row.measured,
                    .note = "a cache miss"};
        g_array_append_val(self->rows, miss);
        row.before = miss.after;
        row.note = bt_or(row.note, "against its last real compile");
    }
    g_array_append_val(self->rows, row);
}

static bool is_listed(const Comparing *self, BtStepKind kind, guint row)
{
    const BtStepInfo *step = bt_step_info(self->history, kind, row);
    BtStepKind outer = kind == BT_STEP_COMMAND ? BT_STEP_TARGET : kind;

    if (step->role == BT_ROLE_ENCLOSING ||
        (kind >= BT_STEP_COMMAND &&
         (self->history->column[self->base].pruned || self->history->column[self->last].pruned)))
        return false;
    if (!self->within)
        return kind != BT_STEP_SECTION || !step->parent;
    return step->parent &&
           bt_equal(bt_step_info(self->history, outer, step->parent)->key, self->within);
}

static Row sum_of(const Comparing *self, BtStepKind kind)
{
    Row sum = {kind, 0, NAN, NAN};

    for (guint i = 0; i < self->rows->len; i++) {
        const Row *row = &g_array_index(self->rows, Row, i);
        if (row->kind != kind)
            continue;
        /* The two rows of a miss are one command. */
        bool is_rest = i > 0 && row[-1].kind == kind && row[-1].row == row->row;
        sum.before = fmax(sum.before, 0) + (is_rest ? 0 : fmax(row->before, 0));
        sum.after = fmax(sum.after, 0) + fmax(row->after, 0) - (is_rest ? row->before : 0);
        sum.failed |= row->failed;
    }
    return sum;
}

/* Makes the rows of this kind add up to `whole`. */
static void add_rest(const Comparing *self, BtStepKind kind, Row whole)
{
    Row sum = sum_of(self, kind);
    Row rest = {kind, 0, whole.before - sum.before, whole.after - sum.after,
                whole.failed || sum.failed};

    rest.before = fabs(rest.before) < 1e-4 ? 0 : rest.before;
    rest.after = fabs(rest.after) < 1e-4 ? 0 : rest.after;
    if (fabs(rest.before) > 0 || fabs(rest.after) > 0)
        g_array_append_val(self->rows, rest);
}

static Row whole_of_sections(const Comparing *self)
{
    BtStepKind kind = self->within ? BT_STEP_SECTION : BT_STEP_BUILD;

    for (guint row = 0; row < bt_step_count(self->history, kind); row++) {
        if (bt_equal(bt_step_info(self->history, kind, row)->key, bt_or(self->within, "")))
            return row_of(self, kind, row);
    }
    return (Row){kind, 0, NAN, NAN};
}

static void list_rows(Comparing *self)
{
    const BtFindings *found = self->difference->findings;

    for (guint i = found->steps->len; i-- > 0;) {
        const BtFinding *it = &g_array_index(found->steps, BtFinding, i);
        self->findings[it->kind][it->row] = it;
    }
    double delta = bt_step_value(self->history, BT_STEP_BUILD, 0, self->last) -
                   bt_step_value(self->history, BT_STEP_BUILD, 0, self->base);
    for (guint i = found->findings->len; i-- > 0;) {
        const BtFinding *it = &g_array_index(found->findings, BtFinding, i);
        if (bt_delta(it->before, it->after) / delta > LEAST_PART)
            self->findings[BT_STEP_BUILD][0] = it;
    }
    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        for (guint i = kind != BT_STEP_BUILD; i < bt_step_count(self->history, (BtStepKind)kind);
             i++) {
            Row row = row_of(self, (BtStepKind)kind, i);
            if (is_listed(self, row.kind, i) && !(isnan(row.before) && isnan(row.after)))
                add_row(self, row);
        }
    }
    if (self->history->is_time && self->rows->len > 0) {
        add_rest(self, BT_STEP_SECTION, whole_of_sections(self));
        add_rest(self, BT_STEP_TARGET, sum_of(self, BT_STEP_COMMAND));
    }
}

/* Returns a note if most of the commands ran in only one of the two builds. */
static char *note_few_shared(const Comparing *self)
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
    const Row *left = a, *right = b;
    double ours = fmax(fabs(delta_of(left)), 0), theirs = fmax(fabs(delta_of(right)), 0);

    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : BT_COMPARE(theirs, ours);
}

/* The build's row has every finding. */
static char *explain_row(const Comparing *self, const Row *row, const char *metric)
{
    const GArray *all = self->difference->findings->findings;
    GString *text = g_string_new(NULL);
    guint count = row->kind == BT_STEP_BUILD ? all->len : row->finding != NULL;

    for (guint i = 0; i < count; i++) {
        g_autofree char *words = bt_word_finding(
            row->kind == BT_STEP_BUILD ? &g_array_index(all, BtFinding, i) : row->finding, metric,
            (BtSince){NULL});
        g_string_append(g_string_append(text, i ? " " : ""), words);
    }
    return g_string_free(text, count == 0);
}

static const char *key_of(const Comparing *self, const Row *it)
{
    BtStepKind kind = it->kind;
    guint row = it->row;

    if (row == 0 && kind == BT_STEP_SECTION && (it->before < 0 || it->after < 0))
        return "(overlap of sections)";
    if (row == 0 && kind != BT_STEP_BUILD)
        return kind == BT_STEP_SECTION ? "(outside sections)" : "(no target)";
    return bt_step_info(self->history, kind, row)->key;
}

static void write_rows(const BtViewCall *call, const Comparing *self, const char *metric,
                       const BtBuild *base, const BtBuild *build)
{
    g_autofree char *pruned = bt_note_pruned(base, build);
    g_autofree char *warning = pruned ? NULL : note_few_shared(self);
    g_autofree char *failure =
        base->failed || build->failed
            ? g_strdup_printf("build %" PRId64 " failed, so this does not compare",
                              build->failed ? build->id : base->id)
            : g_strdup("it did not pass in both builds, so it does not compare");
    BtWanted steps = bt_params_get_all(call->params, "step");

    for (guint i = 0; i < self->rows->len; i++) {
        const Row *it = &g_array_index(self->rows, Row, i);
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
            it->failed ? failure
                       : bt_or(why, bt_or(it->note, warned ? bt_or(pruned, warning) : NULL));

        if (!bt_table_add(
                call->table,
                BT_VALUES(bt_text(bt_step_kind_names[it->kind]), bt_text(key_of(self, it)),
                          bt_real(bt_tidy(it->before)), bt_real(bt_tidy(it->after)),
                          bt_real(bt_tidy(delta_of(it))), bt_text(bt_cause_names[it->cause]),
                          bt_text(note),
                          bt_text(target ? key_of(self, &(Row){BT_STEP_TARGET, target}) : NULL),
                          bt_int(base->id), bt_int(build->id),
                          bt_text(it->cause ? bt_basis_name(it->measured) : NULL),
                          bt_text(explanation))))
            return;
    }
}

guint bt_write_comparison(const BtViewCall *call, const BtDifference *difference,
                          const char *metric, const BtBuild *base, const BtBuild *build)
{
    const BtJobHistory *history = difference->comparable->history;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    Comparing self = {difference,
                      history,
                      history->columns - 2,
                      history->columns - 1,
                      bt_params_get(call->params, "within"),
                      .rows = rows};

    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        self.findings[kind] = g_new0(const BtFinding *, bt_step_count(history, (BtStepKind)kind));
    list_rows(&self);
    g_array_sort(rows, by_kind_then_size);
    write_rows(call, &self, metric, base, build);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_free(self.findings[kind]);
    return rows->len;
}
