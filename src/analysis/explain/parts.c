#include "analysis/explain/parts.h"

#include "analysis/explain/traces.h"
#include "base/text.h"

/* Shares of the whole. */
#define MIN_LISTED 0.01
#define MIN_NAMED 0.15
#define MAIN_PART 0.3
enum { MAX_LISTED = 5, MAX_NAMED = 3 };

typedef struct {
    const BtExplaining *context;
    BtFinding *finding;
    double whole;
    GArray *shares[BT_STEP_KINDS]; /* Share, largest first */
    guint named;
} Breakdown;

typedef struct {
    guint row;
    double share; /* of the whole */
    BtCause cause;
    bool own; /* a section that does more than enclose commands or tests */
} Share;

static int largest_first(const void *a, const void *b)
{
    return BT_COMPARE(((const Share *)b)->share, ((const Share *)a)->share);
}

static double largest_share(const Breakdown *self, BtStepKind kind)
{
    return self->shares[kind]->len ? g_array_index(self->shares[kind], Share, 0).share : 0;
}

static void add_share(const Breakdown *self, GHashTable *places, BtStepKind kind, Share share)
{
    void *key = GSIZE_TO_POINTER((gsize)share.row * BT_STEP_KINDS + kind);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));

    if (place)
        g_array_index(self->shares[kind], Share, place - 1).share += share.share;
    else
        g_hash_table_insert(places, key,
                            GUINT_TO_POINTER(g_array_append_val(self->shares[kind], share)->len));
}

/* The innermost section that has most of this one's change. */
static guint innermost_section(const Breakdown *self, const BtStepChange *outer)
{
    const GArray *changes = self->context->event->changes;

    for (guint i = 0; i < changes->len; i++) {
        const BtStepChange *it = bt_change_at(changes, i);
        if (it->kind == BT_STEP_SECTION && it->row && !isnan(outer->before + outer->after) &&
            bt_step_info(self->context->history, it->kind, it->row)->parent == outer->row &&
            bt_change_delta(it) / bt_change_delta(outer) > 0.8)
            return innermost_section(self, it);
    }
    return outer->row;
}

static void gather(const Breakdown *self, const GArray *entries, bool in_wall_time,
                   const BtStepChange *section)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    double sum = 0, held = 0;

    for (guint i = 0; i < entries->len; i++)
        sum += in_wall_time ? bt_entry_at(entries, i)->wall : bt_entry_at(entries, i)->summed;
    /* Wall times are estimates, which are scaled to the whole that was measured. */
    sum = in_wall_time && sum * self->whole > 0 ? sum : self->whole;
    for (guint i = 0; i < entries->len; i++) {
        const BtEntry *it = bt_entry_at(entries, i);
        BtStepKind kind = it->change->kind;
        guint row = kind == BT_STEP_SECTION ? innermost_section(self, it->change) : it->change->row;
        guint target = bt_step_info(self->context->history, kind, row)->parent;
        Share share = {row, (in_wall_time ? it->wall : it->summed) / sum, it->change->cause, true};
        if (kind != self->finding->kind || it->change->row != self->finding->row)
            add_share(self, places, kind, share);
        if (kind == BT_STEP_COMMAND && target && self->finding->kind == BT_STEP_BUILD)
            add_share(self, places, BT_STEP_TARGET, (Share){target, share.share, share.cause});
        held += kind == BT_STEP_SECTION ? 0 : share.share;
    }
    if (section)
        add_share(self, places, BT_STEP_SECTION,
                  (Share){section->row, entries->len ? held : 1, self->finding->cause});
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_array_sort(self->shares[kind], largest_first);
}

/* The evidence that affects most of it. */
static void choose_culprits(const Breakdown *self, const GArray *entries)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(Share));
    BtFinding *finding = self->finding;
    double gross = 0;

    for (guint i = 0; i < entries->len; i++) {
        const BtEntry *it = bt_entry_at(entries, i);
        gross += it->summed * self->whole > 0 ? fabs(it->summed) : 0;
        if (!it->change->culprit)
            continue;
        if (!g_hash_table_contains(places, it->change->culprit)) {
            g_hash_table_insert(places, (void *)it->change->culprit, GUINT_TO_POINTER(shares->len));
            g_array_append_vals(shares, &(Share){.row = i}, 1);
        }
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, it->change->culprit));
        g_array_index(shares, Share, place).share += it->summed * copysign(1, self->whole);
    }
    g_array_sort(shares, largest_first);
    for (guint i = 0; i < shares->len && finding->culprit_count < BT_MAX_CULPRITS; i++) {
        const Share *it = &g_array_index(shares, Share, i);
        if (it->share >= MIN_NAMED * gross || (finding->cause != BT_CAUSE_CODE && i == 0))
            finding->culprits[finding->culprit_count++] =
                *bt_entry_at(entries, it->row)->change->culprit;
    }
}

static void look_into_traces(Breakdown *self, const GArray *entries)
{
    const BtExplaining *context = self->context;
    BtFinding *finding = self->finding;
    double summed = 0, factor = context->event->move.factor;

    for (guint i = 0; i < entries->len; i++) {
        BtStepKind kind = bt_entry_at(entries, i)->change->kind;
        summed +=
            kind == BT_STEP_COMMAND || kind == BT_STEP_TARGET ? bt_entry_at(entries, i)->summed : 0;
    }
    if (finding->kind != BT_STEP_BUILD || finding->cause != BT_CAUSE_CODE || finding->measured ||
        summed <= 0)
        return;
    BtHeavyHeader it = bt_find_heavy_header(context, isnan(factor) ? 1 : factor);
    if (it.growth < MAIN_PART * summed)
        return;
    g_array_prepend_vals(self->shares[BT_STEP_HEADER],
                         &(Share){it.heavy, MIN(1, it.growth / summed), BT_CAUSE_CODE}, 1);
    finding->culprits[0] = (BtCulprit){
        BT_SIGN_TRACE,
        it.includer ? bt_step_info(context->history, BT_STEP_HEADER, it.includer)->key : NULL,
        bt_step_info(context->history, BT_STEP_HEADER, it.heavy)->key, .is_new = it.is_new};
    finding->culprit_count = 1;
}

static BtFindingPart part_of(const Breakdown *self, BtStepKind kind, guint row)
{
    const BtJobHistory *history = self->context->history;
    const BtStepInfo *step = bt_step_info(history, kind, row);
    bool in_target = kind == BT_STEP_COMMAND && step->parent;

    return (BtFindingPart){kind, step->key, bt_or(step->source, step->key),
                           in_target ? bt_step_info(history, BT_STEP_TARGET, step->parent)->key
                                     : NULL};
}

static void list_parts(Breakdown *self, BtStepKind kind, bool may_name)
{
    const GArray *shares = self->shares[kind];
    BtFindingPart rest = {kind, .delta = self->whole, .cause = self->finding->cause};
    bool adds_up = self->context->history->is_time;
    double gross = 0;
    guint listed = 0;

    for (guint i = 0; i < shares->len; i++)
        gross += MAX(g_array_index(shares, Share, i).share, 0);
    for (; listed < MIN(shares->len, MAX_LISTED); listed++) {
        const Share *it = &g_array_index(shares, Share, listed);
        BtFindingPart part = part_of(self, kind, it->row);
        double share = adds_up ? it->share / MAX(gross, 1) : it->share;
        if (share < MIN_LISTED)
            break;
        part.delta = share * self->whole;
        part.cause = it->cause;
        part.named = adds_up && (may_name || (kind == BT_STEP_SECTION && it->own)) &&
                     share >= MIN_NAMED && self->named < MAX_NAMED;
        self->named += part.named;
        rest.delta -= part.delta;
        g_array_append_val(self->finding->parts, part);
    }
    if (listed > 0 && adds_up && fabs(rest.delta) > 1e-6 * fmin(fabs(self->whole), 1))
        g_array_append_val(self->finding->parts, rest);
}

/* Of the kinds that stand for the same seconds, the most informative one that has a main part. */
static BtStepKind choose_named_kind(const Breakdown *self)
{
    static const BtStepKind telling[] = {BT_STEP_HEADER, BT_STEP_TEMPLATE, BT_STEP_COMMAND,
                                         BT_STEP_TARGET};
    const BtFinding *finding = self->finding;
    bool shown = finding->culprit_count > 0 && finding->culprits[0].sign <= BT_SIGN_EDIT;

    for (size_t i = 0; !shown && i < G_N_ELEMENTS(telling); i++) {
        /* Naming a project's only target adds nothing. */
        if (largest_share(self, telling[i]) >= MAIN_PART &&
            (telling[i] != BT_STEP_TARGET ||
             bt_step_count(self->context->history, BT_STEP_TARGET) > 2))
            return telling[i];
    }
    return finding->culprit_count || largest_share(self, BT_STEP_TEST) >= MIN_NAMED
               ? BT_STEP_BUILD
               : BT_STEP_SECTION;
}

static void choose_file(const Breakdown *self)
{
    BtFinding *finding = self->finding;
    const BtCulprit *culprit = finding->culprit_count ? finding->culprits : NULL;
    bool has_main = largest_share(self, BT_STEP_COMMAND) >= MAIN_PART;

    if (finding->kind == BT_STEP_COMMAND || has_main) {
        guint row = finding->kind == BT_STEP_COMMAND
                        ? finding->row
                        : g_array_index(self->shares[BT_STEP_COMMAND], Share, 0).row;
        BtFindingPart command = part_of(self, BT_STEP_COMMAND, row);
        finding->file = command.source;
        finding->target = command.target;
    } else if (finding->kind == BT_STEP_HEADER) {
        finding->file = finding->key;
    }
    if (culprit && culprit->sign <= BT_SIGN_TRACE)
        finding->file = culprit->sign == BT_SIGN_TRACE ? culprit->name : culprit->file;
    if (culprit && culprit->sign == BT_SIGN_FLAGS)
        finding->flags = culprit->name;
}

void bt_break_down(const BtExplaining *context, BtFinding *finding, const GArray *entries,
                   bool in_wall_time, const BtStepChange *section)
{
    Breakdown self = {context, finding, bt_delta(finding->before, finding->after)};

    finding->parts = g_array_new(false, false, sizeof(BtFindingPart));
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        self.shares[kind] = g_array_new(false, false, sizeof(Share));
    gather(&self, entries, in_wall_time, section);
    choose_culprits(&self, entries);
    if (context->history->is_time)
        look_into_traces(&self, entries);
    choose_file(&self);

    BtStepKind named = choose_named_kind(&self);
    for (int kind = BT_STEP_SECTION; kind < BT_STEP_KINDS; kind++)
        list_parts(&self, (BtStepKind)kind, kind == (int)named || kind == BT_STEP_TEST);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_array_unref(self.shares[kind]);
}
