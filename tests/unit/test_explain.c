/* The analysis on simulated builds. Each case runs with many seeds of noise. */
#include "model/part.h"
#include "project.h"

enum { SEEDS = 20 };

/* As "CAUSE@COLUMN", sorted; with "~" if it is inferred, and "-" after it if it was taken back. */
static char *brief(const BtFindings *found)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);

    for (BtCause cause = BT_CAUSE_CODE; cause < BT_CAUSES; cause++) {
        for (guint column = 0; column < G_N_ELEMENTS(((Project *)NULL)->build); column++) {
            for (guint i = 0; i < found->findings->len; i++) {
                const BtFinding *it = &g_array_index(found->findings, BtFinding, i);
                if (it->cause == cause && it->column == column)
                    g_ptr_array_add(all, g_strdup_printf("%s%s@%u%s", it->measured ? "" : "~",
                                                         bt_cause_names[cause], column,
                                                         it->current ? "" : "-"));
            }
        }
    }
    g_ptr_array_add(all, NULL);
    return g_strjoinv(" ", (char **)all->pdata);
}

static void assert_parts_add_up(const BtFinding *it)
{
    double sums[BT_STEP_KINDS] = {0}, whole = bt_delta(it->before, it->after);

    for (guint i = 0; i < it->parts->len; i++) {
        const BtFindingPart *part = &g_array_index(it->parts, BtFindingPart, i);
        sums[part->kind] += part->delta;
        g_assert_cmpfloat(part->delta / whole, <=, 1 + 1e-6);
        g_assert_cmpfloat(part->delta / whole, >=, -1e-6);
    }
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_assert_true(sums[kind] == 0 || fabs(sums[kind] - whole) < 1e-5);
}

/* `words` is a pattern for the explanation of the finding that comes first in `wanted`. */
static void expect(Project project, const char *wanted, const char *words)
{
    project.noise = project.noise > 0 ? project.noise : 0.05;
    for (project.seed = 1; project.seed <= SEEDS; project.seed++) {
        g_autoptr(BtJobHistory) history = simulate(&project);
        g_autoptr(BtFindings) found = bt_find_changes_in(history);
        g_autofree char *got = brief(found);
        bool said = !words;

        for (guint i = 0; i < found->findings->len; i++) {
            const BtFinding *it = &g_array_index(found->findings, BtFinding, i);
            g_autofree char *text = bt_describe_finding(it, "seconds", (BtSince){NULL});
            g_test_message("seed %u: %s", project.seed, text);
            assert_parts_add_up(it);
            said |= words && g_pattern_match_simple(words, text);
        }
        g_assert_cmpstr(got, ==, wanted);
        g_assert_true(said);
    }
}

#define REGEX_IN_UTIL                                                                              \
    "The build takes * s longer: `include/util.h:12` now includes `<regex>`, which 20 files "      \
    "read.*"

static void test_noise(void)
{
    for (int kind = 0; kind < 4; kind++)
        expect((Project){50, .cached = kind == 1, .no_evidence = kind == 2, .no_memory = kind == 3},
               "", NULL);
}

static void test_include_at_once(void)
{
    for (int kind = 0; kind < 3; kind++) {
        Project project = {kind == 1 ? 4 : 2, .cached = kind == 1, .no_memory = kind == 2};
        project.build[project.columns - 1].regex_in = UTIL;
        expect(project, kind == 1 ? "code@3" : "code@1", REGEX_IN_UTIL);
    }
}

static void test_include_beside_a_harmless_edit(void)
{
    Project project = {6};

    FROM(project, 3, regex_in, RARE);
    FROM(project, 3, util_edits, 1);
    expect(project, "code@3", "*: `include/rare.h:12` now includes `<regex>`, which 4 files read.");
}

static void test_heavy_source_beside_a_harmless_edit(void)
{
    Project project = {2, .build[1] = {.heavy_file = 19, .util_edits = 1}};

    expect(project, "code@1", "*: `f19.cpp` was edited.");
}

static void test_harmless_edit_on_a_slower_machine(void)
{
    expect((Project){2, .build[1] = {.util_edits = 1, .slower = 0.8}}, "machine@1",
           "*the machine is slower*");
    expect((Project){2, .build[1] = {.util_edits = 1, .line = "c++ -O2 -DX", .waiting = 0.8}},
           "machine@1", NULL);
    expect((Project){4, .cached = true, .build[3] = {.util_edits = 1, .slower = 0.8}}, "machine@3",
           NULL);
}

static void test_slower_machine_hides_no_include(void)
{
    expect((Project){2, .build[1] = {.regex_in = UTIL, .waiting = 1}}, "code@1 machine@1",
           REGEX_IN_UTIL);
    expect((Project){2, .build[1] = {.regex_in = RARE, .slower = 1}}, "code@1 machine@1",
           "*rare.h:12*");
}

static void test_busy_runner_passes(void)
{
    expect((Project){12, .build[6].waiting = 1}, "", NULL);
}

static void test_flags_and_compiler(void)
{
    expect((Project){2, .build[1] = {.line = "c++ -O3", .tooling = 0.5}}, "flags@1",
           "*: the flags have `-O3` in place of `-O2`*");
    expect((Project){2, .build[1] = {.compiler = "gcc 13", .tooling = 0.4}}, "toolchain@1",
           "*from `gcc 12` to `gcc 13`*");
    expect((Project){2, .build[1] = {.line = "c++ -O3", .tooling = 0.5, .util_edits = 1}},
           "flags@1", NULL);
    expect((Project){2, .build[1] = {.line = "c++ -O2 -DX", .regex_in = UTIL}}, "code@1",
           REGEX_IN_UTIL);
}

static void test_two_causes(void)
{
    expect((Project){2, .build[1] = {.line = "c++ -O3", .tooling = 0.5, .regex_in = RARE}},
           "code@1 flags@1", "*rare.h:12*");
    expect((Project){2, .build[1] = {.line = "c++ -O3", .tooling = 0.5, .regex_in = UTIL}},
           "code@1 flags@1", REGEX_IN_UTIL);
    expect((Project){2, .build[1] = {.slots = 1, .regex_in = UTIL}}, "code@1 parallelism@1",
           REGEX_IN_UTIL);
}

static void test_fewer_jobs(void)
{
    expect((Project){2, .build[1].slots = 1}, "parallelism@1",
           "*it runs 1 command at a time, not 4.");
    /* More jobs than cores make each command slower, and the build no slower. */
    expect((Project){2, .build[0].slots = 2, .build[1] = {.slots = 4, .waiting = 0.9}}, "", NULL);
}

static void test_new_file(void)
{
    expect((Project){2, .build[1].has_new_file = true, .build[0].slots = 1, .build[1].slots = 1},
           "added@1", "*`f22.cpp`* is new*");
}

static void test_cache(void)
{
    Project project = {12, .cached = true};

    project.build[5].cold = true;
    expect(project, "", NULL);
    FROM(project, 5, cold, true);
    expect(project, "cache@5", "*20 files that had not changed missed the compiler cache*");
}

static void test_revert(void)
{
    Project project = {6, .build[2].regex_in = UTIL, .build[3].regex_in = UTIL};

    expect(project, "code@2- code@4", "*less: `include/util.h` no longer includes `<regex>`*");
}

static void test_times_alone(void)
{
    Project project = {16, .no_evidence = true, .noise = 0.02};

    FROM(project, 8, tooling, 0.5);
    expect(project, "~code@8", "*likely the code, since the links did not move with the compiles.");
    FROM(project, 8, tooling, 0);
    FROM(project, 8, slower, 0.5);
    expect(project, "~machine@8", "*likely the machine, since the links moved with the compiles.");
}

static void test_no_controls(void)
{
    Project project = {2, .no_memory = true, .build[1] = {.util_edits = 1, .slower = 0.8}};

    expect(project, "~machine@1", "*since the links moved with the compiles.");
}

static void test_same_figures(void)
{
    Project project = {8, .build[7].regex_in = UTIL, .noise = 0.03};
    g_autoptr(BtJobHistory) history = simulate(&project);
    g_autoptr(BtFindings) changes = bt_find_changes_in(history);
    const BtFinding *found = &g_array_index(changes->findings, BtFinding, 0);

    g_assert_cmpfloat(found->before, ==, bt_step_value(history, BT_STEP_BUILD, 0, 6));
    g_assert_cmpfloat(fabs(found->after - bt_step_value(history, BT_STEP_BUILD, 0, 7)), <, 1e-9);
    for (int pairwise = 0; pairwise < 2; pairwise++) {
        g_auto(BtDifference) difference = bt_find_difference(history, pairwise);
        g_assert_cmpuint(difference.findings->findings->len, ==, 1);
        g_assert_cmpfloat(g_array_index(difference.findings->findings, BtFinding, 0).after, ==,
                          found->after);
    }
}

static void test_slow_section_beside_an_include(void)
{
    Project project = {2, .noise = 0.02};

    FROM(project, 1, regex_in, UTIL);
    g_autoptr(BtJobHistory) history = simulate(&project);
    guint configure = bt_job_history_add_step(history, BT_STEP_SECTION, "Configure");
    guint build = bt_job_history_add_step(history, BT_STEP_SECTION, "Build");
    double before = bt_step_value(history, BT_STEP_BUILD, 0, 0);
    double after = bt_step_value(history, BT_STEP_BUILD, 0, 1);

    for (guint column = 0; column < 2; column++) {
        double seconds = column ? after : before, own = column ? 25 : 3;
        bt_job_history_set(history, BT_STEP_SECTION, configure, column, own);
        bt_job_history_set(history, BT_STEP_SECTION, build, column, seconds);
        bt_job_history_set(history, BT_STEP_BUILD, 0, column, own + seconds);
    }
    g_auto(BtDifference) difference = bt_find_difference(history, false);
    double of_code = 0;
    for (guint i = 0; i < difference.findings->findings->len; i++) {
        const BtFinding *it = &g_array_index(difference.findings->findings, BtFinding, i);
        of_code += it->cause == BT_CAUSE_CODE ? it->after - it->before : 0;
    }
    g_assert_cmpfloat(fabs(of_code / (after - before) - 1), <, 0.1);
}

static void serve_from_cache(BtJobHistory *history, guint column)
{
    for (guint row = 1; row <= FILES; row++)
        history->column[column].runs[row].cache = BT_CACHE_HIT;
}

/* The merge request's pipeline filled the cache, so the commit itself was all hits. */
static void test_change_served_by_the_cache(void)
{
    Project project = {8, .cached = true, .noise = 0.03};

    FROM(project, 3, regex_in, UTIL);
    FROM(project, 7, util_edits, 1);
    g_autoptr(BtJobHistory) history = simulate(&project);
    serve_from_cache(history, 3);

    g_autoptr(BtFindings) found = bt_find_changes_in(history);
    g_autofree char *got = brief(found);
    g_assert_cmpstr(got, ==, "code@3");
    g_auto(BtDifference) difference = bt_find_difference(history, false);
    g_assert_cmpuint(difference.findings->findings->len, ==, 0);
}

static void test_revert_served_by_the_cache(void)
{
    Project project = {6, .cached = true, .noise = 0.03, .build[2].regex_in = UTIL,
                       .build[3].regex_in = UTIL};
    g_autoptr(BtJobHistory) history = simulate(&project);

    serve_from_cache(history, 4);
    g_autoptr(BtFindings) found = bt_find_changes_in(history);
    g_autofree char *got = brief(found);
    g_assert_cmpstr(got, ==, "code@2- code@4");
}

/* The branch's first push compiled the change, and the second one is all hits. */
static void test_second_push(void)
{
    Project project = {3, .cached = true, .noise = 0.03, .build[0].regex_in = UTIL,
                       .build[2].regex_in = UTIL};
    g_autoptr(BtJobHistory) history = simulate(&project);

    serve_from_cache(history, 2);
    history->column[0].other_branch = true;
    history->first_ancestor = 1;
    g_auto(BtDifference) difference = bt_find_difference(history, false);
    g_autofree char *got = brief(difference.findings);
    g_assert_cmpstr(got, ==, "code@2");
}

/* Leaves the build only its first `kept` compiles and the link, and one touched file. */
static void cut_build(BtJobHistory *history, guint column, guint kept, const char *touched)
{
    BtColumnData *data = &history->column[column];

    for (guint row = kept + 1; row <= FILES; row++) {
        data->values[BT_STEP_COMMAND][row] = NAN;
        data->runs[row] = (BtCommandRun){NAN, NAN, NAN, NAN, NAN, NAN};
    }
    bt_job_history_set(history, BT_STEP_BUILD, 0, column, schedule(data->runs, 4));
    if (touched)
        data->touched = g_array_append_vals(g_array_new(false, false, sizeof(BtTouchedFile)),
                                            &(BtTouchedFile){touched}, 1);
}

static void test_touched_file_removes_no_others(void)
{
    static const struct {
        guint columns, kept;
        const char *touched, *wanted;
    } cases[] = {{3, 1, NULL, "code@1"},
                 {3, 1, "notes", "code@1"},
                 {3, 12, "notes", "code@1"},
                 {3, 18, "notes", "code@1"},
                 {3, 1, "CMakeLists.txt", "code@1- removed@2"},
                 {3, 1, "f20.cpp", "code@1- removed@2"},
                 {7, 1, NULL, "code@1- removed@2"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Project project = {cases[i].columns, .noise = 0.03};
        FROM(project, 1, regex_in, UTIL);
        g_autoptr(BtJobHistory) history = simulate(&project);
        for (guint column = 2; column < project.columns; column++)
            cut_build(history, column, cases[i].kept, cases[i].touched);
        g_autoptr(BtFindings) found = bt_find_changes_in(history);
        g_autofree char *got = brief(found);
        g_assert_cmpstr(got, ==, cases[i].wanted);
    }
}

static const BtFinding *only_finding(const BtDifference *difference, const char *words)
{
    g_assert_cmpuint(difference->findings->findings->len, ==, 1);
    const BtFinding *it = &g_array_index(difference->findings->findings, BtFinding, 0);
    g_autofree char *text = bt_describe_finding(it, "seconds", (BtSince){NULL});

    g_assert_nonnull(strstr(text, words));
    return it;
}

static void test_only_hits_before(void)
{
    Project project = {3, .cached = true, .noise = 0.03, .build[2].regex_in = UTIL};
    g_autoptr(BtJobHistory) history = simulate(&project);

    serve_from_cache(history, 0);
    g_auto(BtDifference) difference = bt_find_difference(history, false);
    const BtFinding *it = only_finding(&difference, "`include/util.h:12` now includes `<regex>`");
    g_assert_true(it->uncertain && !it->measured);
    g_assert_cmpuint(difference.uncompared, ==, FILES);
}

static void drop_commands(BtJobHistory *history, guint column, bool pruned)
{
    g_clear_pointer(&history->column[column].runs, g_free);
    g_clear_pointer(&history->column[column].values[BT_STEP_COMMAND], g_free);
    history->column[column].evidence = NULL;
    history->column[column].pruned = pruned;
}

static void test_after_a_build_with_no_work(void)
{
    Project project = {3, .noise = 0.03, .build[2].regex_in = UTIL};
    g_autoptr(BtJobHistory) history = simulate(&project);

    drop_commands(history, 1, false);
    g_auto(BtDifference) difference = bt_find_difference(history, false);
    g_assert_false(only_finding(&difference, "include/util.h:12")->uncertain);
    g_assert_false(difference.base_pruned);
}

/* Column 0 came after the fork point. If it has the include, the fork point may have had it. */
static void test_pruned_fork_point(void)
{
    for (int on_main = 0; on_main < 2; on_main++) {
        Project project = {4, .noise = 0.03, .build[0].regex_in = on_main ? UTIL : 0,
                           .build[3].regex_in = UTIL};
        g_autoptr(BtJobHistory) history = simulate(&project);

        history->first_ancestor = 1;
        drop_commands(history, 2, true);
        g_auto(BtDifference) difference = bt_find_difference(history, false);
        g_assert_cmpint(only_finding(&difference, "include/util.h:12")->uncertain, ==, on_main);
        g_assert_true(difference.base_pruned);
    }
}

static void test_slow_climb(void)
{
    Project project = {300, .no_evidence = true, .noise = 0.04};

    for (guint i = 0; i < project.columns; i++)
        project.build[i].tooling = 0.15 * i / project.columns;
    for (project.seed = 1; project.seed <= 3; project.seed++) {
        g_autoptr(BtJobHistory) history = simulate(&project);
        g_autoptr(BtFindings) found = bt_find_changes_in(history);
        g_assert_cmpuint(found->findings->len, ==, 1);
        const BtFinding *it = &g_array_index(found->findings, BtFinding, 0);
        g_assert_cmpuint(it->until - it->column, >, 150);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/explain/noise", test_noise);
    g_test_add_func("/explain/include-at-once", test_include_at_once);
    g_test_add_func("/explain/include-beside-a-harmless-edit", test_include_beside_a_harmless_edit);
    g_test_add_func("/explain/heavy-source-beside-a-harmless-edit",
                    test_heavy_source_beside_a_harmless_edit);
    g_test_add_func("/explain/harmless-edit-on-a-slower-machine",
                    test_harmless_edit_on_a_slower_machine);
    g_test_add_func("/explain/slower-machine-hides-no-include",
                    test_slower_machine_hides_no_include);
    g_test_add_func("/explain/busy-runner-passes", test_busy_runner_passes);
    g_test_add_func("/explain/flags-and-compiler", test_flags_and_compiler);
    g_test_add_func("/explain/two-causes", test_two_causes);
    g_test_add_func("/explain/fewer-jobs", test_fewer_jobs);
    g_test_add_func("/explain/new-file", test_new_file);
    g_test_add_func("/explain/cache", test_cache);
    g_test_add_func("/explain/revert", test_revert);
    g_test_add_func("/explain/times-alone", test_times_alone);
    g_test_add_func("/explain/no-controls", test_no_controls);
    g_test_add_func("/explain/same-figures", test_same_figures);
    g_test_add_func("/explain/change-served-by-the-cache", test_change_served_by_the_cache);
    g_test_add_func("/explain/revert-served-by-the-cache", test_revert_served_by_the_cache);
    g_test_add_func("/explain/second-push", test_second_push);
    g_test_add_func("/explain/touched-file-removes-no-others", test_touched_file_removes_no_others);
    g_test_add_func("/explain/only-hits-before", test_only_hits_before);
    g_test_add_func("/explain/after-a-build-with-no-work", test_after_a_build_with_no_work);
    g_test_add_func("/explain/pruned-fork-point", test_pruned_fork_point);
    g_test_add_func("/explain/slow-section-beside-an-include", test_slow_section_beside_an_include);
    g_test_add_func("/explain/slow-climb", test_slow_climb);
    return g_test_run();
}
