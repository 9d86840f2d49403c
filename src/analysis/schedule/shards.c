#include "analysis/schedule/shards.h"

#include "analysis/stats.h"
#include "base/each.h"
#include "base/number.h"

#include <string.h>

#define MIN_SECONDS 0.001 /* so that tests of no time are spread too */
#define EVEN_ENOUGH 0.002 /* of the longest part */
enum { MAX_SWAPS_TRIED = 20000000 };

typedef struct {
    GArray *providers, *users; /* guint: tests */
} Fixture;

/* Tests that must share a part. */
typedef struct {
    guint first; /* the lowest of them */
    double cost; /* without that of `providers` */
    /* guint: the setup and cleanup tests that run wherever it does. NULL if there are none. */
    GArray *providers;
    guint part;
} Group;

typedef struct {
    BtShardTest *tests;
    guint count, parts;
    GHashTable *by_name;  /* to BtShardTest */
    GHashTable *fixtures; /* a name to its Fixture */
    double *costs;
    guint *leaders; /* for each test, a lower one of its group, or itself */
} Splitting;

static void clear_test(void *data)
{
    BtShardTest *test = data;

    g_strfreev(test->depends);
    g_strfreev(test->requires_fixtures);
    g_strfreev(test->provides_fixtures);
}

GArray *bt_shard_tests_new(void)
{
    GArray *tests = g_array_new(false, false, sizeof(BtShardTest));

    g_array_set_clear_func(tests, clear_test);
    return tests;
}

static GArray *new_indices(void)
{
    return g_array_new(false, false, sizeof(guint));
}

static void free_fixture(void *data)
{
    Fixture *fixture = data;

    g_array_unref(fixture->providers);
    g_array_unref(fixture->users);
    g_free(fixture);
}

static Fixture *fixture_named(const Splitting *self, char *name)
{
    Fixture *fixture = g_hash_table_lookup(self->fixtures, name);

    if (!fixture) {
        fixture = g_new(Fixture, 1);
        *fixture = (Fixture){new_indices(), new_indices()};
        g_hash_table_insert(self->fixtures, name, fixture);
    }
    return fixture;
}

static void index_tests(const Splitting *self)
{
    for (guint i = 0; i < self->count; i++) {
        BtShardTest *test = &self->tests[i];

        self->leaders[i] = i;
        g_hash_table_insert(self->by_name, (char *)test->name, test);
        for (char **name = test->provides_fixtures; name && *name; name++)
            g_array_append_val(fixture_named(self, *name)->providers, i);
        for (char **name = test->requires_fixtures; name && *name; name++)
            g_array_append_val(fixture_named(self, *name)->users, i);
    }
}

/* A test costs its time for each job slot that it takes. */
static void set_costs(const Splitting *self, guint jobs)
{
    g_autofree double *times = g_new(double, self->count);
    guint slots = jobs;

    for (guint i = 0; i < self->count; i++) {
        times[i] = self->tests[i].skipped ? NAN : self->tests[i].seconds;
        slots = jobs ? jobs : MAX(slots, self->tests[i].processors);
    }
    double typical = bt_median(times, self->count);
    for (guint i = 0; i < self->count; i++) {
        const BtShardTest *test = &self->tests[i];
        double seconds = test->skipped ? 0 : isnan(test->seconds) ? typical : test->seconds;

        self->costs[i] =
            fmax(seconds, MIN_SECONDS) * (test->serial ? slots : MIN(test->processors, slots));
    }
}

static guint leader_of(const Splitting *self, guint test)
{
    while (self->leaders[test] != test)
        test = self->leaders[test] = self->leaders[self->leaders[test]];
    return test;
}

static void join(const Splitting *self, guint a, guint b)
{
    a = leader_of(self, a);
    b = leader_of(self, b);
    self->leaders[MAX(a, b)] = MIN(a, b);
}

/* Joins the test to all that require a fixture which it provides, and so on from those. */
static void join_users(const Splitting *self, guint test, GHashTable *joined)
{
    g_autoptr(GArray) pending = g_array_append_val(new_indices(), test);

    for (guint i = 0; i < pending->len; i++) {
        char **name = self->tests[g_array_index(pending, guint, i)].provides_fixtures;
        for (; name && *name; name++) {
            const Fixture *fixture = fixture_named(self, *name);
            if (fixture->users->len == 0)
                continue;
            join(self, test, g_array_index(fixture->users, guint, 0));
            if (!g_hash_table_add(joined, *name))
                continue;
            BT_EACH (const guint, user, fixture->users)
                join(self, test, *user);
            g_array_append_vals(pending, fixture->users->data, fixture->users->len);
        }
    }
}

static bool intersect(char **names, char **others)
{
    for (; names && others && *names; names++) {
        if (g_strv_contains((const char *const *)others, *names))
            return true;
    }
    return false;
}

/* CTest lists the order of a fixture's tests under DEPENDS too, but keeps that in any part. */
static bool is_fixture_order(const BtShardTest *test, const BtShardTest *earlier)
{
    return intersect(test->requires_fixtures, earlier->provides_fixtures) ||
           intersect(test->provides_fixtures, earlier->requires_fixtures) ||
           intersect(test->provides_fixtures, earlier->provides_fixtures);
}

static void join_dependents(const Splitting *self)
{
    g_autoptr(GHashTable) joined = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < self->count; i++) {
        for (char **name = self->tests[i].depends; name && *name; name++) {
            const BtShardTest *earlier = g_hash_table_lookup(self->by_name, *name);
            if (!earlier || is_fixture_order(&self->tests[i], earlier))
                continue;
            join(self, i, (guint)(earlier - self->tests));
            /* In another part, a setup test would run without what it depends on. */
            join_users(self, i, joined);
        }
    }
}

/* Whether CTest runs it in every part that requires its fixture. */
static bool is_provider(const Splitting *self, guint test)
{
    for (char **name = self->tests[test].provides_fixtures; name && *name; name++) {
        if (fixture_named(self, *name)->users->len > 0)
            return true;
    }
    return false;
}

static void add_provider(Group *group, guint test)
{
    if (!group->providers)
        group->providers = new_indices();
    BT_EACH (const guint, held, group->providers) {
        if (*held == test)
            return;
    }
    g_array_append_val(group->providers, test);
}

static void add_required(const Splitting *self, Group *group, guint test)
{
    for (char **name = self->tests[test].requires_fixtures; name && *name; name++) {
        BT_EACH (const guint, provider, fixture_named(self, *name)->providers)
            add_provider(group, *provider);
    }
}

static void clear_group(void *data)
{
    g_clear_pointer(&((Group *)data)->providers, g_array_unref);
}

static double cost_in(const Splitting *self, const Group *group, const bool *provided)
{
    double cost = group->cost;

    for (guint i = 0; group->providers && i < group->providers->len; i++) {
        guint test = g_array_index(group->providers, guint, i);
        cost += provided && provided[test] ? 0 : self->costs[test];
    }
    return cost;
}

static int costliest_first(const void *a, const void *b, void *self)
{
    int order = BT_COMPARE(cost_in(self, b, NULL), cost_in(self, a, NULL));

    return order ? order : BT_COMPARE(((const Group *)a)->first, ((const Group *)b)->first);
}

static GArray *find_groups(const Splitting *self)
{
    GArray *groups = g_array_new(false, true, sizeof(Group));
    g_autofree guint *group_of = g_new0(guint, self->count);

    g_array_set_clear_func(groups, clear_group);
    for (guint i = 0; i < self->count; i++) {
        guint leader = leader_of(self, i);
        group_of[i] = leader == i ? groups->len : group_of[leader];
        if (leader == i)
            g_array_append_vals(groups, &(Group){i}, 1);

        Group *group = &g_array_index(groups, Group, group_of[i]);
        if (is_provider(self, i))
            add_provider(group, i);
        else
            group->cost += self->costs[i];
        add_required(self, group, i);
    }
    /* A setup test may require fixtures too. */
    BT_EACH (Group, group, groups) {
        for (guint i = 0; group->providers && i < group->providers->len; i++)
            add_required(self, group, g_array_index(group->providers, guint, i));
    }
    g_array_sort_with_data(groups, costliest_first, (void *)self);
    return groups;
}

/* Each goes where it would end soonest. A provider on its own then joins a part that runs it. */
static void place_groups(const Splitting *self, GArray *groups, double *loads)
{
    g_autoptr(GPtrArray) provided = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_set_size(provided, (int)self->parts);
    for (int alone = 0; alone < 2; alone++) {
        BT_EACH (Group, group, groups) {
            double least = INFINITY;
            if ((group->cost == 0) != alone)
                continue;
            for (guint part = 0; part < self->parts; part++) {
                double end = cost_in(self, group, provided->pdata[part]);
                end += alone && end == 0 ? -1 : loads[part];
                if (end < least) {
                    least = end;
                    group->part = part;
                }
            }
            bool **runs = (bool **)&provided->pdata[group->part];
            loads[group->part] += cost_in(self, group, *runs);
            if (group->providers && !*runs)
                *runs = g_new0(bool, self->count);
            for (guint i = 0; group->providers && i < group->providers->len; i++)
                (*runs)[g_array_index(group->providers, guint, i)] = true;
        }
    }
}

static guint longest_part(const Splitting *self, const double *loads)
{
    guint longest = 0;

    for (guint part = 1; part < self->parts; part++)
        longest = loads[part] > loads[longest] ? part : longest;
    return longest;
}

/* Makes the swap that shortens the longest part most. False if there is none worth making. */
static bool swap_groups(const Splitting *self, GArray *groups, double *loads, int64_t *tries)
{
    guint longest = longest_part(self, loads);
    double best = EVEN_ENOUGH * loads[longest];
    Group *out = NULL, *in = NULL;

    BT_EACH (Group, a, groups) {
        if (a->part != longest || a->providers || a->cost <= best || *tries > MAX_SWAPS_TRIED)
            continue;
        *tries += groups->len;
        BT_EACH (Group, b, groups) {
            double moved = a->cost - b->cost;
            double gain = MIN(moved, loads[longest] - loads[b->part] - moved);
            if (gain > best && !b->providers) {
                best = gain;
                out = a;
                in = b;
            }
        }
    }
    if (!out)
        return false;
    loads[longest] -= out->cost - in->cost;
    loads[in->part] += out->cost - in->cost;
    out->part = in->part;
    in->part = longest;
    return true;
}

/* Sets the tests' parts, if that makes the longest part no longer than `most`. Returns its cost. */
static double split(const Splitting *self, double most)
{
    g_autoptr(GArray) groups = find_groups(self);
    g_autofree double *loads = g_new0(double, self->parts);
    int64_t tries = 0;

    place_groups(self, groups, loads);
    while (swap_groups(self, groups, loads, &tries))
        continue;

    double longest = loads[longest_part(self, loads)];
    if (longest > most)
        return longest;
    BT_EACH (const Group, group, groups)
        self->tests[group->first].part = group->part + 1;
    for (guint i = 0; i < self->count; i++)
        self->tests[i].part = self->tests[leader_of(self, i)].part;
    return longest;
}

static int by_part_and_name(const void *a, const void *b)
{
    const BtShardTest *left = a, *right = b;

    return left->part != right->part ? BT_COMPARE(left->part, right->part)
                                     : strcmp(left->name, right->name);
}

void bt_shard(GArray *tests, guint parts, guint jobs)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) joined = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) fixtures =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_fixture);
    g_autofree double *costs = g_new0(double, tests->len);
    g_autofree guint *leaders = g_new0(guint, tests->len);
    const Splitting self = {
        (void *)tests->data, tests->len, parts, by_name, fixtures, costs, leaders};

    BT_EACH (BtShardTest, test, tests)
        test->part = 0;
    g_array_sort(tests, by_part_and_name);
    index_tests(&self);
    set_costs(&self, jobs);
    join_dependents(&self);
    double longest = split(&self, INFINITY);

    /* Setting each fixture up only once may be as quick. */
    for (guint i = 0; i < self.count; i++)
        join_users(&self, i, joined);
    if (g_hash_table_size(joined) > 0)
        split(&self, longest * (1 + EVEN_ENOUGH));
    g_array_sort(tests, by_part_and_name);
}
