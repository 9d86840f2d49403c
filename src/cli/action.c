#include "cli/action.h"

#include "base/text.h"
#include "cli/view.h"

static bool check_usage(const BtAction *action, const BtInvocation *invocation, GError **error)
{
    const GPtrArray *flags = bt_params_specs(invocation->params);

    if (g_strv_length((char **)invocation->operands) != (action->operand ? 2 : 1))
        return bt_fail(error, BT_ERROR_USAGE, "'%s %s' takes %s %s", invocation->name, action->name,
                       action->operand ? "one" : "only", bt_or(action->operand, "flags"));
    for (guint i = 0; i < flags->len; i++) {
        const char *flag = ((const BtParamSpec *)flags->pdata[i])->name;
        if (bt_params_is_set(invocation->params, flag) && !g_strv_contains(action->flags, flag))
            return bt_fail(error, BT_ERROR_USAGE, "'%s %s' does not take --%s", invocation->name,
                           action->name, flag);
    }
    return true;
}

static const BtAction *choose(const BtAction *actions, const BtInvocation *invocation,
                              GError **error)
{
    const BtAction *action = actions;

    while (action->name && !bt_equal(action->name, invocation->operands[0]))
        action++;
    g_assert(action->name); /* the usage line names the same actions */
    return check_usage(action, invocation, error) ? action : NULL;
}

bool bt_action_run_without_store(const BtAction *actions, const BtInvocation *invocation,
                                 GError **error)
{
    const BtAction *action = choose(actions, invocation, error);

    return action && action->run(NULL, invocation->params, invocation->operands[1], error);
}

bool bt_action_run(const BtAction *actions, const BtInvocation *invocation, GError **error)
{
    const BtAction *action = choose(actions, invocation, error);

    if (!action)
        return false;
    g_autoptr(BtStore) store =
        bt_store_open(bt_cli_db_location(invocation),
                      action->makes_store ? BT_STORE_WRITE : BT_STORE_READ, error);
    return store && action->run(store, invocation->params, invocation->operands[1], error);
}

bool bt_action_list(const BtParams *params, const BtColumn *columns, const GPtrArray *items,
                    void (*add_row)(BtTable *table, const void *item), GError **error)
{
    g_autoptr(BtParams) table_params = bt_params_new("--");
    const char *format = bt_params_get(params, "format");
    BtViewOutput output = bt_view_standard_output();

    bt_params_declare(table_params, bt_table_params);
    if (format && !bt_params_add(table_params, "format", format, error))
        return false;

    g_autoptr(BtTable) table = bt_table_new(columns, table_params, &output, error);
    for (guint i = 0; table && i < items->len; i++)
        add_row(table, items->pdata[i]);
    return table && bt_table_finish(table, error);
}
