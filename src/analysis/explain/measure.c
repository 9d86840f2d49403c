#include "analysis/explain/measure.h"

#include "analysis/explain/runs.h"
#include "analysis/stats.h"

/* All of these are logarithms of ratios. */
#define SAME_MEMORY BT_SAME_PAGE_FAULTS
#define CLEARLY_MORE 0.05     /* page faults, or bytes of input */
#define MIN_OTHER_CHANGE 0.05 /* of a metric that is no time */
#define USUAL_NOISE 0.08      /* of one command's time, where no controls show it */
#define MIN_NOISE 0.02
#define MIN_TIME_ALONE 0.4 /* for a change that only the time shows */
#define MIN_MOVE 0.15      /* of the machine */

#define CLOCK_SECONDS 0.008 /* by which a short command's time is uncertain */
#define MIN_SECONDS_ALONE 0.25
/* With no controls, work is taken to grow by at most this power of the memory's growth. */
#define STEEPEST 4
#define FLATTEST 0.5 /* and it always grows by this one */
enum { MIN_CONTROLS = 3 };

/* One command in two builds. */
typedef struct {
    guint row, since;
    const BtCommandRun *before, *after;
    double old_value, value;
    bool served;   /* a cache had it, so `after` is from another build and machine */
    bool same;     /* its inputs, line and compiler are */
    bool retooled; /* its line or compiler is not */
    double memory; /* how its page faults moved; NAN if they are not known */
} Pair;

typedef struct {
    double wall, cpu;    /* the machine's factors, as logarithms; `cpu` may be NAN */
    double noise, worst; /* how far the controls stray from it, usually and at most */
    guint controls;
    bool known;
} Machine;

bool bt_can_measure(const BtJobHistory *history, guint column)
{
    const BtCommandRun *runs = history->column[column].runs;

    for (guint row = 1; runs && row < bt_step_count(history, BT_STEP_COMMAND); row++) {
        if (runs[row].inputs_hash || runs[row].page_faults > 0)
            return true;
    }
    return false;
}

static bool pair_up(const BtExplaining *self, guint row, Pair *pair)
{
    BtRuns runs;

    if (!bt_find_runs(self, row, &runs))
        return false;
    const BtCommandRun *before = runs.before, *after = runs.after;
    bool retooled = bt_compiler_differs(before, after) ||
                    bt_flags_change(self->flags, before->line, after->line);

    *pair =
        (Pair){row,
               runs.since,
               before,
               after,
               bt_step_value(self->history, BT_STEP_COMMAND, row, runs.since),
               bt_step_value(self->history, BT_STEP_COMMAND, row, runs.column),
               .served = runs.column != self->event->until,
               .same = !retooled && after->inputs_hash && after->inputs_hash == before->inputs_hash,
               .retooled = retooled,
               .memory = logf(after->page_faults / before->page_faults)};
    /* A cache that misses also runs the preprocessor, which is no change of the work. */
    if ((before->cache == BT_CACHE_MISS) != (after->cache == BT_CACHE_MISS) &&
        fabsf(logf(after->peak_rss / before->peak_rss)) < SAME_MEMORY)
        pair->memory = 0;
    return pair->old_value > 0 && pair->value > 0 &&
           (isfinite(pair->memory) || (after->inputs_hash && before->inputs_hash));
}

bool bt_did_same_work(const BtExplaining *self, guint row)
{
    Pair pair;

    return pair_up(self, row, &pair) && (pair.same || fabs(pair.memory) < SAME_MEMORY);
}

static Pair *pair_at(const GArray *pairs, guint index)
{
    return &g_array_index(pairs, Pair, index);
}

/* Page faults also change with the size of pages, so they are compared with those of the controls.
 * With no controls, the peak memory and the inputs' size have to agree. */
static void discount_page_size(GArray *pairs, double *scratch)
{
    guint count = 0;

    for (guint i = 0; i < pairs->len; i++) {
        scratch[count] = pair_at(pairs, i)->memory;
        count += pair_at(pairs, i)->same && isfinite(scratch[count]);
    }
    double shift = count >= MIN_CONTROLS ? bt_quantile(scratch, count, 0.5) : 0;
    for (guint i = 0; i < pairs->len; i++) {
        Pair *it = pair_at(pairs, i);
        bool others_stayed =
            !it->retooled &&
            fabsf(logf(it->after->peak_rss / it->before->peak_rss)) < SAME_MEMORY / 2 &&
            !(fabsf(logf(it->after->input_bytes / it->before->input_bytes)) > SAME_MEMORY / 2);
        it->memory -= shift;
        if (others_stayed && (count < MIN_CONTROLS || fabs(shift) > SAME_MEMORY) &&
            isfinite(it->memory))
            it->memory = 0;
    }
}

static double wall_ratio(const Pair *pair)
{
    return log(pair->value / pair->old_value);
}

/* NAN if it is not known. */
static double cpu_ratio(const Pair *pair)
{
    double ratio = logf(pair->after->cpu_seconds / pair->before->cpu_seconds);

    return isfinite(ratio) ? ratio : NAN;
}

static double noise_of(const Pair *pair, double noise)
{
    double shortest = fmin(MIN(pair->old_value, pair->value),
                           fminf(pair->before->cpu_seconds, pair->after->cpu_seconds));

    return hypot(noise, CLOCK_SECONDS / MAX(shortest, CLOCK_SECONDS));
}

/* The ratio of the summed wall time to the summed CPU time, after over before. */
static double waiting_ratio(const GArray *pairs)
{
    double wall = 0, old_wall = 0, cpu = 0, old_cpu = 0;

    for (guint i = 0; i < pairs->len; i++) {
        const Pair *it = pair_at(pairs, i);
        if (isnan(cpu_ratio(it)) || it->served)
            continue;
        wall += it->value, old_wall += it->old_value;
        cpu += it->after->cpu_seconds, old_cpu += it->before->cpu_seconds;
    }
    return log(wall / cpu / (old_wall / old_cpu));
}

static Machine measure_machine(const GArray *pairs, double *scratch)
{
    g_autoptr(GPtrArray) controls = g_ptr_array_new();
    guint same = 0, cpus = 0;
    double weight = 0;

    for (guint i = 0; i < pairs->len; i++)
        same += pair_at(pairs, i)->same;
    for (guint i = 0; i < pairs->len; i++) {
        Pair *it = pair_at(pairs, i);
        if (!it->served && (it->same || ((same < MIN_CONTROLS || !it->after->inputs_hash) &&
                                         fabs(it->memory) < SAME_MEMORY)))
            g_ptr_array_add(controls, it);
    }
    for (guint i = 0; i < controls->len; i++) {
        scratch[i] = wall_ratio(controls->pdata[i]);
        weight += pow(noise_of(controls->pdata[i], USUAL_NOISE), -2);
    }
    Machine it = {bt_quantile(scratch, controls->len, 0.5), .controls = controls->len};
    for (guint i = 0; i < controls->len; i++) {
        scratch[cpus] = cpu_ratio(controls->pdata[i]);
        cpus += !isnan(scratch[cpus]);
    }
    it.cpu = bt_quantile(scratch, cpus, 0.5);
    for (guint i = 0; i < controls->len; i++) {
        const Pair *control = controls->pdata[i];
        double off = cpu_ratio(control) - it.cpu;
        scratch[i] = fabs(isnan(off) ? wall_ratio(control) - it.wall : off);
        it.worst = control->old_value >= MIN_SECONDS_ALONE ? MAX(it.worst, scratch[i]) : it.worst;
    }
    it.noise = MAX(1.5 * bt_quantile(scratch, controls->len, 0.5), MIN_NOISE);
    /* A few short commands count only if they moved far. Waiting shows on every command. */
    double error = 1 / sqrt(weight), waiting = waiting_ratio(pairs);
    bool sure = controls->len >= MIN_CONTROLS && error < USUAL_NOISE;
    it.known = sure || fabs(isnan(waiting) ? it.wall : it.cpu) > 4 * error;
    if (sure)
        return it;
    it.noise = USUAL_NOISE;
    it.cpu = it.known ? it.cpu : 0;
    it.wall = !isnan(waiting) ? it.cpu + waiting : it.known ? it.wall : 0;
    return it;
}

/* How far the command's own work changed, as a logarithm; 0 if nothing shows that it did. */
static double work_ratio(const BtExplaining *self, const Pair *pair, const Machine *machine,
                         double usual)
{
    double by_wall = wall_ratio(pair) - machine->wall, by_cpu = cpu_ratio(pair) - machine->cpu;
    double work = isnan(by_cpu) ? by_wall : by_cpu;
    double bytes = logf(pair->after->input_bytes / pair->before->input_bytes);
    double size = isfinite(pair->memory) ? pair->memory : bytes;
    bool size_moved = fabs(size) >= (isfinite(pair->memory) ? SAME_MEMORY : CLEARLY_MORE);

    /* Page faults do not move without work, whatever noise has done to the time. */
    if (size_moved && isfinite(pair->memory) && !pair->retooled && work / size < FLATTEST)
        return FLATTEST * size;
    if (size_moved && (pair->retooled || work * size > 0)) {
        double most = machine->known || pair->retooled ? INFINITY : STEEPEST * fabs(size);
        return CLAMP(work, -most, most);
    }
    /* A run that is several builds old had a machine of its own. */
    double bar =
        MAX(MAX(MIN_TIME_ALONE, 6 * noise_of(pair, machine->noise)), 1.25 * machine->worst);
    bar *= machine->known && pair->since == self->event->previous ? 1 : 2;
    /* With no controls, what most commands did may be due to the machine, in whole or in part. */
    work -= machine->known ? 0 : CLAMP(work, MIN(usual, 0), MAX(usual, 0));
    /* A command can also wait for something other than a core, which its CPU time does not show. */
    work = fabs(work) < bar && machine->known && by_wall > 2 * bar ? by_wall : work;
    return fabs(work) >= bar && fabs(pair->value * -expm1(-work)) >= MIN_SECONDS_ALONE ? work : 0;
}

static void add_change(const BtExplaining *self, guint row, guint since, double before,
                       double after, BtCause cause)
{
    guint column = self->event->column;
    BtStepChange change = {BT_STEP_COMMAND, row,    column, column,         since,           column,
                           column,          before, after,  .cause = cause, .measured = true};

    g_array_append_val(self->event->changes, change);
}

/* Drops the changes from `first` on if together they are within the noise of their times. */
static void drop_if_noise(const BtExplaining *self, guint first, const Machine *machine)
{
    GArray *changes = self->event->changes;
    double rises = 0, falls = 0, sum = 0, squares = 0;

    for (guint i = first; i < changes->len; i++) {
        const BtStepChange *it = bt_change_at(changes, i);
        *(it->after > it->before ? &rises : &falls) += fabs(bt_change_delta(it));
        sum += it->before;
        squares += pow(it->before * machine->noise, 2) + pow(CLOCK_SECONDS, 2);
    }
    double unsure = machine->known ? machine->noise / sqrt(machine->controls) : USUAL_NOISE / 2;
    if (MAX(rises, falls) < 3 * hypot(sqrt(squares), unsure * sum))
        g_array_set_size(changes, first);
}

static void measure_times(const BtExplaining *self, GArray *pairs)
{
    g_autofree double *scratch = g_new0(double, pairs->len);
    guint first = self->event->changes->len;
    bool is_certain = false;

    discount_page_size(pairs, scratch);
    Machine machine = measure_machine(pairs, scratch);
    for (guint i = 0; i < pairs->len; i++) {
        double by_cpu = cpu_ratio(pair_at(pairs, i)) - machine.cpu;
        scratch[i] = isnan(by_cpu) ? wall_ratio(pair_at(pairs, i)) - machine.wall : by_cpu;
    }
    double usual = pairs->len >= MIN_CONTROLS ? bt_quantile(scratch, pairs->len, 0.5) : 0;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *it = pair_at(pairs, i);
        double work =
            it->same ? 0
                     : work_ratio(self, it,
                                  it->served ? &(Machine){.noise = USUAL_NOISE} : &machine, usual);
        is_certain |= work != 0 && !it->retooled && fabs(it->memory) >= CLEARLY_MORE &&
                      it->after->inputs_hash;
        if (work != 0)
            add_change(self, it->row, it->since, it->value * exp(-work), it->value, BT_CAUSE_NONE);
    }
    if (!is_certain)
        drop_if_noise(self, first, &machine);

    double unsure = machine.known ? 3 * machine.noise / sqrt(machine.controls) : 0;
    /* The few commands that missed the cache say nothing about the whole build. */
    if (!self->comparable->partial[self->event->until] &&
        (machine.known || fabs(machine.wall) >= MIN_MOVE))
        self->event->move = (BtCommonMove){
            exp(machine.wall),
            fabs(machine.wall) >= MAX(MIN_MOVE, unsure) ? BT_CAUSE_MACHINE : BT_CAUSE_NONE,
            true,
            {machine.known ? BT_SIGN_CONTROLS : BT_SIGN_WAITING, .count = machine.controls}};
}

/* A compile that ran although nothing had changed since it last came from the cache. */
static void measure_misses(const BtExplaining *self)
{
    const BtEvent *event = self->event;

    for (guint row = 1; row < bt_step_count(self->history, BT_STEP_COMMAND); row++) {
        const BtCommandRun *before = bt_run_at(self, row, event->previous);
        const BtCommandRun *after = bt_run_at(self, row, event->column);
        double value = bt_real_value(self->comparable, BT_STEP_COMMAND, row, event->column);
        if (before->cache == BT_CACHE_HIT && value > 0 && after->inputs_hash &&
            after->inputs_hash == before->inputs_hash && !bt_compiler_differs(before, after) &&
            !bt_flags_change(self->flags, before->line, after->line))
            add_change(self, row, event->previous,
                       bt_step_value(self->history, BT_STEP_COMMAND, row, event->previous), value,
                       BT_CAUSE_CACHE);
    }
}

/* A changed compile that a cache has always served before has no time to compare with. Where its
 * inputs grew, it is taken to cost as much for each byte as it did. */
static void estimate_after_hit(const BtExplaining *self, const BtRuns *runs)
{
    BtEvent *event = self->event;
    const BtCommandRun *before = runs->before, *after = runs->after;
    double value = bt_step_value(self->history, BT_STEP_COMMAND, runs->row, runs->column);
    bool retooled = bt_compiler_differs(before, after) ||
                    bt_flags_change(self->flags, before->line, after->line);

    if (!(value > 0) || (!retooled && before->inputs_hash == after->inputs_hash))
        return;
    event->uncompared++;
    event->uncompared_seconds += value;
    if (retooled || !(logf(after->input_bytes / before->input_bytes) >= CLEARLY_MORE))
        return;
    add_change(self, runs->row, runs->since, value * before->input_bytes / after->input_bytes,
               value, BT_CAUSE_NONE);
    bt_change_at(event->changes, event->changes->len - 1)->by_size = true;
}

static void estimate_after_hits(const BtExplaining *self)
{
    BtRuns runs;

    for (guint row = 1; row < bt_step_count(self->history, BT_STEP_COMMAND); row++) {
        if (!bt_find_runs(self, row, &runs) && bt_find_run_after_hit(self, row, &runs))
            estimate_after_hit(self, &runs);
    }
}

void bt_measure_commands(const BtExplaining *self)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    Pair pair;

    for (guint row = 1; row < bt_step_count(self->history, BT_STEP_COMMAND); row++) {
        if (pair_up(self, row, &pair))
            g_array_append_val(pairs, pair);
    }
    if (self->history->is_time) {
        measure_times(self, pairs);
        measure_misses(self);
        estimate_after_hits(self);
        return;
    }
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *it = pair_at(pairs, i);
        if (!it->same && fabs(wall_ratio(it)) >= MIN_OTHER_CHANGE)
            add_change(self, it->row, it->since, it->old_value, it->value, BT_CAUSE_NONE);
    }
}
