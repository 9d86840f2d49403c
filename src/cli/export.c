#include "export/export.h"
#include "base/text.h"
#include "cli/commands.h"
#include "views/choice.h"

#include <inttypes.h>

static const struct {
    const char *name;
    BtExporter *write;
} formats[] = {
    {"ctest", bt_export_ctest},
    {"trace", bt_export_trace},
};

static BtExporter *find_exporter(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (bt_equal(formats[i].name, name))
            return formats[i].write;
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    }
    bt_fail(error, BT_ERROR_USAGE, "give --format as one of: %s", names->str);
    return NULL;
}

static bool run(BtInvocation *invocation, GError **error)
{
    const char *path = bt_nonempty(bt_params_get(invocation->params, "out"));
    BtExporter *write = find_exporter(bt_params_get(invocation->params, "format"), error);

    if (!write)
        return false;
    if (!path)
        return bt_fail(error, BT_ERROR_USAGE, "say where to write, with --out");

    g_autoptr(BtStore) store = bt_store_open(bt_cli_db_location(invocation), BT_STORE_READ, error);
    g_autoptr(BtBuild) build =
        store ? bt_choose_build(&(BtViewCall){store, invocation->params}, error) : NULL;
    if (!build)
        return false;
    if (build->pruned)
        return bt_fail(
            error, BT_ERROR_NOT_FOUND,
            "build %" PRId64
            " was pruned: its commands, tests and files are gone, so it cannot be exported",
            build->id);
    return write(store, build, path, error);
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"format", "FORMAT",
     "ctest: the XML parts that CTest would submit; trace: a timeline for Perfetto"},
    {"out", "PATH", "Where to write; for ctest a folder, for trace a file"},
    {NULL},
};

const BtSubcommand bt_cmd_export = {
    .name = "export",
    .summary = "Write one build in a format that other tools read",
    .description = "CTest's parts can be submitted to CDash or to buildtrend, whatever the build "
                   "was imported from. Importing them gives the same rows in every view.",
    .examples = "buildtrend export --build 42 --format ctest --out parts\n"
                "buildtrend export --name gcc_13 --commit 9f2c1d0e --format trace --out trace.json",
    .flags = flags,
    .chooses_build = true,
    .run = run,
};
