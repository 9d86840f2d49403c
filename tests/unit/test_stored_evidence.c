/* Evidence and commands through the storing sink and back, in any order of arrival. */
#include "base/text.h"
#include "store/evidence.h"
#include "store/internal.h"
#include "store/prune.h"
#include "store/samples.h"
#include "store/steps.h"

#include <inttypes.h>
#include <string.h>

enum { START_MS = 1000000 };

typedef struct {
    BtStore *store;
    BtSink *sink;
    const char *stamp;
} Fixture;

static Fixture open_store(void)
{
    BtStore *store = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, NULL);

    return (Fixture){store, bt_store_sink_new(store), "1"};
}

static void close_store(Fixture *it)
{
    bt_sink_free(it->sink);
    bt_store_close(it->store);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, close_store)

static void end_part(Fixture *it, const char *kind, BtMerge merge)
{
    g_autoptr(GError) error = NULL;
    BtPart part = BT_PART_INIT;

    part.kind = kind;
    part.digest = bt_digest(kind, strlen(kind));
    part.merge = merge;
    part.stamp = it->stamp;
    part.start_ms = START_MS + it->stamp[0];
    bt_sink_finish(it->sink, it->sink->part(it->sink, &part, NULL, &error), &error);
    g_assert_no_error(error);
}

/* a.o reads a.c and util.h, and b.o reads b.c and util.h. `reversed` numbers the files otherwise.
 */
static void give_evidence(Fixture *it, uint64_t util_hash, bool reversed, const char *only)
{
    static const BtInclude include = {"\"util.h\"", 3};
    BtInputFile a = {"a.c", 11, 100, &include, 1}, b = {"b.c", 12, 200};
    BtInputFile util = {"util.h", util_hash, 50};
    void *files[] = {NULL, reversed ? &b : &a, &util, reversed ? &a : &b};
    g_autoptr(GBytes) low = bt_input_set_pack((guint[]){1, 2}, 2);
    g_autoptr(GBytes) high = bt_input_set_pack((guint[]){2, 3}, 2);
    void *sets[] = {NULL, reversed ? high : low, reversed ? low : high};
    void *compilers[] = {NULL, &(BtCompiler){"gcc", "gcc 12.2", UINT64_MAX}};
    const BtCommandEvidence commands[] = {{"a.o", .set = 1, .compiler = 1, .cache = BT_CACHE_HIT},
                                          {"b.o", .set = 2, .compiler = 1, .cache = BT_CACHE_MISS}};
    g_autoptr(GArray) given = g_array_new(false, false, sizeof *commands);

    for (int i = 0; i < 2; i++) {
        if (!only || bt_equal(only, commands[i].key))
            g_array_append_val(given, commands[i]);
    }
    it->sink->evidence(it->sink, &(BtEvidence){given,
                                               &(GPtrArray){files, 4},
                                               &(GPtrArray){sets, 3},
                                               &(GPtrArray){compilers, 2},
                                               {"Xeon", 8, 4, BT_UNKNOWN}});
}

/* As CTest tells of them, or as the launcher does. */
static void give_commands(Fixture *it, bool by_ctest)
{
    static const char *const outputs[] = {"a.o", "b.o", "lib.a", "lib.a"};

    for (int64_t i = 0; i < 4; i++) {
        BtCommand command = BT_COMMAND_INIT;

        command.kind = i < 2 ? "compile" : "link";
        command.target = "lib";
        command.source = i < 2 ? (i ? "b.c" : "a.c") : NULL;
        command.line = by_ctest ? "launch cc" : "cc";
        command.outputs = &(BtOutput){outputs[i], 10};
        command.output_count = 1;
        command.start_ms = START_MS + i * 100 + !by_ctest;
        command.duration_ms = by_ctest ? 100 : 98;
        if (!by_ctest) {
            command.sources = 1 << BT_SOURCE_LAUNCHER;
            command.cpu_ms = 90 + i;
            command.peak_rss = 1000 + i;
            command.page_faults = 500 + i;
        }
        it->sink->command(it->sink, &command);
    }
}

static bool describe_command(void *out, const BtCommand *it)
{
    g_string_append_printf(out, "%s %s %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
                           it->key, bt_or(it->source, "-"), it->line, it->duration_ms, it->cpu_ms,
                           it->peak_rss, it->page_faults);
    return true;
}

static bool describe_target(void *out, const BtTarget *it)
{
    g_string_append_printf(out, "%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
                           it->name, it->commands, it->duration_ms, it->cpu_ms, it->peak_rss,
                           it->page_faults);
    return true;
}

static GPtrArray *builds_of(Fixture *it)
{
    return bt_store_find_builds(it->store, &(BtBuildFilter){0}, NULL);
}

static const BtCommandEvidence *command_at(const BtEvidence *evidence, guint index)
{
    return &g_array_index(evidence->commands, BtCommandEvidence, index);
}

static int64_t count_rows(Fixture *it, const char *rows)
{
    g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", rows, NULL);

    return bt_db_query_int(it->store->db, sql, BT_NO_VALUES);
}

static void check_whole_build(Fixture *it)
{
    g_autoptr(GPtrArray) builds = builds_of(it);
    const BtBuild *build = builds->pdata[0];
    g_autoptr(GString) text = g_string_new(NULL);

    bt_store_each_command(it->store, build, 0, describe_command, text, NULL);
    bt_store_each_target(it->store, build, describe_target, text, NULL);
    g_assert_cmpstr(text->str, ==,
                    "a.o a.c launch cc 100 90 1000 500\nb.o b.c launch cc 100 91 1001 501\n"
                    "lib.a - launch cc 100 92 1002 502\nlib.a#2 - launch cc 100 93 1003 503\n"
                    "lib 4 400 366 1003 2006\n");
    g_assert_cmpint(build->commands, ==, 4);
    g_assert_cmpint(count_rows(it, "forms WHERE name IS NOT NULL OR source IS NOT NULL"), ==, 0);

    g_autoptr(BtEvidenceList) list = bt_store_load_evidence(it->store, builds, NULL);
    const BtEvidence *evidence = bt_evidence_list_get(list, 0);
    g_assert_cmpuint(evidence->commands->len, ==, 2);
    for (guint i = 0; i < 2; i++) {
        const BtCommandEvidence *command = command_at(evidence, i);
        g_autofree char *key =
            bt_db_query_text(it->store->db, "SELECT key FROM steps WHERE kind = $1 AND id = $2",
                             BT_VALUES(bt_int(BT_STEP_COMMAND), bt_int(command->step)));

        g_assert_cmpint(command->input_bytes, ==, bt_equal(key, "a.o") ? 150 : 250);
        g_assert_cmpint(command->cache, ==, bt_equal(key, "a.o") ? BT_CACHE_HIT : BT_CACHE_MISS);
        g_assert_cmpuint(command->inputs_hash, !=, 0);

        const BtCompiler *compiler = evidence->compilers->pdata[command->compiler];
        g_assert_cmpstr(compiler->version, ==, "gcc 12.2");
        g_assert_cmpuint(compiler->hash, ==, UINT64_MAX);
    }
    g_assert_cmpstr(evidence->machine.cpu_model, ==, "Xeon");

    g_autoptr(GArray) rates = bt_store_find_samples(it->store, build->job_id, BT_STEP_BUILD, NULL,
                                                    "cache_hit_rate", NULL);
    g_assert_cmpuint(rates->len, ==, 1);
    g_assert_cmpfloat(g_array_index(rates, BtSample, 0).value, ==, 0.5);
}

/* c: Build.xml; l: the launcher's records; e: evidence; a, b: that of one command. */
static void test_order(const void *order)
{
    g_auto(Fixture) it = open_store();

    for (const char *part = order; *part; part++) {
        if (strchr("cl", *part))
            give_commands(&it, *part == 'c');
        if (strchr("eab", *part))
            give_evidence(&it, 13, *part == 'b',
                          *part == 'a'   ? "a.o"
                          : *part == 'b' ? "b.o"
                                         : NULL);
        end_part(&it, *part == 'c' ? "build" : (char[]){*part, '\0'}, BT_MERGE_APPEND);
    }
    check_whole_build(&it);
}

static void add_build(Fixture *it, const char *stamp, uint64_t util_hash, bool reversed)
{
    it->stamp = stamp;
    give_evidence(it, util_hash, reversed, NULL);
    end_part(it, "folder", BT_MERGE_ADD);
}

static void test_builds_share_what_repeats(void)
{
    g_auto(Fixture) it = open_store();

    add_build(&it, "1", 13, false);
    add_build(&it, "2", 13, true);
    g_assert_cmpint(count_rows(&it, "evidence_items"), ==, 3 + 3 + 2 + 1);
    add_build(&it, "3", 14, true);
    g_assert_cmpint(count_rows(&it, "evidence_items"), ==, 3 + 4 + 2 + 1);
    add_build(&it, "4", 0, false);

    g_autoptr(GPtrArray) builds = builds_of(&it); /* newest first */
    g_autoptr(BtEvidenceList) list = bt_store_load_evidence(it.store, builds, NULL);
    const BtEvidence *first = bt_evidence_list_get(list, 3), *same = bt_evidence_list_get(list, 2);
    const BtEvidence *edited = bt_evidence_list_get(list, 1);
    g_assert_cmpuint(command_at(first, 0)->inputs_hash, ==, command_at(same, 0)->inputs_hash);
    g_assert_cmpuint(command_at(first, 0)->inputs_hash, !=, command_at(first, 1)->inputs_hash);
    g_assert_cmpuint(command_at(first, 0)->inputs_hash, !=, command_at(edited, 0)->inputs_hash);
    g_assert_cmpuint(command_at(bt_evidence_list_get(list, 0), 0)->inputs_hash, ==, 0);
    g_assert_cmpuint(command_at(first, 0)->set, ==, command_at(edited, 0)->set);

    g_autoptr(GArray) members = g_array_new(false, false, sizeof(guint));
    bt_input_set_unpack(edited->sets->pdata[command_at(edited, 0)->set], members);
    const BtInputFile *source = edited->files->pdata[g_array_index(members, guint, 0)];
    g_assert_true(source == first->files->pdata[g_array_index(members, guint, 0)]);
    g_assert_cmpstr(source->path, ==, "a.c");
    g_assert_cmpstr(source->includes[0].name, ==, "\"util.h\"");
    g_assert_cmpuint(source->includes[0].line, ==, 3);
}

static void test_prune_and_replace(void)
{
    g_auto(Fixture) it = open_store();
    BtPruneOptions options = {.keep_since_ms = BT_UNKNOWN, .keep_builds = 1};
    BtPruned pruned;

    add_build(&it, "1", 13, false);
    add_build(&it, "2", 14, false);
    g_assert_true(bt_store_prune(it.store, &options, &pruned, NULL));
    g_assert_cmpint(count_rows(&it, "evidence_items"), ==, 3 + 3 + 2 + 1);
    g_assert_cmpint(count_rows(&it, "evidence"), ==, 1);
    g_assert_cmpint(count_rows(&it, "evidence_summaries"), ==, 2);
    /* Only the evidence has kept its steps. */
    give_commands(&it, true);
    end_part(&it, "build", BT_MERGE_ADD);
    g_autoptr(GPtrArray) builds = builds_of(&it);
    g_autoptr(BtEvidenceList) list = bt_store_load_evidence(it.store, builds, NULL);
    g_assert_cmpint(command_at(bt_evidence_list_get(list, 0), 1)->input_bytes, ==, 250);
    g_assert_null(bt_evidence_list_get(list, 1));

    /* A later record of the job replaces its sections, and keeps what was joined to it. */
    end_part(&it, "timings", BT_MERGE_REPLACE);
    g_assert_cmpint(count_rows(&it, "evidence"), ==, 1);
    g_assert_cmpint(count_rows(&it, "evidence_summaries"), ==, 2);
}

static void test_damaged_rows_are_an_error(void)
{
    static const char *const damage[] = {
        "UPDATE evidence SET data = substr(data, 1, 20)",
        "DELETE FROM evidence_items WHERE kind = 2",
        "UPDATE evidence_items SET data = substr(data, 1, 5) WHERE kind = 1"};

    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        g_auto(Fixture) it = open_store();
        g_autoptr(GError) error = NULL;

        add_build(&it, "1", 13, false);
        bt_db_script(it.store->db, damage[i]);
        g_autoptr(GPtrArray) builds = builds_of(&it);
        g_assert_null(bt_store_load_evidence(it.store, builds, &error));
        g_assert_nonnull(strstr(error->message, "evidence is damaged"));
    }
}

int main(int argc, char **argv)
{
    static const char *const orders[] = {"cle", "cel",   "lce",   "lec",  "ecl",
                                         "elc", "lclec", "clcle", "acbl", "balc"};

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_autofree char *path = g_strconcat("/evidence/order/", orders[i], NULL);
        g_test_add_data_func(path, orders[i], test_order);
    }
    g_test_add_func("/evidence/builds-share-what-repeats", test_builds_share_what_repeats);
    g_test_add_func("/evidence/prune-and-replace", test_prune_and_replace);
    g_test_add_func("/evidence/damaged-rows-are-an-error", test_damaged_rows_are_an_error);
    return g_test_run();
}
