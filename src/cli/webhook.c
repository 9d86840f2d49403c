#include "base/log.h"
#include "cli/action.h"
#include "cli/commands.h"
#include "webhook/pipeline.h"
#include "webhook/send.h"
#include "webhook/stored.h"

static const char *project_of(const BtParams *params)
{
    return bt_or(bt_params_get(params, "project"), "default");
}

static BtWebhook *given_webhook(const BtParams *params, GError **error)
{
    return bt_webhook_from_environment(bt_params_get(params, "url-file"),
                                       bt_params_get(params, "style"), error);
}

static bool set(BtStore *store, const BtParams *params, const char *operand G_GNUC_UNUSED,
                GError **error)
{
    g_autoptr(BtWebhook) webhook = given_webhook(params, error);

    if (!webhook || !bt_webhook_set(store, project_of(params), webhook, error))
        return false;
    bt_note("a server on this store sends the regressions that are found from now on");
    return true;
}

static bool unset(BtStore *store, const BtParams *params, const char *operand G_GNUC_UNUSED,
                  GError **error)
{
    int64_t id;
    g_autoptr(BtWebhook) webhook = bt_webhook_find(store, project_of(params), &id, error);

    return webhook && bt_store_remove_webhook(store, id, error);
}

static bool test(BtStore *store, const BtParams *params, const char *operand G_GNUC_UNUSED,
                 GError **error)
{
    g_autoptr(BtWebhook) webhook =
        store ? bt_webhook_find(store, project_of(params), &(int64_t){0}, error)
              : given_webhook(params, error);

    if (!webhook || !bt_webhook_send_test(webhook, project_of(params), error))
        return false;
    bt_note("the test message was delivered");
    return true;
}

static GPtrArray *find_messages(BtStore *store, const BtParams *params, GError **error)
{
    const char *path = bt_params_get(params, "history");
    int64_t id;

    if (store) {
        g_autoptr(BtWebhook) webhook = bt_webhook_find(store, project_of(params), &id, error);
        return webhook ? bt_store_find_messages(store, id, false, error) : NULL;
    }
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        bt_fail(error, BT_ERROR_NOT_FOUND, "there is no history %s", path);
        return NULL;
    }
    g_autoptr(BtHistory) history = bt_history_load(path, error);
    return history ? bt_history_messages(history) : NULL;
}

static bool list(BtStore *store, const BtParams *params, const char *operand G_GNUC_UNUSED,
                 GError **error)
{
    g_autoptr(GPtrArray) messages = find_messages(store, params, error);

    return messages &&
           bt_action_list(params, bt_message_columns, messages, bt_message_add_row, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    bool of_history = bt_params_get(params, "history") != NULL;
    bool of_given = bt_equal(invocation->operands[0], "test") &&
                    !bt_params_get(params, "project") && !bt_params_get(params, "db") &&
                    (bt_params_get(params, "url-file") || bt_webhook_is_in_environment());
    const BtAction actions[] = {
        {"set", NULL, BT_CHOICES("db", "project", "url-file", "style"), false, set},
        {"remove", NULL, BT_CHOICES("db", "project"), false, unset},
        {"test", NULL, of_given ? BT_CHOICES("url-file", "style") : BT_CHOICES("db", "project"),
         false, test},
        {"list", NULL,
         of_history ? BT_CHOICES("history", "format") : BT_CHOICES("db", "project", "format"),
         false, list},
        {NULL},
    };

    return (of_history || of_given ? bt_action_run_without_store
                                   : bt_action_run)(actions, invocation, error);
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"project", "NAME", "The project (default: default)"},
    {"url-file", "FILE", "A file that holds the address, in place of $" BT_WEBHOOK_URL},
    {"style", "STYLE", "Plain JSON (the default), or for Slack and Mattermost", BT_WEBHOOK_STYLES},
    {"history", "FILE", "List the messages of this history, and not of a store"},
    BT_LIST_FORMAT_FLAG,
    {NULL},
};

const BtSubcommand bt_cmd_webhook = {
    .name = "webhook",
    .summary = "Send each new regression to a chat or another service, once",
    .operands = "set | remove | test | list",
    .description =
        "The address is a secret, so it comes from $" BT_WEBHOOK_URL " or a file. 'set' keeps it "
        "in the store, whose server sends the messages. With no server, 'pages' sends them if it "
        "has that variable.\n"
        "'test' sends a test message to the project's address, or with no --project to the given "
        "one. 'list' shows the state of each message.",
    .examples = "buildtrend webhook set --project Demo --style slack --url-file address.txt\n"
                "buildtrend webhook test --project Demo\n"
                "buildtrend webhook list --history history.jsonl",
    .flags = flags,
    .run = run,
};
