#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/action.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "store/projects.h"
#include "store/tokens.h"

#include <inttypes.h>

enum { HOUR_MS = 3600 * 1000 };

/* Leaves *out_ms alone if --expires was not given. */
static bool read_expiry(const BtParams *params, int64_t *out_ms, GError **error)
{
    const char *text = bt_params_get(params, "expires");
    BtTimeSpan span;

    if (!text)
        return true;
    if (g_ascii_strcasecmp(text, "never") == 0) {
        *out_ms = BT_UNKNOWN;
    } else if (g_regex_match_simple("^\\d{1,5}[hd]$", text, 0, 0)) {
        char *unit;
        int64_t count = g_ascii_strtoll(text, &unit, 10);
        *out_ms = bt_now_ms() + count * (*unit == 'h' ? HOUR_MS : BT_DAY_MS);
    } else if (bt_time_parse(text, &span, NULL)) {
        *out_ms = span.start_ms;
    } else {
        return bt_fail(error, BT_ERROR_USAGE,
                       "--expires takes a time, a span such as 12h or 90d, or never; not '%s'",
                       text);
    }
    return !bt_known(*out_ms) || *out_ms > bt_now_ms() ||
           bt_fail(error, BT_ERROR_USAGE, "--expires %s is in the past", text);
}

static bool read_role(BtStore *store, const BtParams *params, BtToken *token, GError **error)
{
    const char *role = bt_params_get(params, "role");
    const char *project = bt_params_get(params, "project");

    if (!role)
        return bt_fail(error, BT_ERROR_USAGE, "give --role read, write or admin");
    while (token->role < BT_ROLE_ADMIN && !bt_equal(bt_role_names[token->role], role))
        token->role++;
    if (token->role == BT_ROLE_ADMIN)
        return !project || bt_fail(error, BT_ERROR_USAGE,
                                   "an admin token is for every project; leave out --project");
    if (!project)
        return bt_fail(error, BT_ERROR_USAGE, "a %s token needs --project", role);
    return bt_store_project_id(store, project, &token->project_id, error);
}

static bool create(BtStore *store, const BtParams *params, const char *operand G_GNUC_UNUSED,
                   GError **error)
{
    BtToken token = {
        .project_id = BT_UNKNOWN,
        .label = (char *)bt_params_get(params, "label"),
        .expires_ms = BT_UNKNOWN,
    };
    bool had_tokens = false;

    if (!read_expiry(params, &token.expires_ms, error) ||
        !read_role(store, params, &token, error) || !bt_store_has_tokens(store, &had_tokens, error))
        return false;

    g_autofree char *secret = bt_store_add_token(store, &token, error);
    if (!secret)
        return false;
    g_autoptr(GString) line = g_string_append_c(g_string_new(secret), '\n');
    if (!bt_output_text(line, error))
        return false;
    bt_note("made token %" PRId64 "; it cannot be shown again", token.id);
    if (!had_tokens)
        bt_note("from now on, every server of this store needs a token for writing");
    return true;
}

static void add_row(BtTable *table, const void *item)
{
    const BtToken *it = item;

    bt_table_add(table,
                 BT_VALUES(bt_int(it->id), bt_text(bt_role_names[it->role]), bt_text(it->project),
                           bt_text(bt_or(bt_token_invalid_reason(it), "valid")),
                           bt_int(it->created_ms), bt_int(it->expires_ms), bt_int(it->revoked_ms),
                           bt_text(it->label)));
}

static bool list(BtStore *store, const BtParams *params, const char *operand G_GNUC_UNUSED,
                 GError **error)
{
    static const BtColumn columns[] = {
        {"id", BT_COLUMN_NUMBER, BT_BRIEF},
        {"role", BT_COLUMN_TEXT, BT_BRIEF},
        {"project", BT_COLUMN_TEXT, BT_BRIEF},
        {"status", BT_COLUMN_TEXT, BT_BRIEF},
        {"created", BT_COLUMN_TIME, BT_BRIEF},
        {"expires", BT_COLUMN_TIME, BT_BRIEF},
        {"revoked", BT_COLUMN_TIME},
        {"label", BT_COLUMN_TEXT, BT_BRIEF},
        {NULL},
    };
    g_autoptr(GPtrArray) tokens = bt_store_find_tokens(store, NULL, error);

    return tokens && bt_action_list(params, columns, tokens, add_row, error);
}

/* The word may be a secret, as when one has leaked, so no message repeats it. */
static bool read_id(BtStore *store, const char *word, int64_t *id, GError **error)
{
    if (bt_parse_int(word, id) && *id > 0)
        return true;

    g_autoptr(GPtrArray) tokens = bt_store_find_tokens(store, word, error);
    if (!tokens)
        return false;
    if (tokens->len == 0)
        return bt_fail(error, BT_ERROR_NOT_FOUND,
                       "there is no such token; 'buildtrend token list' gives their ids");
    *id = ((const BtToken *)tokens->pdata[0])->id;
    return true;
}

static bool expire(BtStore *store, const BtParams *params, const char *operand, GError **error)
{
    int64_t id = 0;
    int64_t expires_ms = bt_now_ms();

    return read_expiry(params, &expires_ms, error) && read_id(store, operand, &id, error) &&
           bt_store_expire_token(store, id, expires_ms, error);
}

static bool revoke_now(BtStore *store, const BtParams *params G_GNUC_UNUSED, const char *operand,
                       GError **error)
{
    int64_t id = 0;

    return read_id(store, operand, &id, error) && bt_store_revoke_token(store, id, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    const BtAction actions[] = {
        {"create", NULL, BT_CHOICES("db", "role", "project", "label", "expires"), true, create},
        {"list", NULL, BT_CHOICES("db", "format"), false, list},
        {"expire", "ID", BT_CHOICES("db", "expires"), false, expire},
        {"revoke", "ID", BT_CHOICES("db"), false, revoke_now},
        {NULL},
    };

    return bt_action_run(actions, invocation, error);
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"role", "ROLE", "What a new token may do", bt_role_names},
    {"project", "NAME", "The project of a new read or write token"},
    {"label", "TEXT", "A note, such as who has the token"},
    {"expires", "WHEN", "A time, a span such as 12h or 90d, or never"},
    BT_LIST_FORMAT_FLAG,
    {NULL},
};

const BtSubcommand bt_cmd_token = {
    .name = "token",
    .summary = "Make, list, expire and revoke the server's tokens",
    .operands = "create | list | expire ID | revoke ID",
    .description = "'create' prints the token, once. 'expire' sets when one ends, by default now. "
                   "'revoke' ends it for good. Both also take the token itself in place of its id. "
                   "Changes apply to running servers at once.\n"
                   "Once a token has been made, writing to a server always needs one.",
    .examples =
        "buildtrend token create --role write --project Demo --label nightly --expires 90d\n"
        "buildtrend token create --role admin\n"
        "buildtrend token expire 1 --expires 7d\n"
        "buildtrend token revoke 1",
    .flags = flags,
    .run = run,
};
