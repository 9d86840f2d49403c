#include "formats/import.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/limits.h"
#include "cli/remote.h"
#include "cli/unsent.h"

enum { MOST_LINES = 20 };

/* The parts of one input, which get one line between them. */
typedef struct {
    char *input_name, *kind;
    BtReceipt receipt;
    size_t stored, duplicates;
} Tally;

typedef struct {
    Tally input, unlisted; /* the inputs past MOST_LINES, except the last */
    size_t inputs;
} Report;

static void report(Tally *tally)
{
    if (tally->stored + tally->duplicates > 1)
        bt_note("%s: stored %zu records, %zu already there", tally->input_name, tally->stored,
                tally->duplicates);
    else if (tally->input_name)
        bt_note("%s: %s part %s in build %" G_GINT64_FORMAT, tally->input_name, tally->kind,
                tally->duplicates ? "is already" : "stored", tally->receipt.build_id);
}

static void clear(Tally *tally)
{
    g_free(tally->input_name);
    g_free(tally->kind);
}

static void count_part(void *context, const char *input_name, const char *kind, BtReceipt receipt)
{
    Report *all = context;
    Tally *tally = &all->input;

    if (!bt_equal(tally->input_name, input_name)) {
        if (all->inputs++ <= MOST_LINES) {
            report(tally);
        } else {
            all->unlisted.stored += tally->stored;
            all->unlisted.duplicates += tally->duplicates;
        }
        clear(tally);
        *tally = (Tally){g_strdup(input_name), g_strdup(kind), receipt};
    }
    tally->stored += !receipt.duplicate;
    tally->duplicates += receipt.duplicate;
}

static void end_report(Report *all)
{
    if (all->inputs > MOST_LINES + 1)
        bt_note("%zu more: stored %zu, %zu already there", all->inputs - MOST_LINES - 1,
                all->unlisted.stored, all->unlisted.duplicates);
    report(&all->input);
    clear(&all->input);
}

static bool store(const BtInvocation *invocation, const BtImportOptions *options, GError **error)
{
    const char *location = bt_cli_db_location(invocation);
    bool is_server = bt_store_is_server(location);
    g_autoptr(BtRemote) remote = is_server ? bt_remote_new(location, error) : NULL;
    g_autoptr(BtStore) local = is_server ? NULL : bt_store_open(location, BT_STORE_WRITE, error);

    if (!remote && !local)
        return false;
    g_autoptr(BtSink) sink =
        remote ? bt_remote_sink_new(remote, options->project) : bt_store_sink_new(local);
    g_autoptr(BtImport) import = bt_import_new(sink, options);
    bt_unsent_store(invocation->operands, options, sink);
    return bt_import_paths(import, invocation->operands, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    Report all = {0};
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    BtImportOptions options = {
        .repo = bt_params_get(invocation->params, "repo"),
        .stored = count_part,
        .context = &all,
    };

    if (!invocation->operands[0])
        return bt_fail(error, BT_ERROR_USAGE, "name a file or a folder to import");
    if (!bt_import_options_read(&options, invocation->params, error) ||
        !bt_cli_read_limits(invocation->params, error))
        return false;

    bt_cli_job_defaults(&options, texts);

    bool ok = store(invocation, &options, error);
    end_report(&all);
    if (!ok)
        bt_unsent_keep(invocation->operands, &options);
    return ok;
}

static const BtParamSpec flags[] = {
    BT_DB_OR_SERVER_FLAG,
    BT_IMPORT_FLAGS,
    BT_INPUT_LIMIT_FLAGS,
    {0},
};

const BtSubcommand bt_cmd_import = {
    .name = "import",
    .summary = "Store a build folder, timings, job logs or CTest's results",
    .operands = "PATH...",
    .description =
        "Formats are detected from the content, also inside .gz and .zst. Folders are searched, "
        "and - is standard input. Flags override what the files say.\n"
        "Files with no build of their own, such as .ninja_log, are joined into one.\n"
        "Each file is stored whole or not at all, and storing it again changes nothing.",
    .examples = "buildtrend import timings.json history.jsonl\n"
                "buildtrend import --name gcc --repo . build/\n"
                "buildtrend import --project demo --repo . --commit HEAD build/Testing",
    .flags = flags,
    .run = run,
};
