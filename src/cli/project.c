#include "base/text.h"
#include "cdash/rest/days.h"
#include "cli/action.h"
#include "cli/commands.h"
#include "store/projects.h"

#define TEXT_SETTINGS "default-branch", "repository-url", "nightly-start"

static bool check_nightly_start(const char *text, GError **error)
{
    BtNightly nightly;

    if (!g_utf8_validate(text, -1, NULL) || !bt_nightly_parse(text, &nightly, NULL))
        return bt_fail(error, BT_ERROR_USAGE,
                       "--nightly-start takes HH:MM[:SS] and perhaps a known zone, as in "
                       "'21:00:00 America/Denver'; not '%s'",
                       text);
    g_time_zone_unref(nightly.zone);
    return true;
}

/* It is shown to every reader, as a link. */
static bool check_repository_url(const char *url, GError **error)
{
    return (g_utf8_validate(url, -1, NULL) &&
            g_regex_match_simple("^https?://[^/@\\s]+(/\\S*)?\\z", url, 0, 0)) ||
           bt_fail(error, BT_ERROR_USAGE,
                   "--repository-url takes an http(s):// address, with no user or password");
}

/* "" if it is to be unset. */
static const char *setting(const BtParams *params, const char *name)
{
    bool unset = g_strv_contains(bt_params_get_all(params, "unset"), name);

    return bt_or(bt_params_get(params, name), unset ? "" : NULL);
}

static bool read_settings(const BtParams *params, BtProjectSettings *settings, GError **error)
{
    *settings = (BtProjectSettings){
        .visibility = bt_params_get(params, "visibility"),
        .default_branch = setting(params, "default-branch"),
        .repository_url = setting(params, "repository-url"),
        .nightly_start = setting(params, "nightly-start"),
    };
    return (!bt_nonempty(settings->repository_url) ||
            check_repository_url(settings->repository_url, error)) &&
           (!bt_nonempty(settings->nightly_start) ||
            check_nightly_start(settings->nightly_start, error));
}

static bool create(BtStore *store, const BtParams *params, const char *name, GError **error)
{
    BtProjectSettings settings;

    if (!*name)
        return bt_fail(error, BT_ERROR_USAGE, "the project's name is empty");
    return read_settings(params, &settings, error) &&
           bt_store_add_project(store, name, &settings, error);
}

static bool set(BtStore *store, const BtParams *params, const char *name, GError **error)
{
    BtProjectSettings settings;

    if (!read_settings(params, &settings, error))
        return false;
    if (!settings.visibility && !settings.default_branch && !settings.repository_url &&
        !settings.nightly_start)
        return bt_fail(error, BT_ERROR_USAGE, "give a setting to change");
    return bt_store_set_project(store, name, &settings, error);
}

static void add_row(BtTable *table, const void *item)
{
    const BtProject *it = item;

    bt_table_add(table,
                 BT_VALUES(bt_text(it->name), bt_text(it->visibility), bt_text(it->default_branch),
                           bt_text(it->repository_url), bt_text(it->nightly_start)));
}

static bool list(BtStore *store, const BtParams *params, const char *operand G_GNUC_UNUSED,
                 GError **error)
{
    static const BtColumn columns[] = {
        {"name", BT_COLUMN_TEXT, BT_BRIEF},           {"visibility", BT_COLUMN_TEXT, BT_BRIEF},
        {"default_branch", BT_COLUMN_TEXT, BT_BRIEF}, {"repository_url", BT_COLUMN_TEXT, BT_BRIEF},
        {"nightly_start", BT_COLUMN_TEXT, BT_BRIEF},  {NULL},
    };
    g_autoptr(GPtrArray) projects = bt_store_find_projects(store, NULL, error);

    return projects && bt_action_list(params, columns, projects, add_row, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    const BtAction actions[] = {
        {"create", "NAME", BT_CHOICES("db", "visibility", TEXT_SETTINGS), true, create},
        {"list", NULL, BT_CHOICES("db", "format"), false, list},
        {"set", "NAME", BT_CHOICES("db", "visibility", TEXT_SETTINGS, "unset"), false, set},
        {NULL},
    };

    return bt_action_run(actions, invocation, error);
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"visibility", "WHO", "A private project is served only with a token",
     BT_CHOICES("public", "private")},
    {"default-branch", "NAME", "The branch that trends follow"},
    {"repository-url", "URL", "The repository's web address, for links to commits"},
    {"nightly-start", "TIME", "When a testing day begins, such as '21:00:00 America/Denver'"},
    {"unset", "SETTING", "Reset this setting to its default", BT_CHOICES(TEXT_SETTINGS), true},
    BT_LIST_FORMAT_FLAG,
    {NULL},
};

const BtSubcommand bt_cmd_project = {
    .name = "project",
    .summary = "Make and list projects, and change their settings",
    .operands = "create NAME | list | set NAME",
    .description = "'create' makes a private project unless told otherwise.\n"
                   "'set' changes only the settings that it is given.",
    .examples = "buildtrend project create Demo --visibility public --default-branch develop\n"
                "buildtrend project set Demo --nightly-start '01:00:00 UTC'\n"
                "buildtrend project list",
    .flags = flags,
    .run = run,
};
