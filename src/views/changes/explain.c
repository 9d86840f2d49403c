#include "views/changes/explain.h"

#include "base/text.h"
#include "views/changes/headers.h"
#include "views/metric.h"

#include <string.h>

#define LEAST_PART 0.05 /* of the whole */
#define MAIN_PART 0.3
enum { MOST_PARTS = 5, SEVERAL = 4 };

typedef struct {
    const BtJobHistory *history;
    BtFlags *flags;
    const BtShift *shift;
    BtFindingRow *finding;
    double whole;
    BtDifference main[BT_STEP_KINDS]; /* the largest part of each kind; row 0 if there is none */
    guint includer; /* the header through which the one that is named came in, or 0 */
} Explaining;

static const char *key_of(const Explaining *self, BtStepKind kind, guint row)
{
    return self->history->of[kind].keys->pdata[row];
}

static bool is_part(const Explaining *self, BtStepKind kind, guint row)
{
    const BtJobHistory *history = self->history;
    const BtShift *whole = self->shift;

    if (kind == BT_STEP_COMMAND && history->roles[row] == BT_ROLE_ENCLOSING)
        return false;
    /* That a library grew by what its link wrote tells nobody anything. */
    if (kind == BT_STEP_COMMAND && history->roles[row] == BT_ROLE_LINK &&
        bt_equal(history->metric, "size"))
        return false;
    if (whole->kind == BT_STEP_TARGET)
        return kind == BT_STEP_COMMAND && history->targets[row] == whole->row;
    if (kind != BT_STEP_SECTION)
        return true;

    const int32_t *depths = history->of[kind].forms;
    if (whole->kind == BT_STEP_BUILD)
        return depths[row] == 0;
    const char *outer = key_of(self, kind, whole->row), *key = key_of(self, kind, row);
    return depths[row] == depths[whole->row] + 1 && g_str_has_prefix(key, outer) &&
           key[strlen(outer)] == '/';
}

static int by_size(const void *a, const void *b)
{
    const BtDifference *left = a, *right = b;
    double ours = fabs(bt_delta(left->before, left->after));
    double theirs = fabs(bt_delta(right->before, right->after));

    return BT_COMPARE(theirs, ours);
}

static BtCause cause_of(const Explaining *self, BtStepKind kind, const BtDifference *it)
{
    if (it->cause != BT_CAUSE_CODE)
        return it->cause;
    if (bt_move_explains(&self->shift->move, it->before, it->after))
        return self->shift->move.cause;
    return kind == BT_STEP_COMMAND && bt_flags_change(self->flags, it->row, &self->shift->sides)
               ? BT_CAUSE_FLAGS
               : BT_CAUSE_CODE;
}

static void add_parts(Explaining *self, BtStepKind kind)
{
    const BtMatrix *matrix = &self->history->of[kind];
    g_autoptr(GArray) large = g_array_new(false, false, sizeof(BtDifference));
    double rest = self->whole;

    for (guint row = 1; row < matrix->rows; row++) {
        if (!matrix->keys->pdata[row] || !is_part(self, kind, row))
            continue;
        BtDifference it = bt_difference_of(self->history, kind, row, &self->shift->sides);
        if (fabs(bt_delta(it.before, it.after)) >= LEAST_PART * fabs(self->whole) / MOST_PARTS)
            g_array_append_val(large, it);
    }
    g_array_sort(large, by_size);
    for (guint i = 0; i < MIN(large->len, MOST_PARTS); i++) {
        BtDifference *it = &g_array_index(large, BtDifference, i);
        it->cause = cause_of(self, kind, it);

        BtFindingPart part = {kind, g_strdup(key_of(self, kind, it->row)),
                              bt_delta(it->before, it->after), it->cause};
        g_array_append_val(self->finding->parts, part);
        rest -= part.delta;
        if (!self->main[kind].row && part.delta / self->whole >= LEAST_PART)
            self->main[kind] = *it;
    }
    BtFindingPart left_over = {kind, NULL, rest, self->shift->move.cause};
    if (large->len > 0)
        g_array_append_val(self->finding->parts, left_over);
}

static double share_of(const Explaining *self, BtStepKind kind)
{
    const BtDifference *it = &self->main[kind];

    return it->row ? bt_delta(it->before, it->after) / self->whole : 0;
}

static void name_command(const Explaining *self, guint row)
{
    const BtJobHistory *history = self->history;

    self->finding->file = bt_command_file(history, row);
    if (history->targets[row])
        self->finding->target = g_strdup(key_of(self, BT_STEP_TARGET, history->targets[row]));
    self->finding->flags = g_strdup(bt_flags_change(self->flags, row, &self->shift->sides));
}

/* Of the headers that grew alike, the innermost is the one to name. */
static void look_into_headers(Explaining *self)
{
    const BtShift *shift = self->shift;
    bool is_header = shift->kind == BT_STEP_HEADER;
    bool may_be_heavy =
        is_header ? !(shift->before * SEVERAL > shift->after) : self->main[BT_STEP_HEADER].row > 0;

    if (!self->history->is_time || self->whole <= 0 || !may_be_heavy)
        return;
    BtHeaderBlame blame = bt_blame_header(self->history, &shift->sides);
    if (!is_header && blame.heavy)
        self->main[BT_STEP_HEADER] =
            bt_difference_of(self->history, BT_STEP_HEADER, blame.heavy, &shift->sides);
    if (!is_header || blame.heavy == shift->row)
        self->includer = blame.includer;
}

/* The most telling part that makes up a good share of the whole, or BT_STEP_BUILD. */
static BtStepKind choose_culprit(const Explaining *self)
{
    static const BtStepKind telling[] = {BT_STEP_HEADER, BT_STEP_COMMAND, BT_STEP_TEST,
                                         BT_STEP_TARGET, BT_STEP_SECTION};

    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++) {
        if (share_of(self, telling[i]) >= MAIN_PART)
            return telling[i];
    }
    return self->shift->kind == BT_STEP_TARGET && self->main[BT_STEP_COMMAND].row ? BT_STEP_COMMAND
                                                                                  : BT_STEP_BUILD;
}

static void append_commit(GString *out, const char *before, const char *commit)
{
    g_autofree char *shortened = bt_commit_shorten(commit, BT_DIGITS_IN_PROSE);

    g_string_append(g_string_append(out, before), shortened);
}

static void append_when(GString *out, const BtFindingRow *finding)
{
    const char *since = finding->gradual ? "Little by little since " : "Since ";

    if (!finding->commit) {
        g_string_append_printf(out, "%sbuild %" G_GINT64_FORMAT, since, finding->build_id);
    } else if (g_strv_length(finding->suspects) > 1 && finding->previous_commit &&
               !finding->gradual) {
        append_commit(out, "Since one of the commits in ", finding->previous_commit);
        append_commit(out, "..", finding->commit);
    } else {
        append_commit(out, since, finding->commit);
    }
}

static void append_step(GString *out, const BtFindingRow *finding, BtStepKind kind, const char *key)
{
    if (kind == BT_STEP_BUILD)
        g_string_append(out, "the build");
    else if (kind != BT_STEP_COMMAND)
        g_string_append_printf(out, "%s `%s`", bt_step_kind_names[kind], key);
    else
        g_string_append_printf(out, "`%s`", finding->file);
    if (kind == BT_STEP_COMMAND && finding->target && finding->kind != BT_STEP_TARGET)
        g_string_append_printf(out, " in target `%s`", finding->target);
}

static void append_change(GString *out, const Explaining *self)
{
    const char *metric = self->history->metric;
    bool is_seconds = bt_equal(metric, "seconds"), rose = self->whole > 0;

    if (isnan(self->finding->before))
        g_string_append(out, " is new, and takes ");
    else if (isnan(self->finding->after))
        g_string_append(out, " is gone, which saves ");
    else
        g_string_append(out, is_seconds ? " takes " : " has ");
    bt_append_amount(out, metric, fabs(self->whole));
    if (isnan(self->finding->before) || isnan(self->finding->after))
        return;
    if (is_seconds)
        g_string_append(out, rose ? " longer" : " less");
    else
        g_string_append_printf(out, " %s `%s`", rose ? "more" : "less", metric);
}

/* Parts that ran side by side can change by more than the wall clock does. */
static void append_culprit(GString *out, const Explaining *self, BtStepKind kind)
{
    const BtDifference *it = &self->main[kind];
    bool within = share_of(self, kind) <= 1.1;
    double amount =
        fabs(within ? MIN(share_of(self, kind), 1) * self->whole : bt_delta(it->before, it->after));

    bt_append_amount(
        g_string_append(out, within ? "; " : "; summed over all that ran side by side, "),
        self->history->metric, amount);
    g_string_append(out, within            ? " of that is "
                         : self->whole > 0 ? " more goes to "
                                           : " less goes to ");
    append_step(out, self->finding, kind, key_of(self, kind, it->row));
    if (it->cause == BT_CAUSE_ADDED || it->cause == BT_CAUSE_REMOVED)
        g_string_append(out, it->cause == BT_CAUSE_ADDED ? ", which is new" : ", which is gone");
}

static char *put_into_words(const Explaining *self, BtStepKind culprit)
{
    const BtFindingRow *finding = self->finding;
    GString *out = g_string_new(NULL);

    append_when(out, finding);
    append_step(g_string_append_c(out, ' '), finding, finding->kind, finding->key);
    append_change(out, self);
    if (culprit != BT_STEP_BUILD)
        append_culprit(out, self, culprit);
    if (self->includer && (culprit == BT_STEP_HEADER || finding->kind == BT_STEP_HEADER))
        g_string_append_printf(out, "; it seems to come in through `%s`",
                               key_of(self, BT_STEP_HEADER, self->includer));
    if (finding->cause == BT_CAUSE_MACHINE)
        g_string_append(out, "; everything moved together, so it is likely the machine");
    if (finding->flags)
        g_string_append_printf(out, "; the flags changed: `%s`", finding->flags);
    return g_string_free(g_string_append_c(out, '.'), false);
}

void bt_explain(const BtJobHistory *history, BtFlags *flags, const BtShift *shift,
                BtFindingRow *finding)
{
    Explaining self = {history, flags, shift, finding, bt_delta(shift->before, shift->after)};
    bool adds_up =
        shift->kind == BT_STEP_TARGET || (history->is_time && shift->kind < BT_STEP_TARGET);
    bool moved = shift->move.cause != BT_CAUSE_CODE;

    finding->kind = shift->kind;
    finding->key =
        g_strdup(shift->kind == BT_STEP_BUILD ? "" : key_of(&self, shift->kind, shift->row));
    finding->before = shift->before;
    finding->after = shift->after;
    for (int kind = BT_STEP_SECTION; adds_up && kind < BT_STEP_KINDS; kind++) {
        if (shift->kind != BT_STEP_TARGET || kind == BT_STEP_COMMAND)
            add_parts(&self, (BtStepKind)kind);
    }

    look_into_headers(&self);

    BtStepKind culprit = moved ? BT_STEP_BUILD : choose_culprit(&self);
    if (shift->kind == BT_STEP_COMMAND || culprit == BT_STEP_COMMAND)
        name_command(&self, culprit == BT_STEP_COMMAND ? self.main[culprit].row : shift->row);
    else if (shift->kind == BT_STEP_HEADER || culprit == BT_STEP_HEADER)
        finding->file =
            g_strdup(culprit ? key_of(&self, culprit, self.main[culprit].row) : finding->key);
    else if (moved)
        finding->flags = g_strdup(shift->move.flags);

    /* A header that is new to the build is a change in the code that includes it. */
    bool inherits =
        culprit != BT_STEP_BUILD && culprit != BT_STEP_HEADER && share_of(&self, culprit) > 0.5;
    finding->cause = moved                  ? shift->move.cause
                     : isnan(shift->before) ? BT_CAUSE_ADDED
                     : isnan(shift->after)  ? BT_CAUSE_REMOVED
                     : finding->flags       ? BT_CAUSE_FLAGS
                     : inherits             ? self.main[culprit].cause
                                            : BT_CAUSE_CODE;
    finding->explanation = put_into_words(&self, culprit);
}
