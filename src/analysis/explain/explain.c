#include "analysis/explain/explain.h"

#include "analysis/explain/blame.h"
#include "analysis/explain/common.h"
#include "analysis/explain/measure.h"
#include "analysis/explain/parallelism.h"
#include "analysis/explain/parts.h"
#include "base/text.h"

#define NEARLY_ALL 0.8 /* of an account, for one step to stand for it */
#define MIN_SHARE 0.05 /* of a target or the build, for what its steps add to matter */

typedef struct {
    const BtExplaining *context;
    bool *measured; /* by the row of a command */
    bool any;
} Measured;

/* Evidence overrules what times alone suggested. */
static bool agrees_with_evidence(const BtStepChange *change, const void *data)
{
    const Measured *it = data;

    if (change->measured || !change->row || change->cause != BT_CAUSE_NONE)
        return true;
    if (change->kind == BT_STEP_COMMAND)
        return !it->measured[change->row] && !bt_did_same_work(it->context, change->row);
    if (change->kind == BT_STEP_TARGET)
        return !it->context->history->is_time;
    return change->kind < BT_STEP_HEADER || it->any;
}

static void apply_evidence(const BtExplaining *self)
{
    g_autofree bool *rows = g_new0(bool, bt_step_count(self->history, BT_STEP_COMMAND));
    Measured measured = {self, rows};

    for (guint i = 0; i < self->event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(self->event->changes, i);
        if (it->measured && it->kind == BT_STEP_COMMAND)
            measured.any = rows[it->row] = true;
    }
    bt_event_filter(self->event, agrees_with_evidence, &measured);
}

static bool is_no_total(const BtStepChange *change, G_GNUC_UNUSED const void *context)
{
    return change->kind > BT_STEP_SECTION;
}

/* A test that fails at once, or hangs, moves the totals, and is no speed-up or slow-down. */
static void exclude_failed_tests(const BtExplaining *self)
{
    const BtJobHistory *history = self->history;
    BtEvent *event = self->event;
    double moved = 0;

    for (guint row = 1; row < bt_step_count(history, BT_STEP_TEST); row++) {
        double delta = bt_recorded_value(history, BT_STEP_TEST, row, event->until) -
                       bt_recorded_value(history, BT_STEP_TEST, row, event->previous);
        bool passed = !isnan(bt_step_value(history, BT_STEP_TEST, row, event->until) +
                             bt_step_value(history, BT_STEP_TEST, row, event->previous));
        moved += passed || isnan(delta) ? 0 : delta;
    }
    BtStepChange total = bt_levels(self, BT_STEP_BUILD, 0);
    event->totals_unreliable =
        fabs(moved) > MIN_SHARE * total.before && moved / bt_change_delta(&total) > 0.5;
    if (event->totals_unreliable)
        bt_event_filter(event, is_no_total, NULL);
}

/* Gives what was found against a level the figures of the two builds. */
static bool take_pairs_figures(const BtStepChange *found, const void *context)
{
    const BtExplaining *self = context;
    BtStepChange *change = (BtStepChange *)found, levels = bt_levels(self, found->kind, found->row);
    double delta = bt_change_delta(change);

    if (change->measured || !change->row || isnan(levels.before + levels.after))
        return true;
    change->before = levels.before * (self->event->move.cause ? self->event->move.factor : 1);
    change->after = levels.after;
    return bt_change_delta(change) / delta > 0.3;
}

static BtFinding begin_finding(const BtExplaining *self, BtStepKind kind, guint row, BtCause cause)
{
    const BtEvent *event = self->event;
    const BtStepInfo *step = bt_step_info(self->history, kind, row);

    return (BtFinding){kind,
                       row,
                       step->key,
                       .source = bt_or(step->source, step->key),
                       .cause = cause,
                       .summed = self->history->is_time &&
                                 (kind == BT_STEP_TARGET || kind >= BT_STEP_HEADER),
                       .column = event->column,
                       .until = event->until,
                       .previous = event->previous};
}

/* Its culprit is from evidence, but its amount is not. */
static void mark_by_size(BtFinding *finding, const GArray *entries)
{
    finding->by_size = entries->len > 0 && bt_entry_at(entries, 0)->change->by_size;
    finding->uncertain |= finding->by_size;
    finding->measured &= !finding->by_size;
}

static BtFinding finding_of_change(const BtExplaining *self, const BtStepChange *change)
{
    BtFinding finding = begin_finding(self, change->kind, change->row, change->cause);

    finding.before = change->before;
    finding.after = change->after;
    finding.measured = change->measured;
    finding.uncertain = change->uncertain;
    return finding;
}

static guint target_of(const BtExplaining *self, const BtStepChange *change)
{
    return change->kind == BT_STEP_TARGET ? change->row
           : change->kind == BT_STEP_COMMAND
               ? bt_step_info(self->history, change->kind, change->row)->parent
               : 0;
}

/* From the entries of its commands. */
static BtFinding finding_of_target(const BtExplaining *self, guint row, const GArray *entries)
{
    BtFinding finding = finding_of_change(self, bt_entry_at(entries, 0)->change);
    BtFinding target = begin_finding(self, BT_STEP_TARGET, row, finding.cause);
    BtStepChange levels = bt_levels(self, BT_STEP_TARGET, row);
    double delta = 0, after = 0;

    for (guint i = 0; i < entries->len; i++) {
        delta += bt_entry_at(entries, i)->summed;
        after += fmax(bt_entry_at(entries, i)->change->after, 0);
    }
    target.measured = finding.measured;
    target.uncertain = finding.uncertain;
    target.after = finding.cause == BT_CAUSE_REMOVED ? levels.after : fmax(levels.after, after);
    target.before = fmax(target.after, 0) - delta;
    if (finding.cause == BT_CAUSE_ADDED && isnan(levels.before))
        target.before = NAN;
    return target;
}

static GArray *entries_of_target(const BtExplaining *self, const GArray *entries, guint row)
{
    GArray *inside = g_array_new(false, false, sizeof(BtEntry));

    for (guint i = 0; row && i < entries->len; i++) {
        if (target_of(self, bt_entry_at(entries, i)->change) == row)
            g_array_append_vals(inside, bt_entry_at(entries, i), 1);
    }
    return inside;
}

static double sum_of(const GArray *entries)
{
    double sum = 0;

    for (guint i = 0; i < entries->len; i++)
        sum += bt_entry_at(entries, i)->summed;
    return sum;
}

/* For a metric that does not add up, the largest change represents the others. */
static BtFinding report_largest(const BtExplaining *self, const BtAccount *account)
{
    const BtStepChange *largest = bt_entry_at(account->entries, 0)->change;
    guint others = 0;

    for (guint i = 1; i < account->entries->len; i++) {
        const BtStepChange *it = bt_entry_at(account->entries, i)->change;
        if (it->kind < largest->kind &&
            bt_change_delta(it) / bt_change_delta(largest) >= NEARLY_ALL)
            largest = it;
    }
    for (guint i = 0; i < account->entries->len; i++)
        others += bt_entry_at(account->entries, i)->change->kind == largest->kind;
    BtFinding finding = finding_of_change(self, largest);
    finding.others = others - 1;
    bt_break_down(self, &finding, account->entries, false, NULL);
    return finding;
}

/* Where the build's own time does not show it: of one step, one target, or all in summed time. */
static BtFinding report_steps(const BtExplaining *self, const BtAccount *account, BtCause cause)
{
    const BtEntry *largest = account->entries->len ? bt_entry_at(account->entries, 0) : NULL;
    guint target = largest ? target_of(self, largest->change) : 0;
    g_autoptr(GArray) inside = entries_of_target(self, account->entries, target);
    BtFinding finding = begin_finding(self, BT_STEP_BUILD, 0, cause);

    if (largest && largest->summed / account->summed >= NEARLY_ALL) {
        finding = finding_of_change(self, largest->change);
        g_array_append_vals(g_array_set_size(inside, 0), largest, 1);
    } else if (target && sum_of(inside) / account->summed >= NEARLY_ALL) {
        finding = finding_of_target(self, target, inside);
    } else {
        finding.summed = true;
        finding.before = account->base;
        finding.after = account->base + account->summed;
    }
    finding.measured = account->measured;
    bt_break_down(self, &finding, finding.kind == BT_STEP_BUILD ? account->entries : inside, false,
                  NULL);
    return finding;
}

static void add_findings(const BtExplaining *self, const BtAccounts *accounts,
                         const BtExplanations *out)
{
    double before = accounts->before;

    /* The machine comes first, since the others are in the seconds of the machine after it. */
    for (BtCause cause = BT_CAUSES - 1; cause > BT_CAUSE_NONE; cause--) {
        const BtAccount *account = &accounts->of[cause];
        BtFinding finding = begin_finding(self, BT_STEP_BUILD, 0, cause);
        if (!account->counts)
            continue;
        if (!self->history->is_time) {
            finding = report_largest(self, account);
        } else if (accounts->in_wall_time && fabs(account->wall) >= BT_LEAST_SECONDS) {
            finding.before = before;
            finding.after = before += account->wall;
            finding.measured = account->measured;
            finding.estimated = accounts->estimated && cause != BT_CAUSE_CACHE;
            bt_break_down(self, &finding, account->entries, true, account->section);
        } else {
            finding = report_steps(self, account, cause);
        }
        if (account->has_culprit || cause == BT_CAUSE_CACHE)
            finding.culprits[finding.culprit_count++] =
                cause == BT_CAUSE_CACHE
                    ? (BtCulprit){BT_SIGN_MISSES, .count = account->entries->len}
                    : account->culprit;
        finding.uncertain = account->uncertain;
        mark_by_size(&finding, account->entries);
        finding.current = bt_account_is_current(out->reverts, self->event, accounts, cause);
        bt_findings_add(out->findings, out->findings->findings, finding);
    }
}

static void add_step(const BtExplaining *self, BtFinding finding, const GArray *entries,
                     const BtExplanations *out)
{
    double delta = bt_delta(finding.before, finding.after);

    bt_break_down(self, &finding, entries, false, NULL);
    mark_by_size(&finding, entries);
    finding.current =
        bt_reverted_amount(out->reverts, finding.kind, finding.row, delta) / delta < 0.5;
    bt_findings_add(out->findings, out->findings->steps, finding);
}

static void add_target(const BtExplaining *self, guint row, const BtStepChange *own,
                       const GArray *inside, const BtExplanations *out)
{
    if (!own && !(inside && self->history->is_time))
        return;
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(BtEntry));
    BtFinding finding = own ? finding_of_change(self, own) : finding_of_target(self, row, inside);

    if (own || !(fabs(bt_delta(finding.before, finding.after)) < MIN_SHARE * finding.before))
        add_step(self, finding, inside ? inside : none, out);
}

/* A finding for each step that changed for a cause that is reported. */
static void add_steps(const BtExplaining *self, const BtAccounts *accounts,
                      const BtExplanations *out)
{
    guint targets = bt_step_count(self->history, BT_STEP_TARGET), added = 0;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(BtEntry));
    g_autoptr(GArray) alone = g_array_new(false, false, sizeof(BtEntry));
    g_autofree const BtStepChange **own = g_new0(const BtStepChange *, targets);
    g_autofree GArray **inside = g_new0(GArray *, targets);

    for (guint i = 0; i < self->event->changes->len; i++) {
        BtStepChange *it = bt_change_at(self->event->changes, i);
        if (it->row &&
            (accounts->of[it->cause].counts || (!it->measured && it->cause < BT_CAUSE_ADDED)))
            g_array_append_vals(all, &(BtEntry){it, bt_change_delta(it)}, 1);
    }
    bt_sort_entries(all);
    for (guint i = 0; i < all->len; i++) {
        const BtEntry *it = bt_entry_at(all, i);
        guint target = target_of(self, it->change);
        if (it->change->kind == BT_STEP_TARGET) {
            own[target] = it->change;
            continue;
        }
        if (!inside[target])
            inside[target] = g_array_new(false, false, sizeof(BtEntry));
        g_array_append_vals(inside[target], it, 1);
        if (added++ < out->most_steps)
            add_step(self, finding_of_change(self, it->change),
                     g_array_append_vals(g_array_set_size(alone, 0), it, 1), out);
    }
    for (guint row = 0; row < targets; row++) {
        if (row)
            add_target(self, row, own[row], inside[row], out);
        g_clear_pointer(&inside[row], g_array_unref);
    }
}

/* A gradual change is one finding, of its main cause. */
static void keep_main_cause(BtAccounts *accounts)
{
    BtAccount *main = NULL;
    double wall = 0;

    for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSES; cause++) {
        BtAccount *it = &accounts->of[cause];
        wall += it->counts ? it->wall : 0;
        main = it->counts && (!main || fabs(it->wall) > fabs(main->wall)) ? it : main;
    }
    for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSES; cause++)
        accounts->of[cause].counts = &accounts->of[cause] == main;
    if (main)
        main->wall = wall;
}

void bt_explain(const BtExplaining *self, const BtExplanations *out)
{
    BtEvent *event = self->event;

    if (event->has_evidence)
        apply_evidence(self);
    bool moved = event->move.cause && !event->move.transient;
    if (event->changes->len == 0 && !moved && !bt_parallelism_may_differ(self)) {
        bt_reverts_add_move(out->reverts, event);
        return;
    }
    if (self->history->is_wall_time)
        exclude_failed_tests(self);
    if (self->history->is_time)
        bt_explain_common_move(self);
    if (event->pairwise)
        bt_event_filter(event, take_pairs_figures, self);
    bt_blame_commands(self);

    g_auto(BtAccounts) accounts = bt_add_up(self);
    if (event->until > event->column)
        keep_main_cause(&accounts);
    if (event->move.cause && event->move.transient) {
        BtAccount *move = &accounts.of[event->move.cause];
        accounts.before += accounts.in_wall_time && move->counts ? move->wall : 0;
        move->counts = false;
    }
    add_findings(self, &accounts, out);
    add_steps(self, &accounts, out);
    bt_reverts_add(out->reverts, event, &accounts);
    bt_reverts_add_move(out->reverts, event);
}
