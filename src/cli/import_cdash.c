#include "base/log.h"
#include "base/timestamp.h"
#include "cdash/import/build.h"
#include "cli/commands.h"
#include "cli/limits.h"
#include "cli/remote.h"
#include "formats/import.h"
#include "formats/stream.h"

#include <inttypes.h>

enum { BUILDS_PER_NOTE = 100 };

typedef struct {
    const char *project;
    BtCdashSource *source;
    BtSink *destination;
    BtSink *spool; /* holds a build until it is whole, so no lock waits for the network */
    int64_t seen, stored, present, failed;
} Importer;

static void add_receipt(void *receipts, const char *input_name G_GNUC_UNUSED,
                        const char *kind G_GNUC_UNUSED, BtReceipt receipt)
{
    g_array_append_vals(receipts, &receipt, 1);
}

static bool store_batch(void *context, const BtSpool *batch, GArray *receipts, GError **error)
{
    const Importer *self = context;
    const BtImportOptions options = {
        .start_ms = BT_UNKNOWN, .stored = add_receipt, .context = receipts};
    g_autoptr(BtImport) import = bt_import_new(self->destination, &options);
    g_autoptr(BtInput) input = bt_input_from_spool("the build", batch, error);

    return input && bt_import_input(import, input, error);
}

static void report(const Importer *self, int64_t total)
{
    bt_note("%" PRId64 " of %" PRId64 " builds: stored %" PRId64 ", %" PRId64 " already there",
            self->seen, total, self->stored, self->present);
}

/* A build that cannot be read does not stop the others. */
static bool import_build(void *context, json_t *node, int64_t total, GError **error)
{
    Importer *self = context;
    g_autoptr(GError) failure = NULL;
    int64_t id = 0;
    bool stored;

    if (self->seen > 0 && self->seen % BUILDS_PER_NOTE == 0)
        report(self, total);
    bt_progress("build %" PRId64 " of %" PRId64, ++self->seen, total);
    /* Older versions list children beside their parents. */
    if (json_is_object(json_object_get(node, "subProject")))
        return true;
    if (bt_cdash_import_build(self->source, self->project, node, self->spool, &stored, &failure)) {
        self->stored += stored;
        self->present += !stored;
        return true;
    }
    bt_parse_int(bt_or(bt_json_text(node, "id"), ""), &id);
    g_prefix_error(&failure, "CDash's build %" PRId64 ": ", id);
    if (failure->code == BT_ERROR_UNAVAILABLE || failure->code == BT_ERROR_DENIED)
        return bt_check(failure, error);
    bt_warn("%s", failure->message);
    self->failed++;
    return true;
}

static char *read_token(const BtParams *params, GError **error)
{
    const char *path = bt_params_get(params, "token-file");
    g_autoptr(GError) failure = NULL;
    char *token = path ? NULL : g_strdup(bt_or(g_getenv("BUILDTREND_CDASH_TOKEN"), ""));

    if (path && !g_file_get_contents(path, &token, NULL, &failure))
        bt_fail(error, BT_ERROR_USAGE, "--token-file: %s", failure->message);
    return token ? g_strstrip(token) : NULL;
}

/* Leaves *filter alone without --since. */
static bool read_since(const BtParams *params, char **filter, GError **error)
{
    const char *text = bt_params_get(params, "since");
    g_autoptr(GError) failure = NULL;
    BtTimeSpan since;

    if (!text)
        return true;
    if (!bt_time_parse_event(text, &since, &failure))
        return bt_fail(error, BT_ERROR_USAGE, "--since: %s", failure->message);
    if (since.start_ms >= 1000)
        *filter = bt_time_format(since.start_ms - 1000,
                                 "filters: {gt: {startTime: \"%Y-%m-%dT%H:%M:%S+00:00\"}}");
    return true;
}

static bool find_project(const Importer *self, const BtCdashPath *path, bool has_token,
                         GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) project = bt_cdash_query_get(self->source, path, "id", &failure);

    if (!g_error_matches(failure, BT_ERROR, BT_ERROR_NOT_FOUND))
        return bt_check(failure, error);
    return bt_fail(error, BT_ERROR_NOT_FOUND, "this CDash has no project '%s', or %s",
                   self->project,
                   has_token ? "the token may not read it"
                             : "it is private and needs a token in BUILDTREND_CDASH_TOKEN");
}

static bool import_builds(Importer *self, const char *location, const BtCdashPath *builds,
                          GError **error)
{
    bool is_server = bt_store_is_server(location);
    g_autoptr(BtRemote) remote = is_server ? bt_remote_new(location, error) : NULL;
    g_autoptr(BtStore) local = is_server ? NULL : bt_store_open(location, BT_STORE_WRITE, error);

    if (!remote && !local)
        return false;
    g_autoptr(BtSink) destination =
        remote ? bt_remote_sink_new(remote, self->project) : bt_store_sink_new(local);
    g_autoptr(BtSink) spool = bt_stream_sink_new(store_batch, self);
    self->destination = destination;
    self->spool = spool;

    g_autofree char *missing = bt_cdash_source_missing(self->source);
    if (missing)
        bt_warn("this CDash lacks these fields, so they are not imported: %s", missing);
    bool ok = bt_cdash_query_each(self->source, builds, import_build, self, error);
    bt_progress_clear();
    bt_note("builds: stored %" PRId64 ", %" PRId64 " already there", self->stored, self->present);
    return ok && (self->failed == 0 ||
                  bt_fail(error, BT_ERROR_INPUT, "%" PRId64 " of the builds could not be imported",
                          self->failed));
}

static bool run(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    Importer self = {.project = bt_params_get(params, "project")};
    g_autofree char *filter = NULL;

    if (!invocation->operands[0] || invocation->operands[1] || !self.project)
        return bt_fail(error, BT_ERROR_USAGE, "give one CDash's address, and --project");
    if (!read_since(params, &filter, error) || !bt_cli_read_limits(params, error))
        return false;

    g_autofree char *token = read_token(params, error);
    g_autoptr(BtCdashSource) source =
        token ? bt_cdash_source_open(invocation->operands[0], token, error) : NULL;
    g_autofree char *name = bt_cdash_argument("name", self.project);
    const BtCdashPath project = {NULL, "project", name};
    self.source = source;
    return source && find_project(&self, &project, *token, error) &&
           import_builds(&self, bt_cli_db_location(invocation),
                         &(BtCdashPath){&project, "builds", filter}, error);
}

static const BtParamSpec flags[] = {
    BT_DB_OR_SERVER_FLAG,
    {"project", "NAME", "The project in CDash, which keeps its name"},
    {"since", "DATE", "Only the builds that started then or later"},
    {"token-file", "FILE", "A file with the token for CDash (default: $BUILDTREND_CDASH_TOKEN)"},
    BT_INPUT_LIMIT_FLAGS,
    {0},
};

const BtSubcommand bt_cmd_import_cdash = {
    .name = "import-cdash",
    .summary = "Store the builds of a project in CDash",
    .operands = "URL",
    .description = "Reads builds with their tests, measurements, targets, commands and errors "
                   "from CDash's GraphQL API, as far as that CDash offers them.\n"
                   "Each build is stored whole or not at all. Run it again to resume after an "
                   "interruption, and to complete builds that were still running. Builds that "
                   "CTest also submitted here are not duplicated.",
    .examples =
        "buildtrend import-cdash https://cdash.example.org --project Demo\n"
        "buildtrend import-cdash https://cdash.example.org --project Demo --since 2026-01-01",
    .flags = flags,
    .run = run,
};
