#include "analysis/explain/common.h"

#include "analysis/explain/diff.h"
#include "analysis/explain/ratios.h"
#include "analysis/explain/traces.h"
#include "base/text.h"

#define MIN_MOVE 0.04 /* these two are logarithms */
#define SAME_MEMORY 0.02
#define HEADER_SHARE 0.3 /* of what the compiles gained */
#define MOSTLY_TOLD 0.6  /* of what a group gained, by the changes of single steps */
#define SURE 2.5         /* standard errors */
enum { MANY = 8 };

/* For `code`, the steps' own evidence may yet show flags or a compiler. */
typedef struct {
    BtCause cause;
    BtCulprit culprit;
} Reason;

typedef enum { STAYED = -1, UNSURE, MOVED } Witness;

static Witness witness(const BtExplaining *self, BtGroup group, double shift)
{
    BtRatios it = bt_ratios_of(self, group);
    double share = it.middle / shift, error = SURE * it.noise / sqrt(it.count) / fabs(shift);

    if (share > 0.6 && share > error)
        return MOVED;
    return share < 0.35 && 1 - share > error ? STAYED : UNSURE;
}

/* Even the quarter that moved least went a good part of the way, or near enough for their noise. */
static bool is_uniform(const BtRatios *it)
{
    double least = it->middle > 0 ? it->low : it->high;

    if (it->count == 2) /* whose quartiles lie halfway to them */
        least += least - it->middle;

    return least / it->middle > (it->count < MANY ? 0.6 : 0.3) ||
           fabs(it->middle - least) < (it->count < MANY ? 1 : 1.5) * it->noise;
}

static bool has_moved(const BtExplaining *self, BtGroup group, const BtRatios *it)
{
    const BtStepChange *total = bt_event_find_whole(self->event, BT_STEP_BUILD);
    const BtStepChange *whole = bt_event_find_whole(self->event, group.kind);
    guint changed = 0;
    double told = 0;

    if (whole && it->count > 1)
        return true;
    for (guint i = 0; i < self->event->changes->len; i++) {
        const BtStepChange *change = bt_change_at(self->event->changes, i);
        /* A header's own series can show what a busy machine hides from the compiles'. */
        if (change->kind == BT_STEP_HEADER && group.kind == BT_STEP_COMMAND && it->count > 1 &&
            fabs(it->middle) >= MIN_MOVE &&
            bt_change_delta(change) / (it->after - it->before) > HEADER_SHARE)
            return true;
        told += change->kind == group.kind && change->row ? bt_change_delta(change) : 0;
        changed += change->kind == group.kind && change->row &&
                   !isnan(change->before + change->after) &&
                   bt_change_delta(change) * it->middle > 0;
    }
    return it->count > 1 && fabs(it->middle) >= MAX(MIN_MOVE, SURE * it->noise / sqrt(it->count)) &&
           (changed * 2 > it->count || (total && bt_change_delta(total) * it->middle > 0 &&
                                        told / (it->after - it->before) < MOSTLY_TOLD));
}

static bool most_changed_tooling(const BtExplaining *self, bool *costly)
{
    const BtCommandRun *before = self->history->column[self->event->previous].runs;
    const BtCommandRun *after = self->history->column[self->event->until].runs;
    guint compiles = 0, retooled = 0;

    for (guint row = 1; before && after && row < bt_step_count(self->history, BT_STEP_COMMAND);
         row++) {
        if (!bt_is_compile(self, row) || isnan(before[row].seconds + after[row].seconds))
            continue;
        const char *change = bt_flags_change(self->flags, before[row].line, after[row].line);
        bool new_compiler = bt_compiler_differs(&before[row], &after[row]);
        compiles++;
        retooled += new_compiler || change;
        *costly |= new_compiler || (change && bt_flags_are_costly(change));
    }
    return retooled * 2 > compiles;
}

/* A change in the code, with the header that the commits touched as the likely one. */
static Reason in_the_code(const BtDiff *diff, double shift, BtCulprit otherwise)
{
    const BtTouchedFile *header = diff->header;

    if (header && header->added_include && shift > 0)
        return (Reason){BT_CAUSE_CODE,
                        {BT_SIGN_DIFF_INCLUDE, header->path, header->added_include,
                         .line = header->include_line}};
    otherwise.file = header ? header->path : NULL;
    return (Reason){BT_CAUSE_CODE, otherwise};
}

static Reason reason_from_commands(const BtExplaining *self, const BtRatios *ratios,
                                   const BtDiff *diff)
{
    double shift = ratios->middle, memory = bt_memory_ratio(self);
    bool costly = false, retooled = most_changed_tooling(self, &costly);
    Witness links = witness(self, (BtGroup){BT_STEP_COMMAND, true}, shift);
    Witness tests = witness(self, (BtGroup){BT_STEP_TEST}, shift);

    if (shift > 0 && bt_find_heavy_header(self, exp(shift)).growth >
                         HEADER_SHARE * fabs(ratios->after - ratios->before))
        return (Reason){BT_CAUSE_CODE, {BT_SIGN_NONE}};
    if (retooled && costly && !(fabs(memory) < SAME_MEMORY / 4))
        return (Reason){BT_CAUSE_CODE, {BT_SIGN_NONE}};
    if (fabs(memory) >= SAME_MEMORY && memory * shift > 0)
        return in_the_code(diff, shift, (BtCulprit){BT_SIGN_MEMORY_CHANGED});
    if (!isnan(memory) && fabs(memory) < SAME_MEMORY && links != STAYED)
        return (Reason){BT_CAUSE_MACHINE, {BT_SIGN_MEMORY_UNCHANGED}};
    if (links == MOVED || (tests == MOVED && links == UNSURE))
        return (Reason){BT_CAUSE_MACHINE,
                        {BT_SIGN_OTHERS_CHANGED, .name = links == MOVED ? "links" : "tests"}};
    if (links + tests < UNSURE)
        return in_the_code(
            diff, shift,
            (BtCulprit){BT_SIGN_OTHERS_UNCHANGED, .name = links == STAYED ? "links" : "tests"});
    return (Reason){BT_CAUSE_UNKNOWN};
}

static const char *cpu_of(const BtColumnData *column)
{
    return column->evidence ? column->evidence->machine.cpu_model : NULL;
}

/* Where every build has a runner of its own, a new name says nothing. */
static bool is_on_another_machine(const BtExplaining *self)
{
    const BtEvent *event = self->event;
    const BtColumnData *columns = self->history->column;
    const char *old = columns[event->previous].host, *new = columns[event->until].host;
    guint first = self->history->first_ancestor;
    bool usual = event->previous == first;

    for (guint i = event->previous; i-- > first && i + BT_SIDE_COLUMNS > event->previous;)
        usual |= bt_equal(columns[i].host, old);
    return old && new && !bt_equal(old, new) && usual && event->column == event->until;
}

static Reason find_reason(const BtExplaining *self, BtGroup group, const BtRatios *ratios,
                          bool machine_stayed)
{
    const BtColumnData *before = &self->history->column[self->event->previous];
    const BtColumnData *after = &self->history->column[self->event->until];
    bool is_built = group.kind == BT_STEP_COMMAND || group.kind == BT_STEP_TARGET;
    BtDiff diff = bt_read_diff(self);
    BtRatios sections = bt_ratios_of(self, (BtGroup){BT_STEP_SECTION});
    Reason reason = {BT_CAUSE_UNKNOWN};

    if (!is_uniform(ratios) || machine_stayed)
        return is_built ? in_the_code(&diff, ratios->middle, (BtCulprit){BT_SIGN_NONE})
                        : (Reason){BT_CAUSE_CODE, {BT_SIGN_NONE}};
    if (is_built)
        reason = reason_from_commands(self, ratios, &diff);
    else if (witness(self, (BtGroup){BT_STEP_COMMAND}, ratios->middle) == STAYED ||
             (sections.count > 1 && !is_uniform(&sections)))
        reason = (Reason){BT_CAUSE_CODE, {BT_SIGN_NONE}};
    if (reason.cause != BT_CAUSE_UNKNOWN)
        return reason;
    if (cpu_of(before) && cpu_of(after) && !bt_equal(cpu_of(before), cpu_of(after)))
        return (Reason){BT_CAUSE_MACHINE, {BT_SIGN_MACHINE, NULL, cpu_of(after), cpu_of(before)}};
    if (diff.only_docs)
        return (Reason){BT_CAUSE_MACHINE, {BT_SIGN_ONLY_DOCS}};
    if (is_built && diff.header && diff.header->added_include && ratios->middle > 0)
        return in_the_code(&diff, ratios->middle, reason.culprit);
    if (is_on_another_machine(self))
        return (Reason){BT_CAUSE_MACHINE, {BT_SIGN_MACHINE, NULL, after->host, before->host}};
    return (Reason){BT_CAUSE_UNKNOWN, {BT_SIGN_NONE, diff.header ? diff.header->path : NULL}};
}

typedef struct {
    const BtExplaining *self;
    BtGroup group;
} Grouped;

static bool is_outside_group(const BtStepChange *change, const void *context)
{
    const Grouped *it = context;

    return change->kind != it->group.kind || !change->row || change->measured ||
           change->cause != BT_CAUSE_NONE || !bt_is_in_group(it->self, it->group, change->row) ||
           (change->kind == BT_STEP_SECTION &&
            bt_step_info(it->self->history, change->kind, change->row)->parent);
}

/* Their changes were found against each other, and now each is reported in full. */
static void add_change_per_step(const BtExplaining *self, BtGroup group, const BtRatios *ratios,
                                const Reason *reason)
{
    BtEvent *event = self->event;
    guint rows = bt_step_count(self->history, group.kind);
    g_autofree bool *told = g_new0(bool, rows);
    const BtStepChange *whole = bt_event_find_whole(event, group.kind);
    const BtStepChange *total = whole ? whole : bt_event_find_whole(event, BT_STEP_BUILD);
    bool uncertain = total && total->uncertain;
    BtRatios headers = bt_ratios_of(self, (BtGroup){BT_STEP_HEADER});
    double factor =
        group.kind == BT_STEP_COMMAND && headers.count >= MANY ? exp(headers.middle) : 1;
    bool says_more = reason->culprit.sign != BT_SIGN_NONE || reason->culprit.file;
    const BtCulprit *culprit = says_more ? bt_event_add_culprit(event, reason->culprit) : NULL;

    bt_event_filter(event, is_outside_group, &(Grouped){self, group});
    for (guint i = 0; i < event->changes->len; i++) {
        if (bt_change_at(event->changes, i)->kind == group.kind)
            told[bt_change_at(event->changes, i)->row] = true;
    }
    for (guint row = 1; row < rows; row++) {
        BtStepChange it = bt_levels(self, group.kind, row);
        it.before *= factor;
        it.culprit = culprit;
        it.uncertain = uncertain;
        double own = log(it.after / it.before);
        if (!told[row] && !is_outside_group(&it, &(Grouped){self, group}) &&
            fabs(own) > (own * ratios->middle > 0 ? MIN(2 * ratios->noise, fabs(ratios->middle) / 2)
                                                  : 5 * ratios->noise))
            g_array_append_val(event->changes, it);
    }
    if (factor != 1 && isnan(event->move.factor))
        event->move.factor = factor;
}

/* A step that waits for the network, say, goes only a part of the way with the machine. */
static bool goes_beyond_move(const BtStepChange *change, const void *context)
{
    const BtExplaining *self = context;
    BtStepChange levels = bt_levels(self, change->kind, change->row);
    double shift = log(self->event->move.factor), slack = 0.05 + 0.15 * fabs(shift);
    double own = log(levels.after / levels.before);

    return !change->row || change->measured ||
           !(own > MIN(shift, 0) - slack && own < MAX(shift, 0) + slack);
}

static void subtract_common_move(const BtExplaining *self)
{
    BtEvent *event = self->event;
    double shift = log(event->move.factor);

    bt_event_filter(event, goes_beyond_move, self);
    for (guint i = 0; i < event->changes->len; i++) {
        BtStepChange *it = bt_change_at(event->changes, i);
        BtStepChange levels = bt_levels(self, it->kind, it->row);
        double found = log(it->after / it->before), raw = log(levels.after / levels.before);
        /* With too few others, it was searched as it was measured. */
        if (it->row && !it->measured && fabs(found - raw) < fabs(found - (raw - shift)))
            it->before *= event->move.factor;
    }
}

static double measured_share(const BtExplaining *self, const BtRatios *ratios)
{
    double sum = 0;

    for (guint i = 0; i < self->event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(self->event->changes, i);
        sum += it->measured && it->cause == BT_CAUSE_NONE ? it->after : 0;
    }
    return sum / ratios->after;
}

/* The machine's factor is best known from the series in which it was found. */
static double shift_of(const BtExplaining *self, BtGroup group, const BtRatios *ratios)
{
    const BtStepChange *whole = bt_event_find_whole(self->event, group.kind);
    double sum = 0;

    for (guint i = 0; whole && i < self->event->changes->len; i++) {
        const BtStepChange *it = bt_change_at(self->event->changes, i);
        bool is_piece =
            it == whole || (it->column > whole->until && it->kind == whole->kind && !it->row);
        sum += is_piece && it->cause == BT_CAUSE_NONE ? log(it->after / it->before) : 0;
    }
    return whole && !self->event->pairwise && sum * ratios->middle > 0 ? sum : ratios->middle;
}

/* With nothing to compare it with, a job's only section is taken for the code, unless there is a
 * reason to doubt that. */
static void explain_only_section(const BtExplaining *self, const BtRatios *ratios)
{
    BtEvent *event = self->event;
    bool has_details = self->history->column[event->until].runs ||
                       self->history->column[event->until].values[BT_STEP_TEST];

    if (has_details || !bt_event_find_whole(event, BT_STEP_BUILD))
        return;
    if (bt_read_diff(self).only_docs)
        event->move =
            (BtCommonMove){exp(ratios->middle), BT_CAUSE_MACHINE, false, {BT_SIGN_ONLY_DOCS}};
    else if (is_on_another_machine(self))
        event->move = (BtCommonMove){exp(ratios->middle), BT_CAUSE_UNKNOWN, false, {BT_SIGN_NONE}};
}

void bt_explain_common_move(const BtExplaining *self)
{
    BtEvent *event = self->event;
    const BtColumnData *columns = self->history->column;
    bool has_commands = columns[event->previous].runs && columns[event->until].runs;
    const BtGroup groups[] = {
        {has_commands ? BT_STEP_COMMAND : BT_STEP_TARGET}, {BT_STEP_TEST}, {BT_STEP_SECTION}};
    bool controlled = event->move.measured && event->move.culprit.sign == BT_SIGN_CONTROLS;
    bool machine_stayed = controlled;

    if (controlled && bt_event_find_whole(event, BT_STEP_COMMAND) &&
        fabs(log(event->move.factor)) >= MIN_MOVE && !event->pairwise)
        event->move.cause = BT_CAUSE_MACHINE;
    for (size_t i = 0; i < G_N_ELEMENTS(groups) && !event->move.cause; i++) {
        if (groups[i].kind == BT_STEP_SECTION && event->totals_unreliable)
            continue;
        BtRatios ratios = bt_ratios_of(self, groups[i]);
        if (i == 0 && (controlled || measured_share(self, &ratios) > 0.5)) {
            machine_stayed = true;
            continue;
        }
        if (groups[i].kind == BT_STEP_SECTION && ratios.count == 1 && !machine_stayed)
            explain_only_section(self, &ratios);
        if (!has_moved(self, groups[i], &ratios))
            continue;
        Reason reason = find_reason(self, groups[i], &ratios, machine_stayed);
        if (reason.cause == BT_CAUSE_CODE) {
            add_change_per_step(self, groups[i], &ratios, &reason);
            machine_stayed = true;
        } else {
            event->move = (BtCommonMove){exp(shift_of(self, groups[i], &ratios)), reason.cause,
                                         false, reason.culprit};
        }
    }
    if (event->move.cause)
        subtract_common_move(self);
}
