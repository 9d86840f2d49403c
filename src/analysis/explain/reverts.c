#include "analysis/explain/reverts.h"

/* The furthest that the later changes, added up in order, ever went down and up. */
typedef struct {
    double lowest, highest;
} Range;

struct BtReverts {
    const BtJobHistory *history;
    Range *steps[BT_STEP_KINDS];
    Range causes[BT_CAUSES];
    Range moves; /* of everything, as logarithms: it may be known for the machine only one way */
};

BtReverts *bt_reverts_new(const BtJobHistory *history)
{
    BtReverts *reverts = g_new0(BtReverts, 1);

    reverts->history = history;
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        reverts->steps[kind] = g_new0(Range, bt_step_count(history, (BtStepKind)kind));
    return reverts;
}

void bt_reverts_free(BtReverts *reverts)
{
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_free(reverts->steps[kind]);
    g_free(reverts);
}

static double reverted_amount(Range range, double delta)
{
    return delta > 0 ? MIN(delta, -range.lowest) : MAX(delta, -range.highest);
}

static void prepend(Range *range, double delta)
{
    *range = (Range){MIN(0, delta + range->lowest), MAX(0, delta + range->highest)};
}

double bt_reverted_amount(const BtReverts *reverts, BtStepKind kind, guint row, double delta)
{
    return reverted_amount(reverts->steps[kind][row], delta);
}

bool bt_account_is_current(const BtReverts *reverts, const BtEvent *event,
                           const BtAccounts *accounts, BtCause cause)
{
    const BtAccount *account = &accounts->of[cause];
    double back = 0;

    for (guint i = 0; i < account->entries->len; i++) {
        const BtEntry *it = bt_entry_at(account->entries, i);
        back += bt_reverted_amount(reverts, it->change->kind, it->change->row, it->summed);
    }
    if (cause == event->move.cause)
        return reverted_amount(reverts->moves, log(event->move.factor)) / log(event->move.factor) <
               0.5;
    if (cause >= BT_CAUSE_CACHE)
        back = reverted_amount(reverts->causes[cause], account->summed);
    return back / account->summed < 0.5;
}

void bt_reverts_add(BtReverts *reverts, const BtEvent *event, const BtAccounts *accounts)
{
    guint targets = bt_step_count(reverts->history, BT_STEP_TARGET);
    g_autofree double *by_commands = g_new0(double, targets);
    g_autofree double *own = g_new0(double, targets);

    for (guint i = 0; i < event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(event->changes, i);
        if (bt_is_common(it) || it->cause == BT_CAUSE_CACHE)
            continue;
        if (it->kind == BT_STEP_TARGET)
            own[it->row] += bt_change_delta(it);
        else
            prepend(&reverts->steps[it->kind][it->row], bt_change_delta(it));
        if (it->kind == BT_STEP_COMMAND)
            by_commands[bt_step_info(reverts->history, it->kind, it->row)->parent] +=
                bt_change_delta(it);
    }
    for (guint row = 1; row < targets; row++)
        prepend(&reverts->steps[BT_STEP_TARGET][row], own[row] != 0 ? own[row] : by_commands[row]);
    for (BtCause cause = BT_CAUSE_CACHE; cause < BT_CAUSES; cause++)
        prepend(&reverts->causes[cause], accounts->of[cause].summed);
}

void bt_reverts_add_move(BtReverts *reverts, const BtEvent *event)
{
    if (!isnan(event->move.factor))
        prepend(&reverts->moves, log(event->move.factor));
}
