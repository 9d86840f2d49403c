/* The view `shard` on the command line. A server reads and writes no file for a client, so the view
 * is only asked for the times, and the tests are split here. */
#include "views/shard.h"

#include "base/each.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/output.h"
#include "cli/view.h"
#include "formats/json_read.h"
#include "formats/test_list.h"
#include "model/processors.h"
#include "views/choice.h"
#include "views/run.h"
#include "views/table.h"

#include <errno.h>
#include <stdio.h>

static const BtParamSpec flags[] = {
    BT_DB_OR_SERVER_FLAG,
    BT_HISTORY_FLAG,
    {"tests", "FILE", "Split the tests that `ctest --show-only=json-v1` listed here"},
    {"out", "FOLDER", "Write each part there as a file for CTest, in place of the rows"},
    {NULL},
};

static bool append_output(void *text, const void *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(text, bytes, (gssize)size);
    return true;
}

typedef struct {
    GArray *tests;
    GStringChunk *texts;
} Timed;

static guint processors_of(const json_t *number)
{
    return bt_processors_bounded(bt_json_number(number));
}

static bool take_row(void *context, json_t *row, size_t line G_GNUC_UNUSED, GError **error)
{
    const Timed *timed = context;
    const char *name = bt_json_text(row, "name");

    if (!name)
        return bt_fail(error, BT_ERROR_INPUT, "a row has no name");
    BtShardTest test = {g_string_chunk_insert(timed->texts, name),
                        bt_json_number(json_object_get(row, "seconds")),
                        processors_of(json_object_get(row, "processors"))};
    test.skipped = isnan(test.seconds);
    g_array_append_val(timed->tests, test);
    return true;
}

static bool read_times(const BtInvocation *invocation, Timed *timed, GError **error)
{
    g_autoptr(BtParams) params = bt_params_new("--");
    g_autoptr(GString) rows = g_string_new(NULL);
    BtViewOutput output = {append_output, rows, "jsonl", .wants_hint = true};

    bt_view_declare_params(&bt_view_shard, params);
    for (const BtParamSpec *it = bt_choice_params; it->name; it++) {
        const char *value = bt_params_get(invocation->params, it->name);
        if (value && !bt_params_add(params, it->name, value, error))
            return false;
    }
    bool ok = bt_params_add(params, "parts", "1", error) &&
              bt_cli_run_view(invocation, &bt_view_shard, params, &output, error);
    if (output.hint)
        bt_note("buildtrend: %s", output.hint);
    g_free(output.hint);
    BtJsonVisitor visitor = {.take = take_row, .context = timed, .many = true};
    return ok && (rows->len == 0 ||
                  bt_json_read_text("the tests' times", rows->str, rows->len, &visitor, error));
}

static char **names_in(const json_t *properties, const char *const *keys)
{
    GPtrArray *names = g_ptr_array_new();

    for (; *keys; keys++) {
        const json_t *list = json_object_get(properties, *keys);
        for (size_t i = 0; i < json_array_size(list); i++)
            g_ptr_array_add(names, g_strdup(json_string_value(json_array_get(list, i))));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

/* It borrows the names from `list`. */
static GArray *listed_tests(json_t *list, const GArray *timed)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *tests = bt_shard_tests_new();
    const char *name;
    json_t *properties;

    BT_EACH (BtShardTest, test, timed)
        g_hash_table_insert(by_name, (char *)test->name, test);
    json_object_foreach(list, name, properties)
    {
        const BtShardTest *known = g_hash_table_lookup(by_name, name);
        BtShardTest test = {
            .name = name,
            .seconds = known ? known->seconds : NAN,
            .processors = processors_of(json_object_get(properties, "PROCESSORS")),
            .serial = json_is_true(json_object_get(properties, "RUN_SERIAL")),
            .skipped = json_is_true(json_object_get(properties, "DISABLED")),
            .depends = names_in(properties, BT_CHOICES("DEPENDS")),
            .requires_fixtures = names_in(properties, BT_CHOICES("FIXTURES_REQUIRED")),
            .provides_fixtures =
                names_in(properties, BT_CHOICES("FIXTURES_SETUP", "FIXTURES_CLEANUP")),
        };
        g_array_append_val(tests, test);
    }
    return tests;
}

/* Lists the tests of the parts from `first` to `last`. */
static bool write_names(const char *path, const GArray *tests, guint first, guint last,
                        GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    BT_EACH (const BtShardTest, test, tests) {
        if (test->part >= first && test->part <= last)
            g_string_append_printf(text, "%s\n", test->name);
    }
    return bt_file_replace(path, text->str, text->len, false, error);
}

/* Unless all tests are known, the last part has no list of its own, which would leave some out. */
static bool write_parts(const char *folder, const GArray *tests, guint parts, bool knows_all,
                        GError **error)
{
    g_autofree char *others = g_strdup_printf("%s/not-%u.txt", folder, parts);

    BT_EACH (const BtShardTest, test, tests) {
        if (strpbrk(test->name, "\r\n") && (knows_all || test->part < parts)) {
            g_autofree char *shown = g_strescape(test->name, NULL);
            return bt_fail(error, BT_ERROR_INPUT,
                           "the test '%.100s' has a line break in its name, so no file can list it",
                           shown);
        }
    }
    if (!bt_file_make_folder(folder, error))
        return false;
    for (guint part = 1; part <= parts; part++) {
        g_autofree char *path = g_strdup_printf("%s/%u.txt", folder, part);
        if (part < parts || knows_all) {
            if (!write_names(path, tests, part, part, error))
                return false;
        } else if (remove(path) != 0 && errno != ENOENT) {
            return bt_fail_errno(error, "cannot remove %s", path);
        }
    }
    if (!write_names(others, tests, 1, parts - 1, error))
        return false;
    if (!knows_all)
        bt_note("buildtrend: run part %u with `ctest --exclude-from-file %s`, which includes any "
                "new test",
                parts, others);
    return true;
}

static bool write_rows(const BtParams *params, const GArray *tests, GError **error)
{
    BtViewOutput output = bt_view_standard_output();
    g_autoptr(BtTable) table = bt_table_new(bt_view_shard.columns, params, &output, error);

    if (table)
        bt_shard_add_rows(table, tests);
    bool ok = table && bt_table_finish(table, error);
    if (bt_output_is_closed())
        g_clear_error(error);
    return ok || bt_output_is_closed();
}

static bool run(BtInvocation *invocation, GError **error)
{
    const char *list_path = bt_params_get(invocation->params, "tests");
    const char *folder = bt_params_get(invocation->params, "out");
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    g_autoptr(GArray) timed = bt_shard_tests_new();
    g_autoptr(json_t) list = NULL;
    BtShardOptions options;

    if (!bt_shard_options_read(&options, invocation->params, error) ||
        (list_path && !(list = bt_test_list_load(list_path, error))) ||
        !read_times(invocation, &(Timed){timed, texts}, error))
        return false;

    g_autoptr(GArray) tests = list ? listed_tests(list, timed) : g_array_ref(timed);
    bt_shard(tests, options.parts, options.jobs);
    if (!folder && !list && tests->len > 0)
        bt_note("buildtrend: new tests are in no row; --tests or --out gives each a part");
    return folder ? write_parts(folder, tests, options.parts, list != NULL, error)
                  : write_rows(invocation->params, tests, error);
}

BtSubcommand *bt_shard_subcommand_new(void)
{
    BtSubcommand *subcommand = bt_view_subcommand_new(&bt_view_shard);

    subcommand->flags = flags;
    subcommand->run = run;
    return subcommand;
}
