#include "formats/import_options.h"

#include "base/timestamp.h"

bool bt_import_options_read(BtImportOptions *options, const BtParams *params, GError **error)
{
    const char *start_text = bt_params_get(params, "start");
    BtTimeSpan start = {.start_ms = BT_UNKNOWN};
    g_autoptr(GError) cause = NULL;

    if (start_text && !bt_time_parse_event(start_text, &start, &cause))
        return bt_fail(error, BT_ERROR_USAGE, "start: %s", cause->message);
    options->project = bt_params_get(params, "project");
    options->site = bt_params_get(params, "site");
    options->name = bt_params_get(params, "name");
    options->group = bt_params_get(params, "group");
    options->commit = bt_params_get(params, "commit");
    options->branch = bt_params_get(params, "branch");
    options->start_ms = start.start_ms;
    return true;
}
