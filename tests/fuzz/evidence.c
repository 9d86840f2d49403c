/* The files that evidence is read from. */
#include "fuzz.h"

#include "formats/evidence/depfile.h"
#include "formats/evidence/manifest.h"
#include "formats/evidence/ninja_deps.h"
#include "formats/evidence/scan.h"

static void run_depfile(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_autoptr(GPtrArray) prerequisites = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    bool parsed = bt_depfile_parse(text, targets, prerequisites, &error);

    fuzz_check_outcome(parsed, error);
    for (guint i = 0; parsed && i < prerequisites->len; i++)
        g_assert_true(*(char *)prerequisites->pdata[i] && !strchr(prerequisites->pdata[i], '\n'));
}

static void run_ninja_deps(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    if (size == 0)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(BtNinjaDeps) deps = bt_ninja_deps_new(fmemopen((char *)bytes, size, "r"), &error);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(guint32));
    const GPtrArray *paths = bt_ninja_deps_paths(deps);
    int64_t written_ms;

    fuzz_check_outcome(!error, error);
    for (guint i = 0; i < paths->len; i++) {
        if (bt_ninja_deps_find(deps, paths->pdata[i], ids, &written_ms))
            g_assert_cmpuint(g_array_index(ids, guint32, ids->len - 1), <, paths->len);
    }
}

static void check_statement(G_GNUC_UNUSED void *context, const BtStatement *statement)
{
    g_autofree char *pool = bt_statement_value(statement, "pool");

    g_assert_cmpuint(statement->outputs->len, >, 0);
    g_free(bt_statement_values(statement));
    if (pool)
        g_assert_cmpuint(bt_statement_pool_depth(statement, pool), <=, G_MAXINT);
}

static void run_manifest(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    FILE *file = size ? fmemopen((char *)bytes, size, "r") : NULL;
    g_autoptr(GError) error = NULL;

    if (!file)
        return;
    if (!bt_manifest_read_stream(file, check_statement, NULL, &error))
        g_assert_nonnull(error);
    fclose(file);
}

static void run_includes(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    g_autoptr(GArray) includes = g_array_new(false, false, sizeof(BtInclude));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    bt_scan_includes(text->str, BT_SYNTAX_C, includes, names);
    bt_scan_includes(text->str, BT_SYNTAX_FORTRAN, includes, names);
    bt_scan_line_markers(text->str, paths);
    for (guint i = 0; i < includes->len; i++) {
        const BtInclude *include = &g_array_index(includes, BtInclude, i);

        g_assert_true(g_utf8_validate(include->name, -1, NULL));
        g_assert_true(g_ascii_isalpha(*include->name) || strlen(include->name) > 2);
        g_assert_true(include->line >= 1 && include->line <= size);
    }
}

static void seed_ninja_deps(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    if (g_str_has_prefix(bytes, "# ninjadeps"))
        fuzz_add_seed(bytes, size);
}

const FuzzTarget fuzz_evidence_targets[] = {
    {"depfile", run_depfile},
    {"ninja-deps", run_ninja_deps, seed_ninja_deps},
    {"manifest", run_manifest},
    {"includes", run_includes},
    {NULL},
};
