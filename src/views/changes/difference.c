#include "views/changes/difference.h"

#include "analysis/stats.h"
#include "base/text.h"

#include <string.h>

#define LEAST_MOVE 0.04 /* as a logarithm */
#define LEAST_SECTION_SHARE 0.02
#define HEADER_SHARE 0.3
enum { FEWEST_CONTROLS = 3, LINES_SAMPLED = 32, WORDS_SHOWN = 12 };

const char *const bt_cause_names[] = {"code",  "flags",   "added", "removed",
                                      "cache", "machine", NULL};

BtSides bt_sides_around(const double *series, guint columns, guint index, guint until)
{
    BtSides sides = {{0}};

    for (guint i = index; i-- > 0 && sides.before_count < BT_SIDE_COLUMNS;) {
        if (!isnan(series[i]))
            sides.before[sides.before_count++] = i;
    }
    for (guint i = until; i < columns && sides.after_count < BT_SIDE_COLUMNS; i++) {
        if (!isnan(series[i]))
            sides.after[sides.after_count++] = i;
    }
    return sides;
}

static guint count_known(const BtJobHistory *history, BtStepKind kind, const guint *columns,
                         guint count)
{
    guint known = count;

    for (guint i = 0; kind >= BT_STEP_COMMAND && i < count; i++)
        known -= history->pruned[columns[i]];
    return known;
}

/* Sets *skipped if the step did not do all its work, in most of those columns. */
static double level_of(const BtJobHistory *history, BtStepKind kind, guint row,
                       const guint *columns, guint count, bool *skipped)
{
    const double *values = bt_matrix_row(&history->of[kind], row);
    double present[BT_SIDE_COLUMNS];
    guint used = 0, skips = 0, known = count_known(history, kind, columns, count);

    for (guint i = 0; i < count; i++) {
        double value = values[columns[i]];
        if (!isnan(value))
            present[used++] = value;
        if (kind == BT_STEP_TARGET || kind == BT_STEP_COMMAND)
            skips += isnan(value) ? history->partial[columns[i]]
                                  : isnan(bt_real_value(history, kind, row, columns[i]));
    }
    *skipped = skips * 2 > known;
    return used * 2 > known ? bt_quantile(present, used, 0.5) : NAN;
}

BtDifference bt_difference_of(const BtJobHistory *history, BtStepKind kind, guint row,
                              const BtSides *sides)
{
    BtDifference it = {row};
    bool skipped_before, skipped_after;

    if (!count_known(history, kind, sides->before, sides->before_count) ||
        !count_known(history, kind, sides->after, sides->after_count))
        return (BtDifference){row, NAN, NAN, BT_CAUSE_ADDED};
    it.before = level_of(history, kind, row, sides->before, sides->before_count, &skipped_before);
    it.after = level_of(history, kind, row, sides->after, sides->after_count, &skipped_after);
    it.cause = skipped_before || skipped_after ? BT_CAUSE_CACHE
               : isnan(it.before)              ? BT_CAUSE_ADDED
               : isnan(it.after)               ? BT_CAUSE_REMOVED
                                               : BT_CAUSE_CODE;
    return it;
}

struct BtFlags {
    const BtJobHistory *history;
    GHashTable *changes; /* a pair of forms to their difference, or to NULL */
};

BtFlags *bt_flags_new(const BtJobHistory *history)
{
    BtFlags *flags = g_new(BtFlags, 1);

    *flags = (BtFlags){history, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    return flags;
}

void bt_flags_free(BtFlags *flags)
{
    g_hash_table_unref(flags->changes);
    g_free(flags);
}

/* Appends those of `words` that `others` lacks. */
static void append_missing(GString *out, const char *verb, char **words, char **others)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    int count = 0;

    for (; *others; others++)
        g_hash_table_add(known, *others);
    for (; *words && count <= WORDS_SHOWN; words++) {
        if (!**words || !g_hash_table_add(known, *words))
            continue;
        if (count++ == 0)
            g_string_append_printf(out, "%s%s", out->len ? "; " : "", verb);
        g_string_append_printf(out, " %s", count > WORDS_SHOWN ? "…" : *words);
    }
}

/* Only options count: a link's list of objects changes whenever a file is added. */
static char **options_of(const BtJobHistory *history, int32_t form)
{
    g_autofree char *line = bt_store_form_line(
        history->store, form < 0 ? history->other_job_id : history->job_id, ABS(form), NULL);
    char **words = g_strsplit(bt_or(line, ""), " ", -1);

    for (char **word = words; *word; word++) {
        if (g_str_has_suffix(*word, ".o") || g_str_has_suffix(*word, ".obj") ||
            strstr(*word, "<output>"))
            **word = '\0';
    }
    return words;
}

static char *describe_change(const BtJobHistory *history, int32_t old_form, int32_t new_form)
{
    g_auto(GStrv) old = options_of(history, old_form);
    g_auto(GStrv) new = options_of(history, new_form);
    GString *change = g_string_new(NULL);
    bool comparable = *old && *new &&g_strv_contains((const char *const *)old, "(truncated)") ==
                                  g_strv_contains((const char *const *)new, "(truncated)");

    if (comparable) {
        append_missing(change, "removed", old, new);
        append_missing(change, "added", new, old);
    }
    return g_string_free(change, change->len == 0);
}

static int32_t nearest_form(const BtMatrix *commands, guint row, const guint *columns, guint count)
{
    int32_t form = 0;

    for (guint i = 0; !form && i < count; i++)
        form = commands->forms[(size_t)row * commands->columns + columns[i]];
    return form;
}

const char *bt_flags_change(BtFlags *flags, guint command, const BtSides *sides)
{
    const BtMatrix *commands = &flags->history->of[BT_STEP_COMMAND];
    int32_t old = nearest_form(commands, command, sides->before, sides->before_count);
    int32_t new = nearest_form(commands, command, sides->after, sides->after_count);
    gint64 pair = (gint64)old * G_MAXUINT32 + new;

    if (!old || !new || old == new)
        return NULL;
    if (!g_hash_table_contains(flags->changes, &pair)) {
        gint64 *key = g_new(gint64, 1);
        *key = pair;
        g_hash_table_insert(flags->changes, key, describe_change(flags->history, old, new));
    }
    return g_hash_table_lookup(flags->changes, &pair);
}

typedef struct {
    guint count;
    double low, middle, high; /* the quartiles of the logarithms of their ratios */
} Ratios;

bool bt_is_weighty_section(const BtJobHistory *history, guint row, double seconds)
{
    const BtMatrix *build = &history->of[BT_STEP_BUILD];
    double total = build->rows ? bt_median(build->values, build->columns) : NAN;

    return history->of[BT_STEP_SECTION].forms[row] == 0 && !(seconds < LEAST_SECTION_SHARE * total);
}

/* `links` chooses between the links and the other commands. */
static Ratios ratios_of(const BtJobHistory *history, BtStepKind kind, bool links,
                        const BtSides *sides)
{
    g_autofree double *logs = g_new(double, history->of[kind].rows);
    guint count = 0;

    for (guint row = 0; row < history->of[kind].rows; row++) {
        if (kind == BT_STEP_COMMAND && (history->roles[row] == BT_ROLE_LINK) != links)
            continue;
        BtDifference it = bt_difference_of(history, kind, row, sides);
        if (it.cause == BT_CAUSE_CODE && it.before > 0 && it.after > 0 &&
            (kind != BT_STEP_SECTION || bt_is_weighty_section(history, row, it.before)))
            logs[count++] = log(it.after / it.before);
    }
    return (Ratios){count, bt_quantile(logs, count, 0.25), bt_quantile(logs, count, 0.5),
                    bt_quantile(logs, count, 0.75)};
}

static bool moved(const Ratios *ratios, guint fewest)
{
    /* Even the quarter that moved least went a good part of the way. */
    double slowest = (ratios->middle > 0 ? ratios->low : ratios->high) / ratios->middle;

    return ratios->count >= fewest && fabs(ratios->middle) >= LEAST_MOVE &&
           slowest > (ratios->count < BT_FEWEST_TOGETHER ? 0.6 : 0.2);
}

static const char *shared_flags(const BtJobHistory *history, BtFlags *flags, const BtSides *sides)
{
    guint rows = history->of[BT_STEP_COMMAND].rows, looked = 0, changed = 0;
    const char *change = NULL;

    for (guint row = 1; row < rows; row += 1 + rows / LINES_SAMPLED) {
        if (history->roles[row] != BT_ROLE_COMPILE ||
            bt_difference_of(history, BT_STEP_COMMAND, row, sides).cause != BT_CAUSE_CODE)
            continue;
        const char *own = bt_flags_change(flags, row, sides);
        looked++;
        changed += own != NULL;
        change = own ? own : change;
    }
    return changed * 2 > looked ? change : NULL;
}

/* Whether a header grew far more than the compiles did, and by enough to account for them. */
static bool header_explains(const BtJobHistory *history, double shift, const BtSides *sides)
{
    double compiles = 0;

    if (history->of[BT_STEP_HEADER].rows == 0)
        return false;
    for (guint row = 1; row < history->of[BT_STEP_COMMAND].rows; row++) {
        BtDifference it = bt_difference_of(history, BT_STEP_COMMAND, row, sides);
        if (history->roles[row] == BT_ROLE_COMPILE && it.cause == BT_CAUSE_CODE)
            compiles += it.after - it.before;
    }
    for (guint row = 1; compiles * shift > 0 && row < history->of[BT_STEP_HEADER].rows; row++) {
        BtDifference it = bt_difference_of(history, BT_STEP_HEADER, row, sides);
        if (bt_delta(it.before * exp(shift), it.after) / compiles > HEADER_SHARE)
            return true;
    }
    return false;
}

/* A heavy header slows every compile too, but leaves the links and the tests as they were. */
BtCommonMove bt_common_move(const BtJobHistory *history, BtFlags *flags, BtStepKind kind,
                            const BtSides *sides)
{
    Ratios own = ratios_of(history, kind, false, sides);

    if (!history->is_time || !moved(&own, bt_fewest_together(kind)))
        return (BtCommonMove){0};
    if ((kind == BT_STEP_COMMAND || kind == BT_STEP_TARGET) && shared_flags(history, flags, sides))
        return (BtCommonMove){own.middle, BT_CAUSE_FLAGS, shared_flags(history, flags, sides)};
    if (header_explains(history, own.middle, sides))
        return (BtCommonMove){own.middle, BT_CAUSE_CODE};

    Ratios controls = ratios_of(history, BT_STEP_COMMAND, true, sides);
    if (controls.count < FEWEST_CONTROLS)
        controls = ratios_of(history, kind == BT_STEP_COMMAND ? BT_STEP_TEST : BT_STEP_COMMAND,
                             false, sides);
    bool alone = controls.count >= FEWEST_CONTROLS && controls.middle / own.middle < 0.5;
    return (BtCommonMove){own.middle, alone ? BT_CAUSE_CODE : BT_CAUSE_MACHINE};
}

bool bt_move_explains(const BtCommonMove *move, double before, double after)
{
    return move->shift != 0 && move->cause != BT_CAUSE_CODE && before > 0 && after > 0 &&
           fabs(log(after / before) - move->shift) < 0.1 + 0.3 * fabs(move->shift);
}
