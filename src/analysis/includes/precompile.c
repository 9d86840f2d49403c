#include "analysis/includes/precompile.h"

#include "base/deadline.h"
#include "base/each.h"
#include "base/text.h"

/* As shares of the time that reading the headers takes, measured with GCC 12: what a compile no
 * longer does (templates are still instantiated), loading them, which every compile of the target
 * then does, and precompiling them. */
#define SAVED_SHARE_C 0.85
#define SAVED_SHARE_CXX 0.7
#define LOAD_SHARE 0.12
#define BUILD_SHARE 2.0
#define CLEARLY_MORE                                                                               \
    1.3                /* than libraries' headers save, for the project's own to be listed too     \
                        */
#define MIN_SHARE 0.02 /* of the target's gain, for a header to be listed */
enum { MAX_LOOKS = 16, MAX_HEADERS = 16 };

typedef struct {
    guint item;
    const char *target, *language;
} Member;

typedef struct {
    guint readers;  /* in the target */
    bool is_taken;  /* it would be in the precompiled header */
    double seconds; /* of one reading, once it is taken */
} File;

typedef struct {
    BtHeaderCosts *costs;
    const bool *is_stable;
    const Member *members;
    guint count;
    File *files;
    GArray *taken; /* guint */
    bool lists_own;
} Target;

typedef struct {
    guint line;
    double gain;
} Choice;

static double saved_share(const Target *target)
{
    return bt_equal(target->members->language, "C") ? SAVED_SHARE_C : SAVED_SHARE_CXX;
}

/* Readings saved by precompiling a file. */
static double net_readings(const Target *target, guint file)
{
    return saved_share(target) * target->files[file].readers - LOAD_SHARE * target->count -
           BUILD_SHARE;
}

/* Of the project's own headers, only those that a source includes are meant to stand alone. */
static bool may_be_listed(const Target *target, const BtUnitEdge *edge)
{
    const BtIncludeLine *line = &target->costs->lines->lines[edge->line];
    const char *includer = bt_input_file(target->costs->work->evidence, line->includer)->path;
    const char *header = bt_input_file(target->costs->work->evidence, line->header)->path;

    if (!bt_is_own_file(includer) || strstr(line->include->name, "./") ||
        strpbrk(line->include->name, " ;()$#\\") || !bt_is_header(header))
        return false;
    return !bt_is_own_file(header) || (target->lists_own && target->is_stable[line->header] &&
                                       edge->from == target->costs->unit->source);
}

/* Takes the node and all that it includes, and keeps them if that gains `least`. */
static double take(Target *target, guint node, double least)
{
    const BtHeaderCosts *costs = target->costs;
    const BtIncludeLines *lines = costs->lines;
    guint first = target->taken->len;
    double gain = 0;

    target->files[costs->unit->nodes[node].file].is_taken = true;
    g_array_append_val(target->taken, costs->unit->nodes[node].file);
    for (guint i = first; i < target->taken->len; i++) {
        guint file = g_array_index(target->taken, guint, i);
        const BtInclude *met = NULL;

        target->files[file].seconds = fmax(costs->own[bt_unit_find(costs->unit, file)], 0);
        gain += target->files[file].seconds * net_readings(target, file);
        for (const BtIncludeLine *line = lines->lines + lines->first[file];
             line < lines->lines + lines->first[file + 1]; line++) {
            if (line->include == met || !bt_unit_find(costs->unit, line->header))
                continue;
            met = line->include;
            if (!target->files[line->header].is_taken)
                g_array_append_val(target->taken, line->header);
            target->files[line->header].is_taken = true;
        }
    }
    if (gain > least)
        return gain;
    for (guint i = first; i < target->taken->len; i++)
        target->files[g_array_index(target->taken, guint, i)].is_taken = false;
    g_array_set_size(target->taken, first);
    return 0;
}

/* In the order in which the loaded compile reads them, since that order is known to work. */
static void choose_from_unit(Target *target, GArray *choices)
{
    const BtUnit *unit = target->costs->unit;
    double most = 0;

    for (guint i = 1; i < unit->count; i++)
        most += fmax(target->costs->own[i] * net_readings(target, unit->nodes[i].file), 0);
    for (const BtUnitEdge *edge = unit->edges;
         edge < unit->edges + unit->edge_count && choices->len < MAX_HEADERS; edge++) {
        guint file = unit->nodes[edge->to].file;

        if (target->files[file].is_taken || net_readings(target, file) <= 0 ||
            !may_be_listed(target, edge))
            continue;
        /* However small, one such as config.h may be needed by those after it. */
        bool is_own = bt_is_own_file(bt_input_file(target->costs->work->evidence, file)->path);
        Choice choice = {edge->line, take(target, edge->to, is_own ? 0 : MIN_SHARE * most)};
        if (choice.gain > 0)
            g_array_append_val(choices, choice);
    }
}

/* False if the target has a precompiled header. */
static bool count_readers(Target *target, int step)
{
    bool is_plain = true;

    for (const Member *it = target->members; it < target->members + target->count; it++) {
        const GArray *files =
            bt_unit_list_files(target->costs->unit, &target->costs->work->items[it->item]);

        is_plain &= !bt_unit_uses_precompiled(target->costs->unit);
        BT_EACH (const guint, file, files)
            target->files[*file].readers += (guint)step;
    }
    return is_plain;
}

static void add_up(const Target *target, BtPrecompile *found)
{
    const BtWork *work = target->costs->work;
    double whole = 0;

    BT_EACH (const guint, file, target->taken)
        whole += target->files[*file].seconds;
    found->build_seconds = BUILD_SHARE * whole;
    found->seconds = found->uncached_seconds = -found->build_seconds;
    for (const Member *it = target->members; it < target->members + target->count; it++) {
        const GArray *files = bt_unit_list_files(target->costs->unit, &work->items[it->item]);
        double saved = 0;

        BT_EACH (const guint, file, files)
            saved += target->files[*file].is_taken ? target->files[*file].seconds : 0;
        saved = saved_share(target) * fmin(saved, target->costs->estimate.seconds[it->item]) -
                LOAD_SHARE * whole;
        found->uncached_seconds += saved;
        saved = bt_was_cached(&work->items[it->item]) ? 0 : saved;
        found->seconds += saved;
        g_array_append_val(found->items, it->item);
        g_array_append_val(found->saved, saved);
    }
}

static BtPrecompile choose(Target *target)
{
    BtPrecompile found = {.target = target->members->target,
                          .language = target->members->language,
                          .lines = g_array_new(false, false, sizeof(guint)),
                          .items = g_array_new(false, false, sizeof(guint)),
                          .saved = g_array_new(false, false, sizeof(double))};
    g_autoptr(GArray) choices = g_array_new(false, false, sizeof(Choice));
    guint looks = MIN(target->count, MAX_LOOKS);
    double most = 0;

    for (guint i = 0; i < looks; i++) {
        bt_header_costs_load(target->costs, target->members[i * target->count / looks].item);
        choose_from_unit(target, choices);
    }
    BT_EACH (const Choice, choice, choices) {
        g_array_append_val(found.lines, choice->line);
        found.main_line = choice->gain > most ? choice->line : found.main_line;
        most = fmax(most, choice->gain);
    }
    if (choices->len > 0)
        add_up(target, &found);
    BT_EACH (const guint, file, target->taken)
        target->files[*file].is_taken = false;
    g_array_set_size(target->taken, 0);
    return found;
}

static void clear_precompile(void *data)
{
    BtPrecompile *it = data;

    g_array_unref(it->lines);
    g_array_unref(it->items);
    g_array_unref(it->saved);
}

static void weigh(Target *target, bool has_other_languages, double least_seconds, GArray *all)
{
    if (count_readers(target, 1)) {
        BtPrecompile found[2];

        found[0] = choose(target);
        target->lists_own = true;
        found[1] = choose(target);
        int best = found[1].seconds > CLEARLY_MORE * found[0].seconds;
        found[best].has_other_languages = has_other_languages;
        clear_precompile(&found[!best]);
        if (found[best].seconds >= least_seconds)
            g_array_append_val(all, found[best]);
        else
            clear_precompile(&found[best]);
    }
    count_readers(target, -1);
}

static int by_target_and_language(const void *a, const void *b)
{
    const Member *left = a, *right = b;
    int order = strcmp(left->target, right->target);

    return order ? order : strcmp(left->language, right->language);
}

static GArray *list_members(const BtWork *work)
{
    GArray *members = g_array_new(false, false, sizeof(Member));

    for (guint i = 0; i < work->count; i++) {
        const BtWorkItem *item = &work->items[i];
        if (item->target && item->evidence && item->evidence->set)
            g_array_append_vals(members, &(Member){i, item->target, bt_language_of(item)}, 1);
    }
    g_array_sort(members, by_target_and_language);
    return members;
}

GArray *bt_find_precompiles(BtHeaderCosts *costs, const bool *is_stable, double least_seconds)
{
    GArray *all = g_array_new(false, false, sizeof(BtPrecompile));
    g_autoptr(GArray) listed = list_members(costs->work);
    const Member *members = (const Member *)(void *)listed->data;
    g_autofree File *files = g_new0(File, costs->work->evidence->files->len);
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(guint));

    g_array_set_clear_func(all, clear_precompile);
    for (guint first = 0, end = 0; first < listed->len && bt_deadline_check(NULL); first = end) {
        const Member *it = &members[first];

        while (end < listed->len && by_target_and_language(it, &members[end]) == 0)
            end++;
        if (!bt_equal(it->language, "C") && !bt_equal(it->language, "C++"))
            continue;
        bool has_others = (first > 0 && bt_equal(it[-1].target, it->target)) ||
                          (end < listed->len && bt_equal(members[end].target, it->target));
        weigh(&(Target){costs, is_stable, it, end - first, files, taken}, has_others, least_seconds,
              all);
    }
    return all;
}
