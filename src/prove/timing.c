#include "prove/timing.h"

#include "base/each.h"
#include "base/log.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/params.h"
#include "base/text.h"
#include "model/key.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* Units are ordered by their likely saving and cut into strata. Each round times one more unit of
 * each stratum, or one again, until the standard error is small against the saving. */
enum { MAX_STRATA = 8, MIN_PAIRS = 4, MAX_PAIRS = 16, MAX_ROUNDS = 4 };
#define WANTED_ERROR 0.08

typedef struct {
    BtTrialUnit **units;
    guint count;
    double sum, squares;
} Stratum;

typedef struct {
    BtScratch *scratch;
    const GPtrArray *units;
    const BtNewPch *pch;
    char *pch_name, *pch_file;      /* the first is what is included, and has only an #error */
    GPtrArray *written;             /* the project's own precompiled headers in the overlays */
    Stratum strata[MAX_STRATA + 1]; /* after those of units, one for building the new header */
    guint stratum_count, round;
    atomic_bool is_core_taken[CPU_SETSIZE];
    BtVerdict *verdicts; /* one for each piece of parallel work */
} Timing;

static bool run(const Timing *timing, const BtTrialUnit *unit, BtRun how, double *cpu_seconds,
                BtVerdict *verdict, GError **error)
{
    g_auto(BtProcessResult) result = {0};

    if (!bt_scratch_run(timing->scratch, unit, how, &result, error))
        return false;
    *cpu_seconds = result.cpu_seconds;
    if (!result.passed && !verdict->detail)
        *verdict = (BtVerdict){how.side == BT_BEFORE ? BT_PROOF_FAILS_BEFORE : BT_PROOF_FAILS, unit,
                               bt_scratch_first_error(timing->scratch, unit, result.output, NULL)};
    return true;
}

/* With the options that CMake would add. */
static bool compile(const Timing *timing, const BtTrialUnit *unit, BtSide side, const char *action,
                    double *cpu_seconds, BtVerdict *verdict, GError **error)
{
    const char *const *alone = BT_CHOICES(action);
    const char *const *clang =
        BT_CHOICES(action, "-Xclang", "-include-pch", "-Xclang", timing->pch_file);
    const char *const *gcc =
        BT_CHOICES(action, "-Werror=invalid-pch", "-include", timing->pch_name);
    g_autofree char *output = g_strdup_printf("%s/%d.o", unit->folder, side);
    const BtRun how = {side, .output = output,
                       .options = side == BT_BEFORE || !timing->pch ? alone
                                  : unit->is_clang                  ? clang
                                                                    : gcc};

    return run(timing, unit, how, cpu_seconds, verdict, error);
}

static bool build_new_pch(const Timing *timing, double *cpu_seconds, BtVerdict *verdict,
                          GError **error)
{
    const BtTrialUnit *model = timing->pch->model;
    const char *language = bt_equal(model->line->language, "C") ? "-xc-header" : "-xc++-header";
    g_autofree char *empty = g_strconcat(timing->scratch->top, "/empty", NULL);
    const BtRun how = {BT_AFTER, false,
                       BT_CHOICES("-c", language, "-include", timing->pch->text,
                                  model->is_clang ? "-fpch-instantiate-templates" : NULL),
                       empty, timing->pch_file};

    return g_file_set_contents(empty, "\n", -1, error) &&
           run(timing, model, how, cpu_seconds, verdict, error);
}

static bool try_new_pch(void *context, guint index, GError **error)
{
    const Timing *timing = context;
    BtTrialUnit *unit = timing->units->pdata[index];
    double cpu_seconds = 0;

    bt_progress("%s: using it in %u of %u files", timing->scratch->label, index,
                timing->units->len);
    bool ok = compile(timing, unit, BT_AFTER, "-fsyntax-only", &cpu_seconds,
                      &timing->verdicts[index], error);
    unit->likely_saving = unit->before.cpu_seconds - cpu_seconds;
    return ok;
}

static bool uses(const BtCommandLine *unit, const BtCommandLine *maker)
{
    g_autofree char *header = g_strndup(maker->output, strlen(maker->output) - strlen(".gch"));

    BT_EACH_POINTER (char, word, unit->options) {
        if (*word != '-' && g_str_has_suffix(header, word))
            return true;
    }
    return false;
}

/* Builds, on both sides, the precompiled headers that the project already has for these units. */
static bool build_own_pchs(Timing *timing, BtVerdict *verdict, GError **error)
{
    BT_EACH_POINTER (BtTrialUnit, maker, timing->scratch->units) {
        bool is_used = false;
        double cpu_seconds;

        for (guint i = 0; bt_makes_pch(maker->line) && !is_used && i < timing->units->len; i++) {
            const BtTrialUnit *unit = timing->units->pdata[i];
            is_used = unit == maker || uses(unit->line, maker->line);
        }
        for (BtSide side = 0; is_used && maker->line->compiler && side < BT_SIDES; side++) {
            g_autofree char *real = g_path_get_dirname(maker->line->output);
            g_autofree char *folder = bt_overlay_path(timing->scratch->overlays[side], real);

            if (!folder)
                continue;
            char *output = g_build_filename(folder, bt_path_name(maker->line->output), NULL);
            g_ptr_array_add(timing->written, output);
            if (!bt_scratch_prepare(timing->scratch, maker, error) ||
                !run(timing, maker, (BtRun){side, false, BT_CHOICES("-c"), .output = output},
                     &cpu_seconds, verdict, error))
                return false;
        }
    }
    return true;
}

typedef struct {
    const Timing *timing;
    const BtTrialUnit *unit;
    double seconds[BT_SIDES];
    BtVerdict verdicts[BT_SIDES];
    GError *errors[BT_SIDES];
} Pair;

static void time_side(void *context, guint side)
{
    Pair *pair = context;

    compile(pair->timing, pair->unit, side, "-c", &pair->seconds[side], &pair->verdicts[side],
            &pair->errors[side]);
}

/* A machine's speed changes from second to second. Two compiles that take turns on one core meet
 * the same changes. */
static bool time_pair(Timing *timing, Pair *pair, GError **error)
{
    cpu_set_t allowed, one;
    int core = 0;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return bt_fail_errno(error, "cannot find out which cores are available");
    while (!CPU_ISSET(core, &allowed) || atomic_exchange(&timing->is_core_taken[core], true))
        core = (core + 1) % CPU_SETSIZE;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    bool ok = sched_setaffinity(0, sizeof one, &one) == 0;
    if (ok)
        bt_parallel(BT_SIDES, BT_SIDES, time_side, pair);
    timing->is_core_taken[core] = false;
    return (ok && sched_setaffinity(0, sizeof allowed, &allowed) == 0) ||
           bt_fail_errno(error, "cannot choose a core");
}

static bool time_stratum(void *context, guint index, GError **error)
{
    Timing *timing = context;
    Stratum *stratum = &timing->strata[index];
    /* Multiples of the golden ratio spread any number of rounds evenly over the stratum. */
    guint pick = (guint)(fmod(0.2 + 0.618034 * timing->round, 1) * stratum->count);
    Pair pair = {timing, stratum->units[pick]};
    bool ok = time_pair(timing, &pair, error);

    for (BtSide side = 0; side < BT_SIDES; side++) {
        ok = ok && bt_check(pair.errors[side], error);
        g_clear_error(&pair.errors[side]);
        if (timing->verdicts[index].detail)
            bt_verdict_clear(&pair.verdicts[side]);
        else
            timing->verdicts[index] = pair.verdicts[side];
    }
    double saved = pair.seconds[BT_BEFORE] - pair.seconds[BT_AFTER];
    stratum->sum += saved;
    stratum->squares += saved * saved;
    return ok;
}

static BtSaving estimate(const Timing *timing)
{
    BtSaving saving = {0};
    double rounds = timing->round, variance = 0;

    for (guint i = 0; i < timing->stratum_count + (timing->pch != NULL); i++) {
        const Stratum *it = &timing->strata[i];
        double mean = it->sum / rounds;

        saving.cpu_seconds += it->count * mean;
        saving.pairs += it->units ? timing->round : 0;
        variance += pow(it->count, 2) * (it->squares / rounds - mean * mean) / fmax(rounds - 1, 1);
        for (guint k = 0; it->units && k < it->count; k++)
            it->units[k]->saving = mean;
    }
    saving.standard_error = sqrt(fmax(variance, 0));
    return saving;
}

/* Runs the work, and keeps the first verdict against the change. */
static bool run_all(Timing *timing, guint count, bool (*work)(void *, guint, GError **),
                    BtVerdict *verdict, GError **error)
{
    g_autofree BtVerdict *verdicts = timing->verdicts = g_new0(BtVerdict, count);
    bool ok = bt_scratch_each(timing->scratch, count, work, timing, error);

    for (guint i = 0; i < count; i++) {
        if (verdicts[i].detail && !verdict->detail)
            *verdict = verdicts[i];
        else
            bt_verdict_clear(&verdicts[i]);
    }
    return ok;
}

static bool time_new_pch(Timing *timing, BtVerdict *verdict, GError **error)
{
    Stratum *own = &timing->strata[timing->stratum_count];
    double cpu_seconds = 0;
    bool ok = build_new_pch(timing, &cpu_seconds, verdict, error);

    own->count = 1;
    own->sum -= cpu_seconds;
    own->squares += cpu_seconds * cpu_seconds;
    return ok;
}

static int by_likely_saving(const void *a, const void *b)
{
    return BT_COMPARE((*(BtTrialUnit *const *)a)->likely_saving,
                      (*(BtTrialUnit *const *)b)->likely_saving);
}

static bool is_settled(const Timing *timing, BtSaving saving)
{
    return timing->round >= 2 && saving.pairs >= MIN_PAIRS &&
           (saving.standard_error <= WANTED_ERROR * saving.cpu_seconds ||
            saving.cpu_seconds < -saving.standard_error || saving.pairs >= MAX_PAIRS ||
            timing->round == MAX_ROUNDS);
}

static bool measure(Timing *timing, GPtrArray *units, BtSaving *saving, BtVerdict *verdict,
                    GError **error)
{
    timing->stratum_count = MIN(units->len, MAX_STRATA);
    if (timing->pch) {
        if (!g_file_set_contents(timing->pch_name, "#error the precompiled header is not used\n",
                                 -1, error) ||
            !time_new_pch(timing, verdict, error) ||
            (!verdict->detail && !run_all(timing, units->len, try_new_pch, verdict, error)))
            return false;
    } else if (!build_own_pchs(timing, verdict, error)) {
        return false;
    }
    g_ptr_array_sort(units, by_likely_saving);
    for (guint i = 0, from = 0; i < timing->stratum_count; i++) {
        guint to = (i + 1) * units->len / timing->stratum_count;

        timing->strata[i] = (Stratum){(BtTrialUnit **)units->pdata + from, to - from};
        from = to;
    }
    while (!verdict->detail && !is_settled(timing, *saving)) {
        bt_progress("%s: timing, round %u", timing->scratch->label, timing->round + 1);
        if ((timing->pch && timing->round > 0 && !time_new_pch(timing, verdict, error)) ||
            !run_all(timing, timing->stratum_count, time_stratum, verdict, error))
            return false;
        timing->round++;
        *saving = estimate(timing);
    }
    return true;
}

bool bt_measure_saving(BtScratch *scratch, const GPtrArray *units, const BtNewPch *pch,
                       BtSaving *saving, BtVerdict *verdict, GError **error)
{
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *name = g_strconcat(scratch->top, "/precompiled.h", NULL);
    g_autofree char *file = g_strconcat(name, ".gch", NULL);
    Timing timing = {scratch, timed, pch, name, file, written};

    *saving = (BtSaving){0};
    /* A source that an include was moved to reads what it read before. */
    BT_EACH_POINTER (BtTrialUnit, unit, units) {
        unit->saving = 0;
        if (!unit->is_moved_to)
            g_ptr_array_add(timed, unit);
    }
    bool ok = timed->len == 0 || measure(&timing, timed, saving, verdict, error);
    BT_EACH_POINTER (char, path, written) {
        if (unlink(path) != 0 && errno != ENOENT && ok)
            ok = bt_fail_errno(error, "cannot remove %s", path);
    }
    return ok;
}
