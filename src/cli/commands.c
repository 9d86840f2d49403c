#include "cli/commands.h"

#include "base/text.h"
#include "cli/view.h"
#include "views/choice.h"
#include "views/run.h"
#include "views/shard.h"
#include "views/views.h"

static const BtSubcommand *const listed[] = {
    &bt_cmd_init,    &bt_cmd_shell,   &bt_cmd_section, &bt_cmd_import,     &bt_cmd_import_cdash,
    &bt_cmd_pack,    &bt_cmd_collect, &bt_cmd_pages,   &bt_cmd_detect,     &bt_cmd_check,
    &bt_cmd_comment, &bt_cmd_accept,  &bt_cmd_prove,   &bt_cmd_export,     &bt_cmd_serve,
    &bt_cmd_project, &bt_cmd_job,     &bt_cmd_token,   &bt_cmd_webhook,    &bt_cmd_prune,
    &bt_cmd_backup,  &bt_cmd_copy,    &bt_cmd_manual,  &bt_cmd_completion, NULL,
};

const GPtrArray *bt_subcommands(void)
{
    static GPtrArray *all;

    if (all)
        return all;
    all = g_ptr_array_new();
    for (const BtSubcommand *const *subcommand = listed; *subcommand; subcommand++)
        g_ptr_array_add(all, (void *)*subcommand);
    for (const BtView *const *view = bt_views; *view; view++)
        g_ptr_array_add(all, *view == &bt_view_shard ? bt_shard_subcommand_new()
                                                     : bt_view_subcommand_new(*view));
    return all;
}

const BtSubcommand *bt_subcommand_find(const char *name, GError **error)
{
    const GPtrArray *all = bt_subcommands();
    g_autofree const char **names = g_new0(const char *, all->len + 3);

    for (guint i = 0; i < all->len; i++) {
        const BtSubcommand *subcommand = all->pdata[i];
        if (bt_equal(subcommand->name, name))
            return subcommand;
        names[i] = subcommand->name;
    }
    names[all->len] = "--help";
    names[all->len + 1] = "--version";
    g_autofree char *suggestion = bt_text_suggestion(name, names, "");
    bt_fail(error, BT_ERROR_USAGE, "unknown command '%s'%s", name, suggestion);
    return NULL;
}

BtParams *bt_subcommand_new_params(const BtSubcommand *subcommand)
{
    BtParams *params = bt_params_new("--");

    bt_params_declare(params, subcommand->flags);
    if (subcommand->chooses_build)
        bt_params_declare(params, bt_choice_params);
    if (bt_view_find(subcommand->name))
        bt_view_declare_params(bt_view_find(subcommand->name), params);
    return params;
}

char **bt_subcommand_first_words(const BtSubcommand *subcommand)
{
    g_auto(GStrv) words = g_strsplit_set(bt_or(subcommand->operands, ""), " |", -1);
    GPtrArray *literal = g_ptr_array_new();

    for (char **word = words; *word; word++) {
        if (g_ascii_islower(**word))
            g_ptr_array_add(literal, g_strdup(*word));
    }
    g_ptr_array_add(literal, NULL);
    return (char **)g_ptr_array_free(literal, false);
}
