#include "analysis/explain/accounts.h"

#include "analysis/explain/diff.h"
#include "analysis/explain/parallelism.h"

/* What is measured or new is there however small, so it is reported only from this size on. */
#define MIN_SECONDS 0.15
#define MIN_SHARE 0.03    /* of all steps of its kind; or else, for one culprit: */
#define MIN_OWN_SHARE 0.2 /* of the commands that it affects */
#define MIN_OWN_SECONDS 0.5
#define MIN_WALL_SHARE 0.02 /* of the build, for a finding to be reported for the build */
#define MUCH_OF_BUILD 0.2   /* which its time must show, even if noise hid that from the detector */
#define MIN_BORNE_OUT 0.15  /* of what a move of everything should add to the build */
#define BUSIEST 0.25
#define CANCELLED 0.25

static bool is_work(BtStepKind kind)
{
    return kind != BT_STEP_SECTION && kind != BT_STEP_TEST;
}

static double sum_at(const BtExplaining *self, BtStepKind kind, guint column)
{
    double sum = 0;

    for (guint row = 1; row < bt_step_count(self->history, kind); row++) {
        const BtStepInfo *step = bt_step_info(self->history, kind, row);
        if (step->role != BT_ROLE_ENCLOSING && (kind != BT_STEP_SECTION || !step->parent))
            sum += fmax(bt_step_value(self->history, kind, row, column), 0);
    }
    return sum;
}

static double work_at(const BtExplaining *self, guint column)
{
    return MAX(sum_at(self, BT_STEP_COMMAND, column), sum_at(self, BT_STEP_TARGET, column));
}

/* Without their starts, steps are taken to fill the build's time evenly. */
static void put_in_wall_time(const BtExplaining *self, GArray *entries, const BtClockUse *before,
                             const BtClockUse *after)
{
    guint column = self->event->until;
    double share = fmin(1, bt_step_value(self->history, BT_STEP_BUILD, 0, column) /
                               (work_at(self, column) + sum_at(self, BT_STEP_TEST, column)));

    for (guint i = 0; i < entries->len; i++) {
        BtEntry *it = bt_entry_at(entries, i);
        const BtClockUse *use = it->summed > 0 ? after : before;
        if (it->change->kind == BT_STEP_COMMAND && use->shares && use->shares[it->change->row] > 0)
            it->wall *= use->shares[it->change->row];
        else if (it->change->kind != BT_STEP_SECTION)
            it->wall *= is_work(it->change->kind) && use->shares ? use->busy / use->summed : share;
    }
}

/* Takes out the section whose change is that of the commands or tests in it, and returns that. */
static const BtStepChange *take_enclosing_section(GArray *entries, double summed, double wall)
{
    BtEntry *holder = NULL;

    for (guint i = 0; i < entries->len; i++) {
        BtEntry *it = bt_entry_at(entries, i);
        if (it->change->kind == BT_STEP_SECTION && it->summed / wall > 0.3 &&
            (!holder || fabs(it->summed - wall) < fabs(holder->summed - wall)))
            holder = it;
    }
    if (!holder)
        return NULL;
    const BtStepChange *section = holder->change;
    if (fabs(holder->summed) > MAX(2 * fabs(wall), 1.25 * fabs(summed)))
        holder->summed = holder->wall = holder->summed - wall;
    else
        g_array_remove_index(entries, (guint)(holder - bt_entry_at(entries, 0)));
    return section;
}

static void take_enclosing_sections(BtAccounts *accounts, GArray *entries)
{
    for (int work = 1; work >= 0; work--) {
        double summed[BT_CAUSES] = {0}, wall[BT_CAUSES] = {0}, all_summed = 0, all_wall = 0;
        BtCause main = BT_CAUSE_CODE;
        for (BtCause cause = BT_CAUSE_CACHE; work && cause <= BT_CAUSE_PARALLELISM; cause++)
            summed[cause] = wall[cause] = accounts->of[cause].wall;
        for (guint i = 0; i < entries->len; i++) {
            const BtEntry *it = bt_entry_at(entries, i);
            if (it->change->kind != BT_STEP_SECTION && is_work(it->change->kind) == work) {
                summed[it->change->cause] += it->summed;
                wall[it->change->cause] += it->wall;
            }
        }
        for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSES; cause++) {
            main = fabs(wall[cause]) > fabs(wall[main]) ? cause : main;
            all_summed += summed[cause];
            all_wall += wall[cause];
        }
        BtStepChange *holder =
            all_wall != 0 ? (BtStepChange *)take_enclosing_section(entries, all_summed, all_wall)
                          : NULL;
        if (holder && !accounts->of[main].section)
            accounts->of[main].section = holder;
        if (holder && fabs(bt_change_delta(holder)) <= 2 * fabs(all_wall))
            holder->cause = main;
    }
}

/* Whether one culprit slowed, or sped up, the commands that it affects by a good part. */
static bool has_significant_culprit(const BtAccount *account)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter iter;
    void *sum;

    for (guint i = 0; i < account->entries->len; i++) {
        const BtStepChange *it = bt_entry_at(account->entries, i)->change;
        const void *key = it->culprit ? (const void *)it->culprit : it;
        double *pair = g_hash_table_lookup(sums, key);
        if (!pair)
            g_hash_table_insert(sums, (void *)key, pair = g_new0(double, 2));
        pair[0] += it->before;
        pair[1] += it->after;
    }
    g_hash_table_iter_init(&iter, sums);
    while (g_hash_table_iter_next(&iter, NULL, &sum)) {
        const double *pair = sum;
        if (fabs(pair[1] - pair[0]) >= MAX(MIN_OWN_SECONDS, MIN_OWN_SHARE * MIN(pair[0], pair[1])))
            return true;
    }
    return false;
}

static bool is_worth_reporting(const BtExplaining *self, const BtAccount *account, BtCause cause)
{
    bool detected = false;

    for (guint i = 0; i < account->entries->len; i++)
        detected |= !bt_entry_at(account->entries, i)->change->measured;
    if (!self->history->is_time)
        return true;
    if (detected && cause < BT_CAUSE_ADDED &&
        (!self->event->has_evidence || fabs(account->summed) >= MIN_OWN_SECONDS))
        return true;
    /* In CPU time, so that a busy machine makes nothing large enough. */
    const BtStepChange *largest = bt_entry_at(account->entries, 0)->change;
    const BtCommandRun *runs =
        largest->kind == BT_STEP_COMMAND ? self->history->column[self->event->until].runs : NULL;
    double busy = runs ? fminf(1, runs[largest->row].cpu_seconds / runs[largest->row].seconds) : 1;
    double least = !account->measured && cause < BT_CAUSE_ADDED ? MIN_OWN_SECONDS
                                                                : MIN_SECONDS / MAX(busy, BUSIEST);
    bool large = fabs(account->summed) >= MAX(least, MIN_SHARE * account->base);
    return large || (cause < BT_CAUSE_ADDED && has_significant_culprit(account));
}

static void close_account(const BtExplaining *self, BtAccount *account, BtCause cause)
{
    double net = 0, gross = 0, measured = 0;

    for (guint i = 0; i < account->entries->len; i++) {
        net += bt_entry_at(account->entries, i)->summed;
        gross += fabs(bt_entry_at(account->entries, i)->summed);
    }
    /* A gain elsewhere does not hide that something got slower. */
    for (guint i = account->entries->len; fabs(net) < CANCELLED * gross && i-- > 0;) {
        if (bt_entry_at(account->entries, i)->summed < 0)
            g_array_remove_index(account->entries, i);
    }
    account->summed = account->wall = gross = 0;
    for (guint i = 0; i < account->entries->len; i++) {
        const BtEntry *it = bt_entry_at(account->entries, i);
        account->summed += it->summed;
        account->wall += it->wall;
        gross += fabs(it->summed);
        measured += it->change->measured ? fabs(it->summed) : 0;
    }
    const BtStepChange *largest = bt_entry_at(account->entries, 0)->change;
    guint column = self->event->previous;
    account->base = !is_work(largest->kind)             ? sum_at(self, largest->kind, column)
                    : self->comparable->partial[column] ? self->comparable->usual_work
                                                        : work_at(self, column);
    account->measured = measured * 2 > gross;
    account->uncertain = largest->uncertain && !account->measured;
    account->counts = is_worth_reporting(self, account, cause);
}

static void open_whole(BtAccount *account, double summed, double wall, double base,
                       BtCulprit culprit)
{
    account->summed = summed;
    account->wall = wall;
    account->base = base;
    account->culprit = culprit;
    account->has_culprit = true;
    account->counts = fabs(summed) >= BT_LEAST_SECONDS;
}

static void add_cache(const BtExplaining *self, BtAccount *account, const BtClockUse *use)
{
    const BtEvent *event = self->event;

    for (guint i = 0; i < event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(event->changes, i);
        if (it->row || it->cause != BT_CAUSE_CACHE)
            continue;
        double summed = work_at(self, event->until) - work_at(self, event->previous);
        summed = summed / bt_change_delta(it) > 0
                     ? copysign(fmin(fabs(summed), fabs(bt_change_delta(it))), summed)
                     : 0;
        open_whole(account, summed, summed * (use->shares ? use->busy / use->summed : 1),
                   work_at(self, event->previous), (BtCulprit){BT_SIGN_MISSES});
    }
}

static void add_move(const BtExplaining *self, BtAccounts *accounts, double build_seconds)
{
    const BtEvent *event = self->event;
    BtAccount *account = &accounts->of[event->move.cause];
    double base = work_at(self, event->previous) + sum_at(self, BT_STEP_TEST, event->previous);

    base = base > 0 ? base : sum_at(self, BT_STEP_SECTION, event->previous);
    open_whole(account, base * (event->move.factor - 1), build_seconds * (event->move.factor - 1),
               base, event->move.culprit);
    account->measured = event->move.measured;
    account->counts &=
        !account->measured || fabs(fmin(account->summed, account->wall)) >= MIN_OWN_SECONDS;
}

/* The build's own change: as it was detected, or else between the sides. */
static BtStepChange total_of(const BtExplaining *self, bool *detected)
{
    const BtEvent *event = self->event;
    BtStepChange total = bt_levels(self, BT_STEP_BUILD, 0);

    *detected = false;
    for (guint i = 0; i < event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(event->changes, i);
        if (it->kind != BT_STEP_BUILD)
            continue;
        /* A gradual change may come in pieces. */
        if (!event->pairwise && *detected)
            total.after += bt_change_delta(it);
        else if (!event->pairwise)
            total = *it;
        total.uncertain = it->uncertain;
        *detected = true;
    }
    if (*detected && event->hidden_sudden_delta != 0) {
        double found = bt_change_delta(&total);
        total.after -= event->hidden_sudden_delta;
        *detected = bt_change_delta(&total) / found > CANCELLED;
    }
    return total;
}

static void scale_walls(BtAccounts *accounts, double rest, double size)
{
    for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSE_MACHINE; cause++)
        accounts->of[cause].wall +=
            accounts->of[cause].counts ? rest * fabs(accounts->of[cause].wall) / size : 0;
}

/* Makes the causes add up to what the build really gained, where that confirms them. */
static void settle(const BtExplaining *self, BtAccounts *accounts, BtStepChange total,
                   bool detected)
{
    const BtEvent *event = self->event;
    BtAccount *move = event->move.cause ? &accounts->of[event->move.cause] : NULL;
    double rest = bt_change_delta(&total), size = 0, most = 0;
    bool trusted = detected || bt_event_find_whole(event, BT_STEP_COMMAND) ||
                   bt_event_find_whole(event, BT_STEP_SECTION);

    for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSE_MACHINE; cause++) {
        const BtAccount *it = &accounts->of[cause];
        rest -= it->counts ? it->wall : 0;
        size += it->counts ? fabs(it->wall) : 0;
        most += it->counts ? MAX(2 * fabs(it->wall), 1.25 * fabs(it->summed)) : 0;
        trusted |= it->counts && (it->measured || cause >= BT_CAUSE_ADDED ||
                                  fabs(it->wall) >= MUCH_OF_BUILD * total.before);
    }
    accounts->before = total.before;
    if (move && move->counts && rest / move->wall > MIN_BORNE_OUT) {
        accounts->in_wall_time = true;
        move->wall = rest;
        return;
    }
    if (move && size == 0)
        return;
    if (move)
        move->counts = false;
    double machine = isnan(event->move.factor) ? 0 : total.before * (event->move.factor - 1);
    if (fabs(machine) > size / 4 && size > 0) {
        accounts->before += machine;
        rest -= machine;
    }
    /* In the direction of the causes: below 0 the build gained less than they account for. */
    double along =
        rest * copysign(1, bt_change_delta(&total) - (accounts->before - total.before) - rest);
    bool too_little = along<(detected ? -0.95 : -0.6) * size, too_much = along> most - size;
    accounts->in_wall_time =
        detected ? !too_little : trusted && !too_little && size >= MIN_WALL_SHARE * total.before;
    if (size > 0 && !too_little && !too_much)
        scale_walls(accounts, rest, size);
    else if (detected && fabs(rest) > fabs(bt_change_delta(&total)) / 2 &&
             (size == 0 || too_much) && !event->move.measured) {
        BtDiff diff = bt_read_diff(self);
        BtAccount *left = &accounts->of[diff.only_docs ? BT_CAUSE_MACHINE : BT_CAUSE_UNKNOWN];
        open_whole(left, rest, rest, total.before,
                   (BtCulprit){diff.only_docs ? BT_SIGN_ONLY_DOCS : BT_SIGN_NONE,
                               diff.header ? diff.header->path : NULL});
        left->uncertain = total.uncertain;
        accounts->in_wall_time = true;
    }
}

/* Where a cache saved different amounts of work, the build's time says what the changes cost in the
 * later build, and not how the two differ. */
static void estimate(const BtExplaining *self, BtAccounts *accounts)
{
    double seconds = bt_step_value(self->history, BT_STEP_BUILD, 0, self->event->until), wall = 0;
    bool trusted = false;

    for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSES; cause++) {
        BtAccount *it = &accounts->of[cause];
        it->counts &= cause < BT_CAUSE_MACHINE || !self->comparable->partial[self->event->until];
        it->wall = isnan(it->wall) ? 0 : it->wall;
        wall += it->counts ? it->wall : 0;
        trusted |= it->counts && (it->measured || cause == BT_CAUSE_CACHE);
    }
    accounts->in_wall_time = trusted && wall < seconds && fabs(wall) >= MIN_WALL_SHARE * seconds;
    accounts->estimated = true;
    accounts->before = seconds - wall;
}

static void add_whole_causes(const BtExplaining *self, BtAccounts *accounts, GArray *entries)
{
    const BtEvent *event = self->event;
    g_auto(BtClockUse) before = {NAN, NAN};
    g_auto(BtClockUse) after = {NAN, NAN};
    BtCulprit culprit;

    if (self->history->is_wall_time) {
        before = bt_clock_use(self->history, event->previous);
        after = bt_clock_use(self->history, event->until);
        put_in_wall_time(self, entries, &before, &after);
    }
    double added = bt_explain_parallelism(self, &before, &after, &culprit);
    if (added != 0 && event->column == event->until) {
        open_whole(&accounts->of[BT_CAUSE_PARALLELISM], added, added, before.busy, culprit);
        accounts->of[BT_CAUSE_PARALLELISM].measured = true;
        accounts->of[BT_CAUSE_PARALLELISM].counts &= fabs(added) >= MIN_SECONDS;
    }
    add_cache(self, &accounts->of[BT_CAUSE_CACHE], &after);
    take_enclosing_sections(accounts, entries);
}

/* A section that moved by itself, in too few builds to know its noise, is not caused by what the
 * evidence shows. Returns the seconds of those. */
static double set_sections_apart(const GArray *entries)
{
    bool has_measured = false;
    double seconds = 0;

    for (guint i = 0; i < entries->len; i++)
        has_measured |= bt_entry_at(entries, i)->change->measured;
    for (guint i = 0; has_measured && i < entries->len; i++) {
        BtStepChange *it = (BtStepChange *)bt_entry_at(entries, i)->change;

        if (it->kind == BT_STEP_SECTION && it->cause == BT_CAUSE_CODE && it->uncertain) {
            it->cause = BT_CAUSE_UNKNOWN;
            seconds += bt_entry_at(entries, i)->wall;
        }
    }
    return seconds;
}

BtAccounts bt_add_up(const BtExplaining *self)
{
    g_autoptr(GArray) entries = bt_list_entries(self);
    BtAccounts accounts = {0};
    bool detected;

    if (self->history->is_time)
        add_whole_causes(self, &accounts, entries);
    double apart = set_sections_apart(entries);
    for (BtCause cause = BT_CAUSE_NONE; cause < BT_CAUSES; cause++)
        accounts.of[cause].entries = g_array_new(false, false, sizeof(BtEntry));
    for (guint i = 0; i < entries->len; i++)
        g_array_append_vals(accounts.of[bt_entry_at(entries, i)->change->cause].entries,
                            bt_entry_at(entries, i), 1);
    for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSES; cause++) {
        if (accounts.of[cause].entries->len > 0)
            close_account(self, &accounts.of[cause], cause);
    }
    if (!self->history->is_time)
        return accounts;
    BtAccount *added = &accounts.of[BT_CAUSE_ADDED], *removed = &accounts.of[BT_CAUSE_REMOVED];
    if (fabs(added->summed + removed->summed) < CANCELLED / 2 * (added->summed - removed->summed))
        added->counts = removed->counts = false; /* as when one step is split in two */

    BtStepChange total = total_of(self, &detected);
    total.after -= apart;
    if (self->event->move.cause)
        add_move(self, &accounts, total.before);
    if (self->history->is_wall_time &&
        (self->event->totals_unreliable || isnan(total.before + total.after)))
        estimate(self, &accounts);
    else if (self->history->is_wall_time)
        settle(self, &accounts, total, detected);
    return accounts;
}

void bt_accounts_clear(BtAccounts *accounts)
{
    for (BtCause cause = BT_CAUSE_NONE; cause < BT_CAUSES; cause++)
        g_array_unref(accounts->of[cause].entries);
}
