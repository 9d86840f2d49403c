#include "store/commit_files.h"

static const struct path_case {
    const char *name, *folder, *path, *want;
} cases[] = {
    {"/commit-files/at-the-top", NULL, "lib/a.h", "lib/a.h"},
    {"/commit-files/inside", "code/lib", "code/lib/src/a.h", "src/a.h"},
    {"/commit-files/beside", "code/lib", "code/library/a.h", "../library/a.h"},
    {"/commit-files/outside", "code/lib", "lib/a.h", "../../lib/a.h"},
};

static void check_path(const void *data)
{
    const struct path_case *c = data;
    const BtTouchedFile given[] = {{c->path, c->path, "<regex>", 12}, {c->path}};
    g_autoptr(BtStore) store = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, NULL);
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(64);
    const BtRevision revision = {.sha = "abc",
                                 .knows_files = true,
                                 .files = given,
                                 .file_count = G_N_ELEMENTS(given),
                                 .source_folder = c->folder};
    bool known;

    g_assert_true(bt_sink_finish(sink, sink->revision(sink, NULL, &revision, NULL), NULL));
    g_autoptr(GArray) files = bt_store_touched_files(store, 1, "abc", texts, &known, NULL);
    const BtTouchedFile *got = (const void *)files->data;
    g_assert_true(known);
    g_assert_cmpuint(files->len, ==, 2);
    g_assert_cmpstr(got[0].path, ==, c->want);
    g_assert_cmpstr(got[0].old_path, ==, c->want);
    g_assert_cmpstr(got[0].added_include, ==, "<regex>");
    g_assert_cmpuint(got[0].include_line, ==, 12);
    g_assert_null(got[1].old_path);
    g_assert_null(got[1].added_include);

    g_autoptr(GArray) none = bt_store_touched_files(store, 1, "def", texts, &known, NULL);
    g_assert_false(known);
    g_assert_cmpuint(none->len, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], check_path);
    return g_test_run();
}
