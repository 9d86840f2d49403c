/* Header costs on synthetic builds. */
#include "analysis/includes/removals.h"
#include "base/each.h"

enum { FILES = 24, MOST_LINES = 4, COMPILES = 8 };

/* File i is named "fi.h", and the first COMPILES are sources. */
typedef struct {
    BtInputFile files[FILES + 1];
    BtInclude includes[FILES + 1][MOST_LINES];
    guint targets[FILES + 1][MOST_LINES];
    char names[FILES + 1][sizeof "\"f00.h\""], paths[FILES + 1][sizeof "f00.h"];
    BtCommandEvidence commands[COMPILES];
    BtWorkItem items[COMPILES];
    double seconds[COMPILES];
    BtEvidence evidence;
    BtWork work;
} Build;

static void start(Build *build)
{
    *build = (Build){0};
    for (guint i = 1; i <= FILES; i++) {
        g_snprintf(build->names[i], sizeof build->names[i], "\"f%u.h\"", i);
        g_snprintf(build->paths[i], sizeof build->paths[i], "f%u.h", i);
        build->files[i] = (BtInputFile){build->paths[i], i, i > COMPILES ? 100000 + 1000 * i : 100,
                                        build->includes[i]};
    }
}

static void include(Build *build, guint from, guint to)
{
    guint line = (guint)build->files[from].include_count++;

    build->includes[from][line] = (BtInclude){build->names[to], line + 1};
    build->targets[from][line] = to;
}

/* The bytes of the headers that are read without the line `skipped`. */
static double reach(const Build *build, guint file, const BtInclude *skipped, bool *read)
{
    double bytes = file > COMPILES ? (double)build->files[file].size : 0;

    if (read[file])
        return 0;
    read[file] = true;
    for (guint i = 0; i < build->files[file].include_count; i++) {
        if (&build->includes[file][i] != skipped)
            bytes += reach(build, build->targets[file][i], skipped, read);
    }
    return bytes;
}

#define RATE 2e-7

/* Each compile takes RATE a byte, and `more[i]` besides. */
static BtHeaderCosts *finish(Build *build, const double *more)
{
    build->evidence =
        (BtEvidence){.files = g_ptr_array_new(),
                     .sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    g_ptr_array_add(build->evidence.sets, g_bytes_new(NULL, 0));
    for (guint i = 0; i <= FILES; i++)
        g_ptr_array_add(build->evidence.files, i ? &build->files[i] : NULL);
    for (guint i = 0; i < COMPILES; i++) {
        bool read[FILES + 1] = {false};
        guint set[FILES], count = 0;

        build->seconds[i] = 0.01 + RATE * reach(build, i + 1, NULL, read) + (more ? more[i] : 0);
        for (guint file = 1; file <= FILES; file++) {
            if (read[file])
                set[count++] = file;
        }
        g_ptr_array_add(build->evidence.sets, bt_input_set_pack(set, count));
        build->commands[i] = (BtCommandEvidence){.set = i + 1, .cache = BT_CACHE_UNUSED};
        build->items[i] = (BtWorkItem){.key = "f.o",
                                       .source = build->paths[i + 1],
                                       .language = "C",
                                       .evidence = &build->commands[i]};
    }
    build->work = (BtWork){build->items, COMPILES, &build->evidence};
    BtHeaderCosts *costs = bt_header_costs_new(&build->work, build->seconds);
    bt_header_costs_add_up(costs, true);
    return costs;
}

static void end(Build *build, BtHeaderCosts *costs)
{
    bt_header_costs_free(costs);
    g_ptr_array_unref(build->evidence.files);
    g_ptr_array_unref(build->evidence.sets);
}

static void assert_near(double got, double wanted)
{
    g_assert_cmpfloat(fabs(got - wanted), <, 1e-6);
}

/* The graphs have cycles, diamonds and repeated lines. */
static void test_savings_are_those_of_really_removing_each_line(void)
{
    for (guint32 seed = 1; seed <= 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Build build;

        start(&build);
        for (guint from = 1; from <= FILES; from++) {
            for (int n = g_rand_int_range(random, from <= COMPILES, 2 + (int)seed % MOST_LINES);
                 n > 0; n--)
                include(&build, from, (guint)g_rand_int_range(random, COMPILES + 1, FILES + 1));
        }
        BtHeaderCosts *costs = finish(&build, NULL);
        for (guint line = 0; line < costs->lines->count; line++) {
            double bytes = 0;

            for (guint source = 1; source <= COMPILES; source++)
                bytes +=
                    reach(&build, source, NULL, (bool[FILES + 1]){0}) -
                    reach(&build, source, costs->lines->lines[line].include, (bool[FILES + 1]){0});
            assert_near(fmax(costs->of_lines[line].saves_seconds, 0), RATE * bytes);
        }
        end(&build, costs);
    }
}

enum { COMMON = COMPILES + 1, RARE, INNER };

/* Every source reads COMMON, and the first three read RARE too. */
static BtHeaderCosts *with_rare_header(Build *build, const double *more)
{
    start(build);
    for (guint source = 1; source <= COMPILES; source++) {
        include(build, source, COMMON);
        if (source <= 3)
            include(build, source, RARE);
    }
    return finish(build, more);
}

static void test_a_small_header_that_slows_all_its_readers_alike_is_costly(void)
{
    Build build;
    BtHeaderCosts *costs = with_rare_header(&build, (double[COMPILES]){2, 2.1, 2.2});

    assert_near(costs->of_files[RARE].seconds, 3 * (2 + RATE * (double)build.files[RARE].size));
    assert_near(costs->of_files[COMMON].seconds,
                COMPILES * RATE * (double)build.files[COMMON].size);
    end(&build, costs);
}

static void test_the_own_work_of_sources_is_not_blamed_on_their_header(void)
{
    Build build;
    BtHeaderCosts *costs = with_rare_header(&build, (double[COMPILES]){1, 5, 20, 3});

    assert_near(costs->of_files[RARE].seconds, 3 * RATE * (double)build.files[RARE].size);
    assert_near(costs->of_files[RARE].rebuild_seconds,
                build.seconds[0] + build.seconds[1] + build.seconds[2]);
    end(&build, costs);
}

static void test_of_two_lines_on_a_path_the_inner_comes_first_if_it_saves_as_much(void)
{
    for (int is_thin = 0; is_thin <= 1; is_thin++) {
        Build build;

        start(&build);
        for (guint source = 1; source <= COMPILES; source++)
            include(&build, source, COMMON);
        include(&build, COMMON, RARE);
        include(&build, RARE, INNER);
        build.files[RARE].size = is_thin ? 100 : build.files[INNER].size;
        BtHeaderCosts *costs = finish(&build, NULL);
        g_autoptr(GArray) removals = bt_find_removals(costs, 0.01);

        g_assert_cmpuint(removals->len, ==, 2);
        BT_EACH (const BtRemoval, it, removals) {
            bool is_inner = costs->lines->lines[it->line].header == INNER;
            g_assert_cmpint(it->overlaps == BT_NO_LINE, ==, is_inner == is_thin);
        }
        end(&build, costs);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/header-costs/savings", test_savings_are_those_of_really_removing_each_line);
    g_test_add_func("/header-costs/small-and-costly",
                    test_a_small_header_that_slows_all_its_readers_alike_is_costly);
    g_test_add_func("/header-costs/own-work",
                    test_the_own_work_of_sources_is_not_blamed_on_their_header);
    g_test_add_func("/header-costs/overlaps",
                    test_of_two_lines_on_a_path_the_inner_comes_first_if_it_saves_as_much);
    return g_test_run();
}
