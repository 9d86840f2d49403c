#include "pages/app_plan.h"

#include "base/each.h"
#include "views/changes/findings.h"

/* A step's history loads the file of each build, which is why there are not more. */
enum { MAX_BUILDS = 30 };
enum { BUILDS_COMPARED = 4, SECTIONS_COMPARED = 10, CHANGES_COMPARED = 10 };
/* What any file costs, in steps. */
enum { OVERHEAD = 300 };

static int64_t steps_of(const BtBuild *build)
{
    return build->targets + (build->pruned ? 0 : build->commands + build->tests);
}

bool bt_app_has_steps(const BtStack *stack)
{
    for (guint i = 0; i < stack->branch_history->builds->len; i++) {
        const BtBuild *build = stack->branch_history->builds->pdata[i];
        if (build->commands + build->tests + build->targets > 0)
            return true;
    }
    return false;
}

static const BtBuild *find_build(const BtStack *stack, int64_t id)
{
    for (guint i = 0; i < stack->branch_history->builds->len; i++) {
        const BtBuild *build = stack->branch_history->builds->pdata[i];
        if (build->id == id)
            return build;
    }
    return NULL;
}

/* The newest that passed before this point, even on a site that draws failed builds. */
static const BtBuild *build_before(const BtStack *stack, guint index)
{
    const BtBuild *build = NULL;

    while (!build && index-- > 0)
        build = bt_point_counted_build(bt_stack_point(stack, index)->point);
    return build;
}

/* Whether the base is the build before, which is the default. */
static bool is_adjacent(const BtStack *stack, int64_t base, int64_t build)
{
    for (guint i = 0; i < stack->points->len; i++) {
        BT_EACH_POINTER (const BtBuild, it, bt_stack_point(stack, i)->point->builds) {
            if (it->id == build)
                return build_before(stack, i) && build_before(stack, i)->id == base;
        }
    }
    return false;
}

static void want_comparison(GArray *plan, const BtStack *stack, BtAppItem item)
{
    const BtBuild *base = find_build(stack, item.base), *build = find_build(stack, item.build);
    int64_t steps = MAX(base ? steps_of(base) : 0, build ? steps_of(build) : 0);

    /* One of sections alone costs next to nothing. */
    item.rank = steps > 0 ? item.rank : 0;
    item.steps = steps > 0 ? steps + OVERHEAD : 0;
    item.adjacent = is_adjacent(stack, item.base, item.build);
    for (guint i = 0; i < plan->len; i++) {
        BtAppItem *other = &g_array_index(plan, BtAppItem, i);
        if (other->base == item.base && other->build == item.build) {
            other->rank = MIN(other->rank, item.rank);
            return;
        }
    }
    if (item.base)
        g_array_append_val(plan, item);
}

static void want_build(GArray *plan, const BtStack *stack, const BtBuild *build, guint age,
                       bool has_steps)
{
    const BtBuild *previous = build_before(stack, stack->points->len - 1 - age);
    bool has_texts = build->errors + build->warnings > 0 || (build->failed && build->sections == 0);
    BtAppItem item = {build->id, .whole = has_steps || has_texts, .rank = age,
                      .steps = has_steps || has_texts ? steps_of(build) + OVERHEAD : 0};

    /* Its job's file has all of a build that has only sections. */
    if (age == 0 || has_texts ||
        (has_steps && (age < BUILDS_COMPARED || (steps_of(build) > 0 && !build->pruned))))
        g_array_append_val(plan, item);
    /* The steps of all those builds come before the comparison of any but the newest. */
    if (age < (has_steps ? BUILDS_COMPARED : SECTIONS_COMPARED) && previous)
        want_comparison(plan, stack,
                        (BtAppItem){build->id, previous->id, .whole = age == 0,
                                    .rank = age == 0 ? 0 : BUILDS_COMPARED - 1 + age});
}

GArray *bt_app_plan(const BtStack *stack, const GPtrArray *findings)
{
    GArray *plan = g_array_new(false, false, sizeof(BtAppItem));
    bool has_steps = bt_app_has_steps(stack);

    for (guint age = 0; age < MIN(stack->points->len, MAX_BUILDS); age++) {
        const BtStackPoint *point = bt_stack_point(stack, stack->points->len - 1 - age);
        const BtBuild *retry = bt_stack_point_failure(point);

        want_build(plan, stack, point->build, age, has_steps);
        if (retry && retry != point->build)
            want_build(plan, stack, retry, age, has_steps);
    }
    for (guint i = 0; i < MIN(findings->len, CHANGES_COMPARED); i++) {
        const BtFindingRow *finding = findings->pdata[i];
        want_comparison(plan, stack,
                        (BtAppItem){finding->build_id, finding->previous_build_id, .rank = i + 1});
    }
    return plan;
}

void bt_app_plan_estimate(GArray *plan, int64_t first_bytes)
{
    int64_t first_steps = MAX(g_array_index(plan, BtAppItem, 0).steps, 1);

    for (guint i = 0; i < plan->len; i++) {
        BtAppItem *item = &g_array_index(plan, BtAppItem, i);
        item->bytes = item->whole ? first_bytes * item->steps / first_steps : 0;
    }
}

/* The smaller first, so that one large job does not crowd out all others. */
static int compare_items(const void *a, const void *b)
{
    const BtAppItem *left = a, *right = b;

    if (left->rank != right->rank)
        return BT_COMPARE(left->rank, right->rank);
    if (left->steps != right->steps)
        return BT_COMPARE(left->steps, right->steps);
    return left->build != right->build ? BT_COMPARE(left->build, right->build)
                                       : BT_COMPARE(left->base, right->base);
}

GArray *bt_app_take_round(GArray *waiting, BtAppBudget *budget)
{
    GArray *round = g_array_new(false, false, sizeof(BtAppItem));
    int64_t bytes = budget->bytes;
    guint count = 0;

    g_array_sort(waiting, compare_items);
    for (; count < waiting->len; count++) {
        const BtAppItem *item = &g_array_index(waiting, BtAppItem, count);

        if (item->rank != g_array_index(waiting, BtAppItem, 0).rank)
            break;
        if (item->steps > budget->steps || item->bytes > bytes)
            continue;
        budget->steps -= item->steps;
        bytes -= item->bytes;
        g_array_append_vals(round, item, 1);
    }
    g_array_remove_range(waiting, 0, count);
    return round;
}
