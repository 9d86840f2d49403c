#include "analysis/explain/blame.h"

#include "analysis/explain/inputs.h"
#include "analysis/explain/runs.h"
#include "analysis/stats.h"
#include "base/text.h"

#define MIN_BYTES_SHARE 0.03 /* of a compile's inputs, for an include to be named */
#define MIN_EFFECT 0.05      /* as a logarithm */
#define MIN_SPLIT 0.3        /* of a change, for a second cause */
#define SURE 2.5             /* standard errors */
enum { COMMANDS_SAMPLED = 2000 };

/* A new compiler or a change of flags, with what it did where the inputs stayed. */
typedef struct {
    BtCause cause;
    BtCulprit *culprit;
    double before, delta; /* summed over those commands */
    guint commands, changed;
    BtLineFit edited; /* CPU time after against before, where the inputs changed too */
} Tooling;

typedef struct {
    const BtExplaining *context;
    BtEvent *event;
    BtInputs *inputs;
    double *deltas;       /* for each command: its change, or 0 */
    GHashTable *toolings; /* by the new compiler, or the change of flags */
    GHashTable *culprits; /* by BtInclude, or BtInputFile */
    GHashTable *readers;  /* a BtCulprit to the Readers that it is still to count */
    double *scores;       /* for each file: how well an edit of it accounts for the changes */
} Blaming;

typedef struct {
    const BtEvidence *evidence;
    guint file, other;
} Readers;

static Tooling *tooling_of(Blaming *self, const BtRuns *runs)
{
    bool retooled = bt_compiler_differs(runs->before, runs->after);
    const char *name =
        retooled ? bt_compiler_of(runs->after, runs->before)
                 : bt_flags_change(self->context->flags, runs->before->line, runs->after->line);
    Tooling *tooling = name ? g_hash_table_lookup(self->toolings, name) : NULL;

    if (name && !tooling) {
        BtCulprit culprit = {retooled ? BT_SIGN_COMPILER : BT_SIGN_FLAGS,
                             NULL,
                             name,
                             retooled ? bt_compiler_of(runs->before, runs->after) : NULL,
                             .row = runs->row,
                             .since = runs->since};
        tooling = g_new(Tooling, 1);
        *tooling = (Tooling){retooled ? BT_CAUSE_TOOLCHAIN : BT_CAUSE_FLAGS,
                             bt_event_add_culprit(self->event, culprit)};
        g_hash_table_insert(self->toolings, (char *)name, tooling);
    }
    return tooling;
}

static BtInputSet set_of(const Blaming *self, guint row, guint column)
{
    return (BtInputSet){self->context->history->column[column].evidence,
                        bt_run_at(self->context, row, column)->set};
}

/* With `backwards`, what the earlier run had that the later one lacks. */
static BtInputChange compare_inputs(const Blaming *self, const BtRuns *runs, bool backwards)
{
    BtInputSet before = set_of(self, runs->row, runs->since);
    BtInputSet after = set_of(self, runs->row, runs->column);

    if (!runs->before->inputs_hash || !runs->after->inputs_hash ||
        runs->before->inputs_hash == runs->after->inputs_hash)
        return (BtInputChange){NULL};
    return bt_compare_inputs(self->inputs, backwards ? before : after, backwards ? after : before,
                             bt_compiler_differs(runs->before, runs->after));
}

static bool has_edits(const BtInputChange *change)
{
    return change->edited && change->edited->len > 0;
}

static guint sampling_stride(const Blaming *self)
{
    return 1 + bt_step_count(self->context->history, BT_STEP_COMMAND) / COMMANDS_SAMPLED;
}

static void survey_toolings(Blaming *self)
{
    const BtJobHistory *history = self->context->history;
    BtRuns runs;

    for (guint row = 1; row < bt_step_count(history, BT_STEP_COMMAND);
         row += sampling_stride(self)) {
        Tooling *tooling = bt_find_runs(self->context, row, &runs) ? tooling_of(self, &runs) : NULL;
        if (!tooling || !bt_is_compile(self->context, row))
            continue;
        BtInputChange change = compare_inputs(self, &runs, false);
        if (has_edits(&change)) {
            bt_line_fit_add(&tooling->edited, runs.before->cpu_seconds, runs.after->cpu_seconds);
            continue;
        }
        tooling->commands++;
        tooling->changed += self->deltas[row] != 0;
        tooling->delta += self->deltas[row];
        tooling->before +=
            bt_step_value(history, BT_STEP_COMMAND, row, runs.column) - self->deltas[row];
    }
}

/* A file scores the changes of the compiles that read it, as far as its readers did change. */
static void score_files(Blaming *self, guint column)
{
    const BtJobHistory *history = self->context->history;
    guint files = history->column[column].evidence->files->len;
    g_autofree double *readers = g_new0(double, files);
    g_autofree double *changed = g_new0(double, files);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(guint));
    guint stride = sampling_stride(self);

    self->scores = g_new0(double, files);
    for (guint row = 1; row < bt_step_count(history, BT_STEP_COMMAND); row++) {
        BtInputSet set = set_of(self, row, column);
        bool moved = self->deltas[row] != 0;
        if (!set.set || (!moved && row % stride))
            continue;
        bt_list_inputs(set, list);
        for (guint i = 0; i < list->len; i++) {
            guint file = g_array_index(list, guint, i);
            readers[file] += moved ? 1 : stride;
            changed[file] += moved;
            self->scores[file] += fabs(self->deltas[row]);
        }
    }
    for (guint file = 0; file < files; file++)
        self->scores[file] *= readers[file] > 0 ? pow(changed[file] / readers[file], 2) : 0;
}

static BtCulprit *find_culprit(Blaming *self, const void *key, BtCulprit culprit, Readers readers)
{
    BtCulprit *found = g_hash_table_lookup(self->culprits, key);

    if (!found) {
        Readers *copy = g_new(Readers, 1);
        *copy = readers;
        found = bt_event_add_culprit(self->event, culprit);
        g_hash_table_insert(self->culprits, (void *)key, found);
        g_hash_table_insert(self->readers, found, copy);
    }
    return found;
}

static BtCulprit *blame_edit(Blaming *self, const BtRuns *runs, const GArray *edited)
{
    const BtEvidence *evidence = set_of(self, runs->row, runs->column).evidence;
    guint best = g_array_index(edited, guint, 0);

    if (edited->len > 1 && !self->scores && runs->column == self->event->until)
        score_files(self, runs->column);
    for (guint i = 1; self->scores && runs->column == self->event->until && i < edited->len; i++) {
        guint file = g_array_index(edited, guint, i);
        best = self->scores[file] > self->scores[best] ? file : best;
    }
    const BtInputFile *file = evidence->files->pdata[best];
    return find_culprit(
        self, file, (BtCulprit){BT_SIGN_EDIT, file->path, .row = runs->row, .since = runs->since},
        (Readers){evidence, best, best});
}

/* NULL if no file that the command read was edited. Sets *bytes to what an include brought. */
static BtCulprit *blame_inputs(Blaming *self, const BtRuns *runs, bool fell, double *bytes)
{
    BtInputChange change = compare_inputs(self, runs, fell);
    const BtCommandRun *smaller = fell ? runs->after : runs->before;

    *bytes = 0;
    if (!has_edits(&change))
        return NULL;
    const BtEvidence *evidence =
        set_of(self, runs->row, fell ? runs->since : runs->column).evidence;
    const BtInputFile *included = evidence->files->pdata[change.included];
    /* A header of the project can be costly for its templates, however short it is. */
    if (change.include && (change.bytes >= MIN_BYTES_SHARE * smaller->input_bytes ||
                           (*included->path != '/' && change.edited->len == 1))) {
        const BtInputFile *includer = evidence->files->pdata[change.includer];
        *bytes = change.bytes;
        return find_culprit(self, change.include,
                            (BtCulprit){BT_SIGN_INCLUDE, includer->path, change.include->name,
                                        .line = change.include->line, .gone = fell,
                                        .row = runs->row, .since = runs->since},
                            (Readers){evidence, change.includer, change.included});
    }
    change = fell ? compare_inputs(self, runs, false) : change;
    return has_edits(&change) ? blame_edit(self, runs, change.edited) : NULL;
}

/* How much of the change is the compiler's or the flags', where the inputs changed as well. */
static double tooling_part(const Tooling *tooling, const BtStepChange *change, const BtRuns *runs,
                           double bytes)
{
    double delta = bt_change_delta(change), part, error;
    double slope = bt_line_fit_slope(&tooling->edited, &error);

    if (tooling->commands > 0) {
        double effect = tooling->delta / tooling->before;
        part = fabs(effect) < MIN_EFFECT ? 0 : change->before * effect;
        /* Files respond to flags differently, so a remainder counts only if it is large or has an
         * include. */
        if (part != 0 && !bytes && fabs(delta - part) < 2 * fabs(part) + change->before / 2)
            return delta;
    } else if (tooling->cause == BT_CAUSE_FLAGS && !bt_flags_are_costly(tooling->culprit->name)) {
        part = 0;
    } else if (bytes && slope - 1 > SURE * error) {
        /* An include adds the same to each file, while these cost a share of its own time. */
        return fmin(change->before * (slope - 1), delta);
    } else {
        /* An include is taken to cost as much for each byte as the rest of the inputs do. */
        part = delta -
               copysign(fmin(change->after * bytes / runs->after->input_bytes, fabs(delta)), delta);
    }
    if (fabs(part) < MIN_SPLIT * fabs(delta) && tooling->commands == 0)
        return 0;
    return part;
}

static void blame_command(Blaming *self, guint index)
{
    BtStepChange *change = bt_change_at(self->event->changes, index);
    double delta = bt_change_delta(change), bytes;
    BtRuns runs;

    if (!(change->by_size ? bt_find_run_after_hit : bt_find_runs)(self->context, change->row,
                                                                  &runs))
        return;
    bool has_inputs = runs.before->inputs_hash && runs.after->inputs_hash;
    const Tooling *tooling = tooling_of(self, &runs);
    const BtCulprit *edit = blame_inputs(self, &runs, delta < 0, &bytes);
    double part = !tooling ? 0 : edit ? tooling_part(tooling, change, &runs, bytes) : delta;

    /* With the inputs unknown, flags are ruled out if most commands that have them did not
     * change. */
    if (tooling && !has_inputs && tooling->changed * 3 < tooling->commands)
        part = 0;
    if (tooling && part != 0 && part != delta) {
        BtStepChange other = *change;
        other.after = change->before += part;
        other.cause = tooling->cause;
        other.culprit = tooling->culprit;
        other.measured = true;
        change = bt_change_at(g_array_append_val(self->event->changes, other), index);
    }
    change->measured |= has_inputs;
    change->culprit = part == delta && tooling ? tooling->culprit : edit ? edit : change->culprit;
    if (part == delta && tooling)
        change->cause = tooling->cause;
    else if (has_inputs && runs.before->inputs_hash != runs.after->inputs_hash)
        change->cause = BT_CAUSE_CODE;
}

/* Counting takes a look at every compile, so it is done for the few that can be named. */
static void count_readers(const Blaming *self)
{
    g_autoptr(GHashTable) amounts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double total = 0;
    GHashTableIter iter;
    void *culprit, *amount;

    for (guint i = 0; i < self->event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(self->event->changes, i);
        if (!g_hash_table_contains(self->readers, it->culprit))
            continue;
        if (!g_hash_table_contains(amounts, it->culprit))
            g_hash_table_insert(amounts, (void *)it->culprit, g_new0(double, 1));
        *(double *)g_hash_table_lookup(amounts, it->culprit) += fabs(bt_change_delta(it));
        total += fabs(bt_change_delta(it));
    }
    g_hash_table_iter_init(&iter, amounts);
    while (g_hash_table_iter_next(&iter, &culprit, &amount)) {
        const Readers *it = g_hash_table_lookup(self->readers, culprit);
        if (*(double *)amount >= total / 10)
            ((BtCulprit *)culprit)->count =
                bt_count_readers(self->inputs, it->evidence, it->file, it->other);
    }
}

static bool is_open(const BtStepChange *change)
{
    return change->kind == BT_STEP_COMMAND && change->row && change->cause == BT_CAUSE_NONE;
}

void bt_blame_commands(const BtExplaining *context)
{
    g_autofree double *deltas = g_new0(double, bt_step_count(context->history, BT_STEP_COMMAND));
    g_autoptr(BtInputs) inputs = bt_inputs_new();
    g_autoptr(GHashTable) toolings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) culprits = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) readers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Blaming self = {context, context->event, inputs, deltas, toolings, culprits, readers};
    guint count = self.event->changes->len, open = 0;

    for (guint i = 0; i < count; i++) {
        const BtStepChange *it = bt_change_at(self.event->changes, i);
        if (is_open(it)) {
            deltas[it->row] += bt_change_delta(it);
            open++;
        }
    }
    if (open == 0)
        return;
    survey_toolings(&self);
    for (guint i = 0; i < count; i++) {
        if (is_open(bt_change_at(self.event->changes, i)))
            blame_command(&self, i);
    }
    count_readers(&self);
    g_free(self.scores);
}
