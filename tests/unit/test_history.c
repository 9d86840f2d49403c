#include "formats/json_read.h"
#include "history/history.h"

#include <glib/gstdio.h>
#include <string.h>

/* The JSON here is written with ' for ", to stay readable. */
static char *quoted(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static bool merge_text(BtHistory *history, const char *text, GError **error)
{
    g_autofree char *json = quoted(text);
    g_autoptr(BtInput) input = bt_input_from_memory("t.json", json, strlen(json), NULL);

    return bt_history_merge_input(history, input, error);
}

#define SECTION(name, depth, parent, seconds)                                                      \
    "{'name':'" name "','depth':" #depth ",'parent':'" parent "','seconds':" #seconds "}"

static const struct nesting_case {
    const char *path, *sections, *want;
} nesting_cases[] = {
    {"/timings/children-first",
     SECTION("A", 0, "", 1) "," SECTION("y", 2, "x", 2) "," SECTION("x", 1, "B",
                                                                    3) "," SECTION("B", 0, "", 4),
     "A=1 B=4 B/x=3 B/x/y=2 "},
    {"/timings/parents-first",
     SECTION("A", 0, "", 1) "," SECTION("x", 1, "A", 2) "," SECTION("B", 0, "", 3),
     "A=1 A/x=2 B=3 "},
    {"/timings/repeated-parent",
     SECTION("x", 1, "A", 1) "," SECTION("A", 0, "", 2) "," SECTION("x", 1, "A",
                                                                    3) "," SECTION("A", 0, "", 4),
     "A=2 A/x=1 A=4 A/x=3 "},
    {"/timings/parents-never-closed",
     SECTION("A", 0, "", 1) "," SECTION("x", 1, "B", 2) "," SECTION("z", 2, "y", 3),
     "A=1 B/x=2 B/y/z=3 "},
    {"/timings/start-order",
     "{'title':'B','seconds':1,'start':5},{'name':'A','seconds':9,'start':0}", "A=9 B=1 "},
};

static void check_nesting(const void *data)
{
    const struct nesting_case *c = data;
    g_autofree char *text = g_strdup_printf("{'ts':1,'sections':[%s]}", c->sections);
    g_autoptr(json_t) record = bt_json_parse_own(g_strdelimit(text, "'", '"'));
    g_autoptr(BtTimings) timings = bt_timings_from_json(record, NULL);
    g_autoptr(GString) got = g_string_new(NULL);

    for (size_t i = 0; i < timings->section_count; i++)
        g_string_append_printf(got, "%s=%g ", timings->sections[i].key,
                               timings->sections[i].seconds);
    g_assert_cmpstr(got->str, ==, c->want);
}

static void test_cut_at_every_byte(void)
{
    const char *whole = "{\n'ts': 5,\n'sections': [\n" SECTION("é", 0, "", 1.5) "\n]}";
    g_autoptr(BtHistory) history = bt_history_new();

    for (size_t size = 0; size < strlen(whole); size++) {
        g_autofree char *cut = g_strndup(whole, size);
        g_autoptr(GError) error = NULL;

        g_assert_false(merge_text(history, cut, &error));
        g_assert_true(g_str_has_prefix(error->message, "t.json:"));
    }
    g_autoptr(GPtrArray) records = bt_history_records(history);
    g_assert_cmpuint(records->len, ==, 0);
    g_assert_true(merge_text(history, whole, NULL));
}

static void test_any_order_gives_one_file(void)
{
    const char *runs[] = {
        "{'sha':'a','ts':10,'sections':[]}",
        "{'sha':'a','ts':30,'sections':[],'own':{'b':0.1,'a':[null,true]}}",
        "{'sha':'a','ts':20,'sections':[]}",
        "{'sha':'b','ts':15,'sections':[]}",
        "{'ts':16,'sections':[]}",
        "{'ts':17,'sections':[]}",
    };
    g_autofree char *want = quoted("{'sections':[],'sha':'b','ts':15}\n"
                                   "{'sections':[],'ts':16}\n"
                                   "{'sections':[],'ts':17}\n"
                                   "{'first_ts':10,'other_runs':[{'ts':10},{'ts':20}],"
                                   "'own':{'a':[null,true],'b':0.1},"
                                   "'sections':[],'sha':'a','ts':30}\n");
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "history.jsonl", NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 20; round++) {
        for (int left = G_N_ELEMENTS(runs); left > 0; left--) {
            g_autoptr(BtHistory) history = bt_history_load(path, NULL);
            int pick = g_rand_int_range(random, 0, left);
            const char *run = runs[pick];

            runs[pick] = runs[left - 1];
            runs[left - 1] = run;
            g_assert_true(merge_text(history, run, NULL));
            g_assert_true(bt_history_save(history, NULL));
        }
        g_autofree char *got = NULL;
        g_assert_true(g_file_get_contents(path, &got, NULL, NULL));
        g_assert_cmpstr(got, ==, want);
        g_remove(path);
    }
    g_rmdir(folder);
}

static void test_tie_goes_to_the_incoming_record(void)
{
    g_autoptr(BtHistory) history = bt_history_new();

    for (int seconds = 2; seconds > 0; seconds--) {
        g_autoptr(json_t) record =
            json_pack("{ss si si s[]}", "sha", "a", "ts", 9, "total_seconds", seconds, "sections");
        g_assert_true(bt_history_merge_record(history, record, NULL));
    }
    g_autoptr(GPtrArray) records = bt_history_records(history);
    g_assert_cmpuint(records->len, ==, 1);
    g_assert_cmpfloat(((BtTimings *)records->pdata[0])->part.seconds, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(nesting_cases); i++)
        g_test_add_data_func(nesting_cases[i].path, &nesting_cases[i], check_nesting);
    g_test_add_func("/timings/cut-at-every-byte", test_cut_at_every_byte);
    g_test_add_func("/history/any-order", test_any_order_gives_one_file);
    g_test_add_func("/history/tie", test_tie_goes_to_the_incoming_record);
    return g_test_run();
}
