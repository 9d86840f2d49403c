#include "cli/command.h"

#include "base/text.h"

const char *bt_cli_db_location(const BtInvocation *invocation)
{
    return bt_or(bt_params_get(invocation->params, "db"),
                 bt_or(g_getenv("BUILDTREND_DB"), "buildtrend.db"));
}
