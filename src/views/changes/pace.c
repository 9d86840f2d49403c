#include "views/changes/pace.h"

#include "analysis/stats.h"

#define LEAST_MOVE 0.04 /* as a logarithm */
#define LEAST_SECTION_SHARE 0.02
#define HEADER_SHARE 0.3
enum { FEWEST_TOGETHER = 8, FEWEST_CONTROLS = 3, LINES_SAMPLED = 32 };

guint bt_fewest_together(BtStepKind kind)
{
    return kind == BT_STEP_SECTION ? 3 : kind == BT_STEP_TARGET ? 5 : FEWEST_TOGETHER;
}

typedef struct {
    guint count;
    double low, middle, high; /* the quartiles of the logarithms of their ratios */
} Ratios;

/* Whether a section that usually takes this long has a say in the pace. */
static bool is_weighty_section(const BtJobHistory *history, guint row, double seconds)
{
    const BtMatrix *build = &history->of[BT_STEP_BUILD];
    double total = build->rows ? bt_median(build->values, build->columns) : NAN;

    return history->of[BT_STEP_SECTION].forms[row] == 0 && !(seconds < LEAST_SECTION_SHARE * total);
}

double *bt_measure_pace(const BtJobHistory *history, BtStepKind kind)
{
    guint rows = history->of[kind].rows, columns = history->columns;
    g_autofree double *series = g_new(double, columns);
    g_autofree double *usual = g_new(double, rows);
    g_autofree double *ratios = g_new(double, rows);
    double *pace = g_new0(double, columns);

    for (guint row = 0; row < rows; row++) {
        for (guint i = 0; i < columns; i++)
            series[i] = bt_real_value(history, kind, row, i);
        usual[row] = history->is_time ? bt_median(series, columns) : NAN;
        if (kind == BT_STEP_SECTION && !is_weighty_section(history, row, usual[row]))
            usual[row] = NAN;
    }
    for (guint i = 0; i < columns; i++) {
        size_t count = 0;
        for (guint row = 0; row < rows; row++) {
            ratios[count] = bt_real_value(history, kind, row, i) / usual[row];
            count += ratios[count] > 0 && isfinite(ratios[count]);
        }
        pace[i] = count >= bt_fewest_together(kind) ? bt_quantile(ratios, count, 0.5) : NAN;
    }
    return pace;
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
            (kind != BT_STEP_SECTION || is_weighty_section(history, row, it.before)))
            logs[count++] = log(it.after / it.before);
    }
    return (Ratios){count, bt_quantile(logs, count, 0.25), bt_quantile(logs, count, 0.5),
                    bt_quantile(logs, count, 0.75)};
}

double bt_pace_between(const BtJobHistory *history, BtStepKind kind, const BtSides *sides)
{
    Ratios ratios = ratios_of(history, kind, false, sides);

    return ratios.count >= bt_fewest_together(kind) ? exp(ratios.middle) : 1;
}

static bool moved(const Ratios *ratios, guint fewest)
{
    /* Even the quarter that moved least went a good part of the way. */
    double slowest = (ratios->middle > 0 ? ratios->low : ratios->high) / ratios->middle;

    return ratios->count >= fewest && fabs(ratios->middle) >= LEAST_MOVE &&
           slowest > (ratios->count < FEWEST_TOGETHER ? 0.6 : 0.2);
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

bool bt_header_explains(const BtJobHistory *history, double shift, const BtSides *sides)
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
    bool is_built = kind == BT_STEP_COMMAND || kind == BT_STEP_TARGET;
    const char *change = is_built ? shared_flags(history, flags, sides) : NULL;
    if (change)
        return (BtCommonMove){own.middle, BT_CAUSE_FLAGS, change};
    if (bt_header_explains(history, own.middle, sides))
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
