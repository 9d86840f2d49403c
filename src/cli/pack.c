#include "base/file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/limits.h"
#include "detail/packing.h"

static bool run(BtInvocation *invocation, GError **error)
{
    const char *path = bt_params_get(invocation->params, "out");
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    BtImportOptions options = {.repo = bt_params_get(invocation->params, "repo")};

    if (!invocation->operands[0] || !path)
        return bt_fail(error, BT_ERROR_USAGE, "give --out FILE, and a file or a folder to pack");
    if (!bt_import_options_read(&options, invocation->params, error) ||
        !bt_cli_read_limits(invocation->params, error))
        return false;
    bt_cli_job_defaults(&options, texts);

    g_autoptr(BtPack) pack = bt_pack_paths(invocation->operands, &options, error);
    if (!pack)
        return false;
    g_autoptr(GString) bytes = g_string_new(NULL);
    bt_pack_append(bytes, pack);
    if (!bt_file_replace(path, bytes->str, bytes->len, true, error))
        return false;
    g_autofree char *size = g_format_size(bytes->len);
    bt_note("wrote %s: %" JSON_INTEGER_FORMAT " commands and tests in %s", path,
            json_integer_value(json_object_get(pack->summary, "steps")), size);
    return true;
}

const BtSubcommand bt_cmd_pack = {
    .name = "pack",
    .summary = "Write one build, with its evidence, as one small file",
    .operands = "PATH...",
    .description = "Reads the PATHs as 'import' does. Run it where the build ran, while its "
                   "sources are there.\n"
                   "'import', 'pages', 'check' and 'comment' take a pack, on any machine.",
    .examples = "buildtrend pack --repo . --out buildtrend.pack timings.json build/",
    .flags =
        (const BtParamSpec[]){
            {"out", "FILE", "Where to write the pack"},
            BT_IMPORT_FLAGS,
            BT_INPUT_LIMIT_FLAGS,
            {0},
        },
    .run = run,
};
