#include "prove/prove.h"

#include "base/each.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/view.h"
#include "formats/cmake_cache.h"
#include "formats/git.h"
#include "formats/import.h"
#include "report/finding.h"
#include "views/build_work.h"
#include "views/table.h"

#include <stdlib.h>

enum { DEFAULT_LIMIT = 10 };

static const BtColumn columns[] = {
    {"kind", BT_COLUMN_TEXT, BT_BRIEF},
    {"key", BT_COLUMN_TEXT, BT_BRIEF},
    {"file", BT_COLUMN_TEXT, BT_BRIEF},
    {"line", BT_COLUMN_NUMBER, BT_BRIEF},
    {"builds", BT_COLUMN_BOOLEAN},
    {"holds", BT_COLUMN_BOOLEAN, BT_BRIEF},
    {"saves_cpu_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"standard_error", BT_COLUMN_SECONDS},
    {"saves_seconds", BT_COLUMN_SECONDS},
    {"basis", BT_COLUMN_TEXT},
    {"estimated_cpu_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"commands", BT_COLUMN_NUMBER},
    {"moves", BT_COLUMN_NUMBER},
    {"overlaps", BT_COLUMN_TEXT},
    {"result", BT_COLUMN_TEXT, BT_BRIEF},
    {"explanation", BT_COLUMN_TEXT},
    {NULL},
};

/* A compiler's message may have its own mark. */
static GString *end_sentence(GString *out)
{
    return out->len && strchr(".?!", out->str[out->len - 1]) ? out : g_string_append_c(out, '.');
}

static char *describe_result(const BtProof *proof)
{
    static const char *const openings[] = {
        [BT_PROOF_HOLDS] = "It compiles to the same code",
        [BT_PROOF_SAVES_NOTHING] = "It compiles, but saves nothing that can be measured",
        [BT_PROOF_FAILS] = "It breaks ",
        [BT_PROOF_CHANGES_CODE] = "It compiles, but changes the code of ",
        [BT_PROOF_FAILS_BEFORE] = "Not tried: ",
        [BT_PROOF_NOT_TRIED] = "Not tried: ",
    };
    GString *out = g_string_new(openings[proof->outcome]);

    if (proof->source)
        bt_append_name(out, proof->source);
    if (proof->outcome == BT_PROOF_FAILS_BEFORE)
        g_string_append(out, " does not compile even without the change");
    if (proof->outcome == BT_PROOF_NOT_TRIED)
        g_string_append_printf(out, "%s%s", proof->source ? " " : "", proof->detail);
    else if (proof->outcome != BT_PROOF_CHANGES_CODE && proof->detail)
        bt_append_printable(g_string_append(out, ": "), proof->detail);
    else if (bt_nonempty(proof->detail))
        bt_append_name(g_string_append(out, ", in "), proof->detail);
    if (proof->moves)
        g_string_append_printf(out, ", with the include moved to %u %s", proof->moves,
                               proof->moves == 1 ? "source" : "sources");
    if (proof->left_out)
        g_string_append_printf(end_sentence(out), " The patch lacks it, since %s", proof->left_out);
    return g_string_free(end_sentence(out), false);
}

static void add_row(BtTable *table, const BtProof *proof)
{
    const BtAdvice *advice = proof->advice;
    bool was_tried =
        proof->outcome != BT_PROOF_NOT_TRIED && proof->outcome != BT_PROOF_FAILS_BEFORE;
    bool was_timed = !isnan(proof->saves_cpu_seconds);
    g_autofree char *result = describe_result(proof);

    bt_table_add(
        table, BT_VALUES(bt_text(advice->kind), bt_text(advice->key), bt_text(advice->file),
                         bt_int(advice->line ? (int64_t)advice->line : BT_UNKNOWN),
                         bt_int(was_tried ? proof->outcome != BT_PROOF_FAILS : BT_UNKNOWN),
                         bt_int(was_tried ? proof->outcome == BT_PROOF_HOLDS : BT_UNKNOWN),
                         bt_real(round(proof->saves_cpu_seconds * 1000) / 1000),
                         bt_real(round(proof->standard_error * 1000) / 1000),
                         bt_real(round(proof->saves_seconds * 1000) / 1000),
                         bt_text(was_timed ? "measured" : NULL), bt_real(advice->saves_cpu_seconds),
                         bt_int(was_tried ? (int64_t)proof->commands : BT_UNKNOWN),
                         bt_int(was_timed ? (int64_t)proof->moves : BT_UNKNOWN),
                         bt_text(advice->overlaps), bt_text(result), bt_text(advice->explanation)));
}

/* Confirmed advice comes first, by its measured saving. */
static int best_first(const void *a, const void *b)
{
    const BtProof *left = a, *right = b;

    return BT_COMPARE(right->outcome == BT_PROOF_HOLDS ? right->saves_cpu_seconds : 0,
                      left->outcome == BT_PROOF_HOLDS ? left->saves_cpu_seconds : 0);
}

static void explain_no_trials(const BtAdviser *adviser)
{
    guint hits = 0, compiles = 0;

    for (guint i = 0; i < adviser->work->count; i++) {
        const BtWorkItem *item = &adviser->work->items[i];

        compiles += bt_equal(item->kind, "compile");
        hits += item->evidence && item->evidence->cache == BT_CACHE_HIT;
    }
    if (hits * 2 > compiles)
        bt_note("Nothing to try: %u of %u compiles were cache hits, whose times say nothing of "
                "headers. Build once from clean with CCACHE_DISABLE=1.",
                hits, compiles);
    else
        bt_note("Nothing to try: no include or precompiled header would save enough to matter.");
    BT_EACH_POINTER (char, lack, adviser->missing)
        bt_note("%s", lack);
}

static GPtrArray *import_folder(BtStore *store, const char *folder, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    BtImportOptions options = {.start_ms = BT_UNKNOWN};

    /* The history tells which headers change seldom enough to be precompiled. */
    g_autofree char *source_dir = bt_cmake_source_dir(folder);
    g_autofree char *head = bt_git_resolve(bt_or(source_dir, folder), "HEAD");
    options.repo = head ? bt_or(source_dir, folder) : NULL;
    options.commit = head;
    bt_cli_job_defaults(&options, texts);
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    g_autoptr(BtImport) import = bt_import_new(sink, &options);
    return bt_import_paths(import, BT_CHOICES(folder), error)
               ? bt_store_find_builds(store, &(BtBuildFilter){0}, error)
               : NULL;
}

static bool prove(BtProveOptions proving, BtTable *table, GError **error)
{
    g_autoptr(BtStore) store = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, error);
    g_autoptr(GPtrArray) builds = store ? import_folder(store, proving.folder, error) : NULL;
    g_auto(BtBuildWork) loaded = {0};
    const BtBuild *build = NULL;

    if (!builds)
        return false;
    BT_EACH_POINTER (const BtBuild, it, builds)
        build = build || it->commands <= 0 ? build : it;
    if (!build)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "%s has no timed commands; build it first",
                       proving.folder);
    if (!bt_build_work_load(&loaded, store, build, error))
        return false;
    g_autoptr(BtAdviser) adviser = proving.adviser = bt_advise(store, build, &loaded.work, error);
    g_autoptr(GArray) proofs = adviser ? bt_prove(&proving, error) : NULL;
    if (!proofs)
        return false;
    if (proofs->len == 0)
        explain_no_trials(adviser);
    g_array_sort(proofs, best_first);
    BT_EACH (const BtProof, proof, proofs)
        add_row(table, proof);
    return bt_table_finish(table, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    const char *path = bt_params_get(invocation->params, "patch"), *given = invocation->operands[0];
    g_autoptr(GString) patch = path ? g_string_new(NULL) : NULL;
    BtProveOptions proving = {.limit = DEFAULT_LIMIT, .patch = patch};
    BtViewOutput output = bt_view_standard_output();

    if (!given || invocation->operands[1])
        return bt_fail(error, BT_ERROR_USAGE, "give one build folder");
    if (!bt_params_get_int(invocation->params, "limit", 1, G_MAXINT, &proving.limit, error))
        return false;
    if (strstr(given, "://") || g_file_test(given, G_FILE_TEST_IS_REGULAR))
        return bt_fail(
            error, BT_ERROR_USAGE,
            "give a build folder; 'prove' never runs command lines from a store or a pack");
    g_autofree char *folder = realpath(given, NULL);
    if (!(proving.folder = folder))
        return bt_fail_errno(error, "cannot read %s", given);
    g_autofree char *patch_folder = path ? g_path_get_dirname(path) : NULL;
    if (path && !g_file_test(patch_folder, G_FILE_TEST_IS_DIR))
        return bt_fail(error, BT_ERROR_USAGE, "--patch: there is no folder %s", patch_folder);

    g_autoptr(BtTable) table = bt_table_new(columns, invocation->params, &output, error);
    g_autoptr(GHashTable) units = proving.units =
        table ? bt_command_lines_load(folder, error) : NULL;
    if (!units || !prove(proving, table, error) ||
        (patch && !bt_file_replace(path, patch->str, patch->len, true, error)))
        return false;
    if (patch)
        bt_note(patch->len ? "wrote %s" : "wrote %s, which is empty", path);
    return true;
}

const BtSubcommand bt_cmd_prove = {
    .name = "prove",
    .summary = "Try the advice on includes and precompiled headers, and measure its saving",
    .operands = "BUILD_FOLDER",
    .description = "Recompiles the affected files in a scratch copy, before and after each change. "
                   "A change is confirmed if they all compile to the same code, in less time.\n"
                   "It runs the folder's own command lines, and writes nothing there or in the "
                   "checkout.",
    .examples = "buildtrend prove --patch faster.diff build/",
    .flags =
        (const BtParamSpec[]){
            {"limit", "N", "Try at most this many pieces of advice (default: 10)"},
            {"patch", "FILE",
             "Write the confirmed changes as a diff, to apply in the source folder"},
            {"format", "FORMAT", "The output format",
             BT_CHOICES("table", "json", "jsonl", "csv", "markdown")},
            {0},
        },
    .run = run,
};
