/* Which series of one build stand above their level by more than noise would put them. */
#include "analysis/detect/detect.h"
#include "analysis/stats.h"
#include "views/changes/headers.h"
#include "views/changes/pace.h"
#include "views/check/check.h"

#define FALSE_ALARMS 0.001 /* for each build and kind of step, if noise is log-normal */
#define LEAST_NOISE 0.01   /* these three are logarithms */
#define LEAST_RISE 0.05
#define RUNNER_WORTH_TELLING 0.1
#define LEAST_SECONDS 0.5
#define SPIKE_MARGIN 1.25
#define LEAST_BLAME 0.3 /* of a regression, for one file to be named */
enum { LEVEL_POINTS = 15, FEWEST_POOLED = 8, POOLED_FREEDOM = 12, LARGEST_JUMP = 5 };

/* How the machine bears on some kinds of step. */
typedef struct {
    double *of_columns; /* against the fork point; NULL or NAN where it is not known */
    double own;         /* of the build under test */
} Pace;

typedef struct {
    BtCheck *check;
    const BtJobHistory *history;
    BtFlags *flags;
    guint base, last; /* how many columns lead up to the build, and its own */
    BtSides sides;
    Pace compiling;
    BtHeaderBlame blame;
    /* The row in hand: its real values but for the build's own, with the pace divided out. */
    double *values, *scratch;
    guint *columns;
    guint count, before; /* of all values, and of those up to the fork point */
} Judge;

/* False if the row cannot be judged. */
static bool read_row(Judge *judge, BtStepKind kind, guint row, const Pace *pace)
{
    judge->count = judge->before = 0;
    if (!(bt_real_value(judge->history, kind, row, judge->last) > 0))
        return false;
    for (guint i = 0; i < judge->last; i++) {
        double value = bt_real_value(judge->history, kind, row, i);
        if (!(value > 0))
            continue;
        bool paced = pace->of_columns && !isnan(pace->of_columns[i]);
        judge->columns[judge->count] = i;
        judge->values[judge->count++] = paced ? value / pace->of_columns[i] : value;
        judge->before += i < judge->base;
    }
    return judge->before > 0 && judge->count >= BT_CHECK_FEWEST_BUILDS;
}

/* From neighbours' differences, which are capped, so that a change or a spike adds little. */
static double noise_of(const Judge *judge)
{
    guint jumps = judge->count - 1;
    double squares = 0;

    for (guint i = 0; i < jumps; i++)
        judge->scratch[i] = fabs(log(judge->values[i + 1] / judge->values[i]));
    double cap = LARGEST_JUMP * bt_quantile(judge->scratch, jumps, 0.5);
    for (guint i = 0; i < jumps; i++)
        squares += pow(fmin(judge->scratch[i], cap), 2);
    return fmax(sqrt(squares / jumps / 2), LEAST_NOISE);
}

static bool is_perceptible(const Judge *judge, double level, double value)
{
    return !judge->history->is_time || value - level >= LEAST_SECONDS;
}

/* Raises each column's entry to the height, in noises, of this row's lone spike there. */
static void note_spikes(const Judge *judge, double noise, double *spikes)
{
    for (guint i = 1; i + 1 < judge->count; i++) {
        double around = fmax(judge->values[i - 1], judge->values[i + 1]);
        double *highest = &spikes[judge->columns[i]];
        if (is_perceptible(judge, around, judge->values[i]))
            *highest = fmax(*highest, log(judge->values[i] / around) / noise);
    }
}

/* Student's t, nearly, for a tail that shrinks with the number of series. */
static double noises_allowed(guint series, double freedom)
{
    double tail = 2 * log(series / FALSE_ALARMS), normal_squared = tail - log(2 * G_PI * tail);

    return sqrt(freedom * expm1(normal_squared / (freedom - 0.5)));
}

/* The level since the last change before the fork point; *points tells how many it rests on. */
static double level_of(const Judge *judge, double noise, guint *points)
{
    g_autoptr(GArray) changes = bt_detect(judge->values, judge->before, 1);
    size_t first = changes->len ? g_array_index(changes, BtChange, changes->len - 1).until : 0;

    *points = CLAMP(judge->before - (guint)first, 1, LEVEL_POINTS);
    double level = bt_median(judge->values + judge->before - *points, *points);
    double newest = judge->values[judge->before - 1];
    bool fell_back =
        judge->before < judge->count && judge->values[judge->before] < sqrt(level * newest);

    /* The fork point may itself have begun a change, which is not this build's doing. */
    if (log(newest / level) < 3 * noise || fell_back)
        return level;
    *points = 1;
    return newest;
}

/* A clock that counts whole seconds may flip by one. */
static double rounding_of(const Judge *judge, BtStepKind kind, guint row)
{
    const double *values = bt_matrix_row(&judge->history->of[kind], row);

    for (guint i = 0; i <= judge->last; i++) {
        if (values[i] > floor(values[i]))
            return 0;
    }
    return 1;
}

/* The command that grew most, if it accounts for much of the excess; else 0. */
static guint command_to_blame(const Judge *judge, const BtExcess *excess, guint row, double pace)
{
    const BtJobHistory *history = judge->history;
    double rise = excess->value / pace - excess->bound, most = LEAST_BLAME * rise;
    guint found = 0;

    for (guint i = 1; i < history->of[BT_STEP_COMMAND].rows; i++) {
        if (excess->kind == BT_STEP_TARGET && history->targets[i] != row)
            continue;
        BtDifference it = bt_difference_of(history, BT_STEP_COMMAND, i, &judge->sides);
        double delta = bt_delta(it.before, it.after / judge->compiling.own);
        if (it.cause != BT_CAUSE_CACHE && delta > most) {
            most = delta;
            found = i;
        }
    }
    return found;
}

static void add_regression(const Judge *judge, BtExcess excess, guint row, double pace)
{
    const BtJobHistory *history = judge->history;
    guint command = excess.kind == BT_STEP_COMMAND ? row : 0;

    if (excess.kind == BT_STEP_BUILD || excess.kind == BT_STEP_TARGET)
        command = command_to_blame(judge, &excess, row, pace);
    if (command) {
        excess.file = bt_command_file(history, command);
        excess.flags = g_strdup(bt_flags_change(judge->flags, command, &judge->sides));
    }
    /* A new header has no history to be judged by, so it is named with the one that includes it. */
    if (excess.kind == BT_STEP_HEADER && row == judge->blame.includer)
        excess.file = g_strdup(history->of[BT_STEP_HEADER].keys->pdata[judge->blame.heavy]);
    excess.key = g_strdup(history->of[excess.kind].keys->pdata[row]);
    g_array_append_val(judge->check->regressions, excess);
}

/* What all the series of a kind tell of each one's noise. */
typedef struct {
    guint series;
    double noise;  /* the usual; 0 if they are too few to say */
    double spikes; /* the height, in noises, that earlier builds have reached by chance */
} Crowd;

static Crowd survey(Judge *judge, BtStepKind kind, const Pace *pace)
{
    guint rows = judge->history->of[kind].rows;
    g_autofree double *noises = g_new(double, rows);
    g_autofree double *spikes = g_new0(double, judge->last);
    Crowd crowd = {0};
    guint pooled = 0;

    for (guint row = 0; row < rows; row++) {
        if (!read_row(judge, kind, row, pace))
            continue;
        crowd.series++;
        /* clang drops short events, so the many small headers are far noisier than the large. */
        if (kind < BT_STEP_HEADER || is_perceptible(judge, 0, judge->values[0]))
            noises[pooled++] = noise_of(judge);
    }
    crowd.noise = pooled >= FEWEST_POOLED ? bt_quantile(noises, pooled, 0.5) : 0;
    for (guint row = 0; row < rows; row++) {
        if (read_row(judge, kind, row, pace))
            note_spikes(judge, fmax(noise_of(judge), crowd.noise), spikes);
    }
    /* The second highest: one alone may be a regression that was reverted at once. */
    crowd.spikes = bt_quantile(spikes, judge->last, (judge->last - 2.0) / (judge->last - 1));
    return crowd;
}

static void judge_kind(Judge *judge, BtStepKind kind, const Pace *pace)
{
    Crowd crowd = survey(judge, kind, pace);

    judge->check->series += crowd.series;
    for (guint row = 0; row < judge->history->of[kind].rows; row++) {
        if (!read_row(judge, kind, row, pace))
            continue;
        guint points;
        double noise = fmax(noise_of(judge), crowd.noise), level = level_of(judge, noise, &points);
        double value = bt_real_value(judge->history, kind, row, judge->last);
        double freedom = 0.75 * (judge->count - 1) + (crowd.noise > 0 ? POOLED_FREEDOM : 0);
        double bar = noise * fmax(noises_allowed(crowd.series, freedom) * sqrt(1 + 1.0 / points),
                                  SPIKE_MARGIN * crowd.spikes);
        double fair = (value - rounding_of(judge, kind, row)) / pace->own;

        if (kind == BT_STEP_BUILD) {
            judge->check->level = level;
            judge->check->value = value;
        }
        if (log(fair / level) > fmax(bar, LEAST_RISE) &&
            is_perceptible(judge, level, fmin(fair, value)))
            add_regression(judge, (BtExcess){kind, NULL, judge->check->metric, level, value}, row,
                           pace->own);
    }
}

/* What the code or its flags did to every step is not put down to the machine. */
static Pace pace_of(const Judge *judge, BtStepKind kind)
{
    Pace pace = {bt_measure_pace(judge->history, kind), 1};
    double near[BT_SIDE_COLUMNS];

    for (guint i = 0; i < judge->sides.before_count; i++)
        near[i] = pace.of_columns[judge->sides.before[i]];
    double usual = bt_median(near, judge->sides.before_count);
    for (guint i = 0; i <= judge->last; i++)
        pace.of_columns[i] /= usual;

    BtCommonMove move = bt_common_move(judge->history, judge->flags, kind, &judge->sides);
    if ((move.shift == 0 || move.cause == BT_CAUSE_MACHINE) && pace.of_columns[judge->last] > 0)
        pace.own = pace.of_columns[judge->last];
    return pace;
}

static double runner_of(const Judge *judge, const Pace *testing)
{
    if (!isnan(judge->compiling.of_columns[judge->last]))
        return judge->compiling.own;
    if (!isnan(testing->of_columns[judge->last]))
        return testing->own;
    if (judge->history->of[BT_STEP_BUILD].rows == 0)
        return 1;
    BtCommonMove move =
        bt_common_move(judge->history, judge->flags, BT_STEP_SECTION, &judge->sides);
    return move.cause == BT_CAUSE_MACHINE ? exp(move.shift) : 1;
}

static int largest_first(const void *a, const void *b)
{
    const BtExcess *left = a, *right = b;
    double ours = left->value - left->bound, theirs = right->value - right->bound;

    if ((left->kind == BT_STEP_BUILD) != (right->kind == BT_STEP_BUILD))
        return left->kind == BT_STEP_BUILD ? -1 : 1;
    return BT_COMPARE(theirs, ours);
}

void bt_check_judge(BtCheck *check, const BtJobHistory *history, guint base)
{
    g_autoptr(BtFlags) flags = bt_flags_new(history);
    g_autofree double *values = g_new(double, history->columns);
    g_autofree double *scratch = g_new(double, history->columns);
    g_autofree guint *columns = g_new(guint, history->columns);
    Judge judge = {check,
                   history,
                   flags,
                   base,
                   history->columns - 1,
                   .values = values,
                   .scratch = scratch,
                   .columns = columns};

    for (guint i = 0; i <= judge.last; i++)
        scratch[i] = history->partial[i] && i < judge.last ? NAN : 1;
    judge.sides = bt_sides_around(scratch, history->columns, base, judge.last);
    judge.compiling = pace_of(&judge, BT_STEP_COMMAND);
    judge.blame = bt_blame_header(history, &judge.sides);

    Pace testing = pace_of(&judge, BT_STEP_TEST);
    double runner = runner_of(&judge, &testing);
    /* Totals include waiting, which a quicker machine need not shorten. */
    const Pace totals = {NULL, fmax(runner, 1)};

    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        const Pace *pace = kind == BT_STEP_TEST ? &testing : &judge.compiling;
        bool is_total = kind == BT_STEP_BUILD || kind == BT_STEP_SECTION;
        judge_kind(&judge, (BtStepKind)kind,
                   is_total || isnan(pace->of_columns[judge.last]) ? &totals : pace);
    }
    g_array_sort(check->regressions, largest_first);
    check->partial = history->partial[judge.last];
    check->runner = log(runner) >= RUNNER_WORTH_TELLING ? runner : 1;
    g_free(judge.compiling.of_columns);
    g_free(testing.of_columns);
}
