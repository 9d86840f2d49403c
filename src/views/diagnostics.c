#include "base/escapes.h"
#include "base/text.h"
#include "formats/ctest/configure_log.h"
#include "store/files.h"
#include "store/steps.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"severity", "WHICH", "Only these", BT_CHOICES("error", "warning")},
    BT_SUBPROJECT_PARAM,
    {NULL},
};

static const BtColumn columns[] = {
    {"severity", BT_COLUMN_TEXT, BT_BRIEF},
    {"source", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"line", BT_COLUMN_NUMBER, BT_BRIEF},
    {"text", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"context", BT_COLUMN_TEXT},
    {"target", BT_COLUMN_TEXT},
    {"output", BT_COLUMN_TEXT},
    {"command", BT_COLUMN_TEXT},
    {"exit_condition", BT_COLUMN_TEXT},
    {"subproject", BT_COLUMN_TEXT},
    {"part", BT_COLUMN_TEXT},
    {NULL},
};

static bool add_row(const BtViewCall *call, const BtDiagnostic *it, const char *part)
{
    const char *severity = it->is_error ? "error" : "warning";

    if (!bt_is_wanted(bt_params_get_all(call->params, "severity"), severity) ||
        !bt_is_wanted(bt_params_get_all(call->params, "subproject"), it->subproject))
        return true;

    g_autofree char *text = bt_without_escapes(it->text);
    g_autofree char *context = bt_without_escapes(it->context);
    return bt_table_add(
        call->table,
        BT_VALUES(bt_text(severity), bt_text(it->source), bt_int(it->source_line), bt_text(text),
                  bt_text(context), bt_text(it->target), bt_text(it->output), bt_text(it->line),
                  bt_text(it->exit_condition), bt_text(it->subproject), bt_text(part)));
}

static bool add_diagnostic(void *call, const BtDiagnostic *it)
{
    return add_row(call, it, "build");
}

typedef struct {
    const BtViewCall *call;
    const BtStoredPart *part;
} Configure;

static bool add_configure_error(void *context, const BtDiagnostic *found)
{
    const Configure *configure = context;
    g_autofree char *code = g_strdup_printf("%" G_GINT64_FORMAT, configure->part->exit_code);
    BtDiagnostic it = *found;

    it.line = configure->part->line;
    it.exit_condition = code;
    return add_row(configure->call, &it, "configure");
}

static bool add_configure_errors(const BtViewCall *call, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) parts =
        bt_store_find_parts(call->store, &(BtBuildFilter){.id = build->id}, error);

    for (guint i = 0; parts && i < parts->len; i++) {
        const BtStoredPart *part = parts->pdata[i];
        if (!bt_equal(part->kind, "configure") || !bt_known(part->exit_code) || !part->exit_code)
            continue;

        g_autofree char *log = bt_store_read_text(call->store, part->log_blob, error);
        g_autofree char *plain = bt_without_escapes(log);
        if (!plain)
            return false;
        if (!bt_each_configure_error(plain, add_configure_error, &(Configure){call, part}))
            break;
    }
    return parts != NULL;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);

    return build && add_configure_errors(call, build, error) &&
           bt_store_each_diagnostic(call->store, build, add_diagnostic, (void *)call, error);
}

const BtView bt_view_diagnostics = {
    .name = "diagnostics",
    .summary = "Show a build's errors and warnings",
    .examples = "buildtrend diagnostics --severity error",
    .params = params,
    .columns = columns,
    .run = run,
};
