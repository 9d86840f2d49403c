#include "base/text.h"
#include "views/baseline.h"
#include "views/cells.h"
#include "views/changes/pace.h"
#include "views/choice.h"
#include "views/metric.h"
#include "views/table.h"

#include <inttypes.h>
#include <string.h>

/* Earlier builds tell what a cached file takes when it is really compiled. */
enum { EARLIER_BUILDS = 8 };
enum { FEWEST_DIGITS = 4 }; /* of a commit, as in git */
#define FEW_SHARED 0.5
#define SAME_COMPILE 0.2 /* as a logarithm */

static const BtParamSpec params[] = {
    {"base", "ID",
     "The build to compare with, or a commit of the same job (default: the one before, or the fork "
     "point's)"},
    {"step", "STEP", "Break the difference down by these steps only", bt_step_kind_names, true},
    {"within", "KEY", "Break down this section or target, not the build"},
    {"metric", "METRIC",
     "seconds (the default), cpu_seconds, peak_rss, size or a test's measurement"},
    {NULL},
};

static const BtColumn columns[] = {
    {"step", BT_COLUMN_TEXT, BT_BRIEF},
    {"key", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"before", BT_COLUMN_AMOUNT, BT_BRIEF},
    {"after", BT_COLUMN_AMOUNT, BT_BRIEF},
    {"delta", BT_COLUMN_AMOUNT, BT_BRIEF},
    {"cause", BT_COLUMN_TEXT, BT_BRIEF},
    {"note", BT_COLUMN_TEXT, BT_BRIEF},
    {"target", BT_COLUMN_TEXT},
    {"base", BT_COLUMN_NUMBER},
    {"build", BT_COLUMN_NUMBER},
    {NULL},
};

typedef struct {
    BtStepKind kind;
    BtDifference it; /* row 0, but for the build, is what the other rows leave over */
    const char *note;
} Row;

typedef struct {
    const BtJobHistory *history;
    BtFlags *flags;
    BtSides sides;
    BtCommonMove move;
    const char *within;
    GArray *rows;
} Comparing;

static const char *key_of(const Comparing *self, BtStepKind kind, guint row)
{
    if (row == 0 && kind != BT_STEP_BUILD)
        return kind == BT_STEP_SECTION ? "(outside sections)" : "(no target)";
    return self->history->of[kind].keys->pdata[row];
}

static double last_real_compile(const Comparing *self, guint row)
{
    double seconds = NAN;

    for (guint i = self->sides.before[0]; isnan(seconds) && i-- > 0;)
        seconds = bt_real_value(self->history, BT_STEP_COMMAND, row, i);
    return seconds;
}

static void add_command(const Comparing *self, Row row)
{
    BtDifference *it = &row.it;
    bool missed = bt_was_cached(self->history, it->row, self->sides.before[0]) &&
                  !bt_was_cached(self->history, it->row, self->sides.after[0]);
    double real = missed ? last_real_compile(self, it->row) : NAN;

    /* A miss costs what the file took before. Only what it takes beyond that is the code's. */
    if (log(it->after / real) > SAME_COMPILE) {
        Row miss = {row.kind, {it->row, it->before, real, BT_CAUSE_CACHE}, "a cache miss"};
        g_array_append_val(self->rows, miss);
        *it = (BtDifference){it->row, real, it->after, BT_CAUSE_CODE};
        row.note = "against its last real compile";
    }
    const char *flags = bt_flags_change(self->flags, it->row, &self->sides);
    if (flags && it->cause != BT_CAUSE_CACHE) {
        it->cause = BT_CAUSE_FLAGS;
        row.note = flags;
    }
    g_array_append_val(self->rows, row);
}

static bool is_listed(const Comparing *self, BtStepKind kind, guint row)
{
    const BtJobHistory *history = self->history;
    const char *key = history->of[kind].keys->pdata[row], *within = self->within;

    if (!key || (kind == BT_STEP_COMMAND && history->roles[row] == BT_ROLE_ENCLOSING))
        return false;
    if (!within)
        return kind != BT_STEP_SECTION || history->of[kind].forms[row] == 0;
    if (kind == BT_STEP_COMMAND)
        return history->targets[row] &&
               bt_equal(key_of(self, BT_STEP_TARGET, history->targets[row]), within);
    return kind == BT_STEP_SECTION && history->of[kind].forms[row] > 0 &&
           g_str_has_prefix(key, within) && key[strlen(within)] == '/' &&
           !strchr(key + strlen(within) + 1, '/');
}

static void add_kind(const Comparing *self, BtStepKind kind)
{
    for (guint i = 0; i < self->history->of[kind].rows; i++) {
        Row row = {kind, bt_difference_of(self->history, kind, i, &self->sides)};
        if (!is_listed(self, kind, i) || (isnan(row.it.before) && isnan(row.it.after)))
            continue;
        if (row.it.cause == BT_CAUSE_CODE &&
            bt_move_explains(&self->move, row.it.before, row.it.after))
            row.it.cause = self->move.cause;
        if (kind == BT_STEP_COMMAND)
            add_command(self, row);
        else
            g_array_append_val(self->rows, row);
    }
}

static BtDifference sum_of(const Comparing *self, BtStepKind kind)
{
    BtDifference sum = {0, NAN, NAN};

    for (guint i = 0; i < self->rows->len; i++) {
        const Row *row = &g_array_index(self->rows, Row, i);
        if (row->kind == kind) {
            sum.before = fmax(sum.before, 0) + fmax(row->it.before, 0);
            sum.after = fmax(sum.after, 0) + fmax(row->it.after, 0);
        }
    }
    return sum;
}

/* Makes the rows of this kind add up to `whole`. */
static void add_rest(const Comparing *self, BtStepKind kind, BtDifference whole)
{
    BtDifference sum = sum_of(self, kind);
    Row rest = {kind, {0, whole.before - sum.before, whole.after - sum.after, self->move.cause}};

    if (fabs(rest.it.before) > 1e-6 || fabs(rest.it.after) > 1e-6)
        g_array_append_val(self->rows, rest);
}

static BtDifference whole_of_sections(const Comparing *self)
{
    BtStepKind kind = self->within ? BT_STEP_SECTION : BT_STEP_BUILD;

    for (guint row = 0; row < self->history->of[kind].rows; row++) {
        if (bt_equal(self->history->of[kind].keys->pdata[row], bt_or(self->within, "")))
            return bt_difference_of(self->history, kind, row, &self->sides);
    }
    return (BtDifference){0, NAN, NAN};
}

static BtCause strongest(const double *effects)
{
    BtCause cause = BT_CAUSE_CODE;

    for (int i = 0; bt_cause_names[i]; i++)
        cause = fabs(effects[i]) > fabs(effects[cause]) ? (BtCause)i : cause;
    return cause;
}

/* A target, and the build, take the cause that moved their commands most. */
static void pass_causes_up(const Comparing *self)
{
    enum { CAUSES = BT_CAUSE_MACHINE + 1 };
    guint targets = MAX(self->history->of[BT_STEP_TARGET].rows, 1);
    g_autofree double *effects = g_new0(double, (size_t)(targets + 1) * CAUSES);
    double *of_build = effects + (size_t)targets * CAUSES;

    for (guint i = 0; i < self->rows->len; i++) {
        const Row *row = &g_array_index(self->rows, Row, i);
        if (row->kind != BT_STEP_COMMAND)
            continue;
        double delta = bt_delta(row->it.before, row->it.after);
        effects[self->history->targets[row->it.row] * CAUSES + row->it.cause] += delta;
        of_build[row->it.cause] += delta;
    }
    for (guint i = 0; i < self->rows->len; i++) {
        Row *row = &g_array_index(self->rows, Row, i);
        if (row->kind == BT_STEP_BUILD && row->it.cause == BT_CAUSE_CODE)
            row->it.cause = strongest(of_build);
        else if (row->kind == BT_STEP_TARGET && !isnan(row->it.before + row->it.after))
            row->it.cause = strongest(effects + (size_t)row->it.row * CAUSES);
    }
}

/* Returns a note if most of the commands ran in only one of the two builds. */
static char *note_few_shared(const BtJobHistory *history, const BtSides *sides)
{
    guint shared = 0, all = 0;

    for (guint row = 0; row < history->of[BT_STEP_COMMAND].rows; row++) {
        bool before = !isnan(bt_real_value(history, BT_STEP_COMMAND, row, sides->before[0]));
        bool after = !isnan(bt_real_value(history, BT_STEP_COMMAND, row, sides->after[0]));
        shared += before && after;
        all += before || after;
    }
    bool partial = history->partial[sides->before[0]] || history->partial[sides->after[0]];
    if (shared == all || (!partial && shared >= FEW_SHARED * all))
        return NULL;
    return g_strdup_printf("only %u of %u commands really ran in both builds, so the totals do "
                           "not compare",
                           shared, all);
}

static char *note_pruned(const BtBuild *base, const BtBuild *build)
{
    if (!base->pruned && !build->pruned)
        return NULL;
    return g_strdup_printf("build %" PRId64 " was pruned, so only sections and targets compare",
                           base->pruned ? base->id : build->id);
}

static int by_kind_then_size(const void *a, const void *b)
{
    const Row *left = a, *right = b;
    double ours = fabs(bt_delta(left->it.before, left->it.after));
    double theirs = fabs(bt_delta(right->it.before, right->it.after));

    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : BT_COMPARE(theirs, ours);
}

static void write_rows(const BtViewCall *call, const Comparing *self, const BtBuild *base,
                       const BtBuild *build)
{
    g_autofree char *pruned = note_pruned(base, build);
    g_autofree char *warning = pruned ? NULL : note_few_shared(self->history, &self->sides);
    BtWanted steps = bt_params_get_all(call->params, "step");

    for (guint i = 0; i < self->rows->len; i++) {
        const Row *row = &g_array_index(self->rows, Row, i);
        const BtDifference *it = &row->it;
        guint target = row->kind == BT_STEP_COMMAND ? self->history->targets[it->row] : 0;
        bool warned = row->kind == BT_STEP_BUILD || it->cause == BT_CAUSE_CACHE || !it->row ||
                      isnan(it->before + it->after);

        if (bt_is_wanted(steps, bt_step_kind_names[row->kind]) &&
            !bt_table_add(
                call->table,
                BT_VALUES(bt_text(bt_step_kind_names[row->kind]),
                          bt_text(key_of(self, row->kind, it->row)), bt_real(bt_tidy(it->before)),
                          bt_real(bt_tidy(it->after)),
                          bt_real(bt_tidy(bt_delta(it->before, it->after))),
                          bt_text(bt_cause_names[it->cause]),
                          bt_text(bt_or(row->note, warned ? bt_or(pruned, warning) : NULL)),
                          bt_text(target ? key_of(self, BT_STEP_TARGET, target) : NULL),
                          bt_int(base->id), bt_int(build->id))))
            return;
    }
}

static bool verify_metric(const BtViewCall *call, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        bt_store_find_jobs(call->store, &(BtBuildFilter){.job_id = build->job_id}, error);

    return jobs && bt_verify_metric(&(BtMetricSearch){call, jobs, BT_CHOICES(NULL)},
                                    bt_params_get(call->params, "metric"), error);
}

static bool compare(const BtViewCall *call, const BtJobHistory *history, const BtBuild *base,
                    const BtBuild *build, GError **error)
{
    g_autoptr(BtFlags) flags = bt_flags_new(history);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    Comparing self = {history,
                      flags,
                      {{history->columns - 2}, {history->columns - 1}, 1, 1},
                      .within = bt_params_get(call->params, "within"),
                      .rows = rows};
    static const BtStepKind witnesses[] = {BT_STEP_COMMAND, BT_STEP_TARGET, BT_STEP_TEST,
                                           BT_STEP_SECTION};

    for (size_t i = 0; i < G_N_ELEMENTS(witnesses) && self.move.shift == 0; i++)
        self.move = bt_common_move(history, flags, witnesses[i], &self.sides);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        add_kind(&self, (BtStepKind)kind);
    if (rows->len == 0 && !verify_metric(call, build, error))
        return false;
    if (rows->len == 0 && self.within)
        return bt_fail(error, BT_ERROR_NOT_FOUND,
                       "neither build has steps in a section or target '%s'", self.within);
    if (rows->len == 0)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "no step of either build has the metric '%s'",
                       history->metric);
    if (history->is_time) {
        add_rest(&self, BT_STEP_SECTION, whole_of_sections(&self));
        add_rest(&self, BT_STEP_TARGET, sum_of(&self, BT_STEP_COMMAND));
    }
    if (!isnan(sum_of(&self, BT_STEP_COMMAND).before))
        pass_causes_up(&self);
    g_array_sort(rows, by_kind_then_size);
    write_rows(call, &self, base, build);
    return true;
}

static void add_column(GPtrArray *all, const BtBuild *build)
{
    GPtrArray *column = g_ptr_array_new();

    g_ptr_array_add(column, (BtBuild *)build);
    g_ptr_array_insert(all, 0, column);
}

/* Adds, in front, the builds that count among those of the line that lead up to `build`. */
static bool add_earlier(BtStore *store, const BtJob *job, const BtLine *line, const BtBuild *build,
                        GPtrArray *all, GError **error)
{
    bool at_fork;
    int length = bt_baseline_length(store, job, line, build, &at_fork, error);

    for (int i = length; i-- > 0 && all->len < EARLIER_BUILDS + 2;) {
        const BtBuild *earlier = bt_point_counted_build(&g_array_index(line->points, BtPoint, i));
        if (earlier)
            add_column(all, earlier);
    }
    return length >= 0;
}

/* A commit may begin with digits alone, so a number that is no build's is tried as one. */
static BtBuild *choose_base(const BtViewCall *call, const BtBuild *build, const char *wanted,
                            GError **error)
{
    int64_t id;

    if (bt_parse_int(wanted, &id) && id > 0) {
        bool may_be_commit = strlen(wanted) >= BT_DIGITS_IN_PROSE;
        BtBuild *base = bt_choose_build_by(call->store, (BtBuildFilter){.id = id},
                                           may_be_commit ? NULL : error);
        if (base || !may_be_commit)
            return base;
    } else if (strlen(wanted) < FEWEST_DIGITS) {
        bt_fail(error, BT_ERROR_USAGE,
                "the base is a build's id, or at least %d digits of a commit; not '%s'",
                FEWEST_DIGITS, wanted);
        return NULL;
    }
    return bt_choose_build_by(call->store,
                              (BtBuildFilter){.job_id = build->job_id, .commit = wanted}, error);
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    const char *wanted = bt_params_get(call->params, "base");
    g_autoptr(BtBuild) named = build && wanted ? choose_base(call, build, wanted, error) : NULL;

    if (!build || (wanted && !named))
        return false;
    const BtBuild *newer = named ? named : build;
    g_autoptr(BtJob) job = bt_store_job_of(call->store, newer, error);
    g_autoptr(BtLine) line = job ? bt_line_load(call->store, job, NULL, NULL, error) : NULL;

    add_column(all, build);
    if (named)
        add_column(all, named);
    if (!line || !add_earlier(call->store, job, line, newer, all, error))
        return false;
    if (all->len < 2)
        return bt_fail(error, BT_ERROR_NOT_FOUND,
                       "there is no earlier build to compare with; name one as the base");

    const BtBuild *base = ((const GPtrArray *)all->pdata[all->len - 2])->pdata[0];
    g_autofree char *pruned = note_pruned(base, build);
    BtWanted steps = bt_params_get_all(call->params, "step");
    if (pruned && !bt_is_wanted(steps, "build") && !bt_is_wanted(steps, "section") &&
        !bt_is_wanted(steps, "target"))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "%s", pruned);

    const char *metric = bt_or(bt_params_get(call->params, "metric"), "seconds");
    g_autoptr(BtJobHistory) history = bt_job_history_load(call->store, all, metric, false, error);
    return history && compare(call, history, base, build, error);
}

const BtView bt_view_compare = {
    .name = "compare",
    .summary = "Break the difference between two builds down, with causes",
    .examples = "buildtrend compare --commit 3f9a2c1 --step target --limit 10\n"
                "buildtrend compare --base 41 --build 42 --within core",
    .params = params,
    .columns = columns,
    .run = run,
};
