#include "views/compare/list.h"

#include "base/each.h"
#include "base/number.h"
#include "base/text.h"

#define LEAST_PART 0.2 /* of the build's difference, for a finding to be its cause */
#define LEAST_SPARED_SECONDS 0.5

/* Of the values as they are shown, so that two which read the same differ by nothing. */
double bt_compared_delta(const BtCompared *row)
{
    return row->failed || row->unrecorded
               ? NAN
               : bt_round_for_display(
                     bt_delta(bt_round_for_display(row->before), bt_round_for_display(row->after)));
}

static BtCompared row_of(const BtComparing *self, BtStepKind kind, guint index)
{
    const BtJobHistory *history = self->history;
    const BtComparable *comparable = self->difference->comparable;
    BtCompared row = {kind, index, bt_recorded_value(history, kind, index, self->base),
                      bt_recorded_value(history, kind, index, self->last),
                      .finding = self->findings[kind][index]};
    int skipped = 0;

    for (guint column = self->base; column <= self->last; column++) {
        bool counts = !isnan(bt_step_value(history, kind, index, column));
        bool ran = !isnan(bt_recorded_value(history, kind, index, column));
        row.failed |= !counts && (ran || history->column[column].failed);
        /* The build may have stopped in the middle of a target. */
        row.failed |= kind == BT_STEP_TARGET && history->column[column].failed;
        row.unrecorded |=
            (kind == BT_STEP_BUILD || !self->is_seconds) && !history->column[column].values[kind];
        skipped += counts ? isnan(bt_real_value(comparable, kind, index, column))
                          : comparable->partial[column] && kind != BT_STEP_TEST;
    }
    if (kind == BT_STEP_SECTION)
        row.outer = bt_step_info(history, kind, index)->parent;
    if (row.failed || row.unrecorded)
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
static void add_row(const BtComparing *self, BtCompared row)
{
    const BtCommandRun *runs = self->history->column[self->base].runs;

    if (row.kind == BT_STEP_COMMAND && row.finding && row.cause != BT_CAUSE_CACHE && runs &&
        runs[row.row].cache == BT_CACHE_HIT && row.finding->before > row.before) {
        BtCompared miss = {row.kind,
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

static bool is_listed(const BtComparing *self, BtStepKind kind, guint row)
{
    const BtStepInfo *step = bt_step_info(self->history, kind, row);
    BtStepKind outer = kind == BT_STEP_COMMAND ? BT_STEP_TARGET : kind;

    if (step->role == BT_ROLE_ENCLOSING ||
        (kind >= BT_STEP_COMMAND &&
         (self->history->column[self->base].pruned || self->history->column[self->last].pruned)))
        return false;
    if (!self->within)
        return kind != BT_STEP_SECTION || !step->parent || self->nested;
    return step->parent &&
           bt_equal(bt_step_info(self->history, outer, step->parent)->key, self->within);
}

static void add_to(BtCompared *sum, const BtCompared *row)
{
    sum->before = fmax(sum->before, 0) + fmax(row->before, 0);
    sum->after = fmax(sum->after, 0) + fmax(row->after, 0);
    sum->failed |= row->failed;
    sum->unrecorded |= row->unrecorded;
}

/* Adds what `sum`, which is NAN if it is of no rows, lacks of `whole`. */
static void add_rest(const BtComparing *self, BtCompared sum, BtCompared whole)
{
    BtCompared rest = {sum.kind,
                       0,
                       whole.before - sum.before,
                       whole.after - sum.after,
                       whole.failed || sum.failed,
                       .unrecorded = whole.unrecorded || sum.unrecorded,
                       .outer = sum.outer};

    rest.before = fabs(rest.before) < 1e-4 ? 0 : rest.before;
    rest.after = fabs(rest.after) < 1e-4 ? 0 : rest.after;
    if (rest.kind == BT_STEP_TARGET)
        rest.key = "(no target)";
    else
        rest.key =
            rest.before < 0 || rest.after < 0 ? "(overlap of sections)" : "(outside sections)";
    if (fabs(rest.before) > 0 || fabs(rest.after) > 0)
        g_array_append_val(self->rows, rest);
}

static bool has_rows(const BtComparing *self, BtStepKind kind)
{
    BT_EACH (const BtCompared, row, self->rows) {
        if (row->kind == kind)
            return true;
    }
    return false;
}

/* A build that records no stages is one section, as in its job's chart. */
static void add_only_section(const BtComparing *self, BtCompared whole)
{
    bool builds = has_rows(self, BT_STEP_COMMAND), tests = has_rows(self, BT_STEP_TEST);

    whole.kind = BT_STEP_SECTION;
    whole.key = !tests ? "Build" : builds ? "Build and test" : "Test";
    if ((builds || tests) && !(isnan(whole.before) && isnan(whole.after)))
        g_array_append_val(self->rows, whole);
}

/* Makes the sections in each section, and in the build, add up to it. */
static void complete_sections(const BtComparing *self)
{
    guint count = bt_step_count(self->history, BT_STEP_SECTION);
    g_autofree BtCompared *sums = g_new(BtCompared, count);

    if (!self->within && !has_rows(self, BT_STEP_SECTION)) {
        add_only_section(self, row_of(self, BT_STEP_BUILD, 0));
        return;
    }
    for (guint i = 0; i < count; i++)
        sums[i] = (BtCompared){BT_STEP_SECTION, 0, NAN, NAN, .outer = i};
    BT_EACH (const BtCompared, row, self->rows) {
        if (row->kind == BT_STEP_SECTION)
            add_to(&sums[row->outer], row);
    }
    for (guint i = 0; i < count; i++)
        add_rest(self, sums[i], row_of(self, i ? BT_STEP_SECTION : BT_STEP_BUILD, i));
}

/* Makes the targets add up to the commands, if some of those are in no target. */
static void complete_targets(const BtComparing *self)
{
    BtCompared targets = {BT_STEP_TARGET, 0, NAN, NAN}, commands = targets;
    bool has_no_target = false;

    for (guint i = 0; i < self->rows->len; i++) {
        const BtCompared *row = &g_array_index(self->rows, BtCompared, i);

        if (row->kind == BT_STEP_TARGET)
            add_to(&targets, row);
        if (row->kind != BT_STEP_COMMAND)
            continue;
        has_no_target |= !bt_step_info(self->history, row->kind, row->row)->parent;
        /* The two rows of a miss are one command. */
        if (i > 0 && row[-1].kind == row->kind && row[-1].row == row->row)
            commands.after += row->after - row->before;
        else
            add_to(&commands, row);
    }
    if (has_no_target)
        add_rest(self, targets, commands);
}

void bt_comparing_list(BtComparing *self)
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
            BtCompared row = row_of(self, (BtStepKind)kind, i);
            if (is_listed(self, row.kind, i) && !(isnan(row.before) && isnan(row.after)))
                add_row(self, row);
        }
    }
    if (self->history->is_time && self->rows->len > 0) {
        complete_sections(self);
        complete_targets(self);
    }
}
