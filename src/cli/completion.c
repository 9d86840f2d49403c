/* Completion for bash and zsh, made from the tables that drive the parsing. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "views/run.h"
#include "views/views.h"

#include <string.h>

/* The words that a flag takes, with blanks between them. Empty for any text, NULL for a path. */
static char *values_of(const BtSubcommand *subcommand, const BtParamSpec *flag)
{
    const BtView *view = bt_view_find(subcommand->name);

    if (flag->choices)
        return g_strjoinv(" ", (char **)flag->choices);
    if (g_strv_contains(BT_CHOICES("DB", "FILE", "FOLDER", "PATH"), flag->value_name))
        return NULL;

    GString *words = g_string_new(NULL);
    bool sorts = bt_equal(flag->name, "sort");
    if (view && (sorts || bt_equal(flag->name, "columns"))) {
        g_autofree BtColumn *columns = bt_view_columns(view);
        for (const BtColumn *column = columns; column->name; column++) {
            g_string_append_printf(words, "%s%s", words->len ? " " : "", column->name);
            if (sorts)
                g_string_append_printf(words, " -%s", column->name);
        }
    }
    return g_string_free(words, false);
}

static char *first_words_of(const BtSubcommand *subcommand)
{
    g_auto(GStrv) words = bt_subcommand_first_words(subcommand);

    return g_strjoinv(" ", words);
}

/* An arm of the `case` on "COMMAND PREVIOUS-WORD" for each flag with a value, and one for all else.
 */
static void append_bash_arms(GString *out, const BtSubcommand *subcommand)
{
    g_autoptr(BtParams) params = bt_subcommand_new_params(subcommand);
    const GPtrArray *flags = bt_params_specs(params);
    g_autoptr(GString) names = g_string_new("--help");
    g_autofree char *words = first_words_of(subcommand);

    for (guint i = 0; i < flags->len; i++) {
        const BtParamSpec *flag = flags->pdata[i];

        g_string_append_printf(names, " --%s", flag->name);
        if (!flag->value_name)
            continue;
        g_autofree char *values = values_of(subcommand, flag);
        g_string_append_printf(out, "    '%s --%s') words='%s'%s ;;\n", subcommand->name,
                               flag->name, bt_or(values, ""), values ? "" : " paths=1");
    }
    g_string_append_printf(out, "    '%s '*) flags='%s' first='%s'%s ;;\n", subcommand->name,
                           names->str, words, subcommand->operands ? " paths=1" : "");
}

static void append_bash(GString *out, const GPtrArray *all)
{
    g_string_append(out, "_buildtrend() {\n"
                         "    local word=$2 previous=$3 words='' flags='' first='' paths=''\n"
                         "    local commands='");
    for (guint i = 0; i < all->len; i++)
        g_string_append_printf(out, "%s ", ((const BtSubcommand *)all->pdata[i])->name);
    g_string_append(out, "'\n\n"
                         "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                         "    case \"${COMP_WORDS[1]} $previous\" in\n"
                         "    'help help') words=$commands ;;\n");
    for (guint i = 0; i < all->len; i++)
        append_bash_arms(out, all->pdata[i]);
    g_string_append(out, "    esac\n"
                         "    if ((COMP_CWORD == 1)); then\n"
                         "        words=\"$commands help --help --version\" paths=''\n"
                         "    elif [[ $flags && $word == -* ]]; then\n"
                         "        words=$flags paths=''\n"
                         "    elif [[ $first ]] && ((COMP_CWORD == 2)); then\n"
                         "        words=$first paths=''\n"
                         "    fi\n"
                         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                         "    [[ -z $paths ]] || compopt -o default\n"
                         "}\n"
                         "complete -F _buildtrend buildtrend\n");
}

/* In single quotes, and with no character that _arguments or _describe would act on. */
static void append_zsh_text(GString *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            g_string_append(out, "'\\'");
        else if (strchr("[]:\\", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void append_zsh_arm(GString *out, const BtSubcommand *subcommand)
{
    g_autoptr(BtParams) params = bt_subcommand_new_params(subcommand);
    const GPtrArray *flags = bt_params_specs(params);
    g_autofree char *words = first_words_of(subcommand);

    g_string_append_printf(out, "    %s) _arguments -S '--help[Show flags and examples]'",
                           subcommand->name);
    for (guint i = 0; i < flags->len; i++) {
        const BtParamSpec *flag = flags->pdata[i];
        g_autofree char *values = flag->value_name ? values_of(subcommand, flag) : NULL;

        g_string_append_printf(out, " \\\n        '%s--%s%s[", flag->repeats ? "*" : "", flag->name,
                               flag->value_name ? "=" : "");
        append_zsh_text(out, flag->help);
        g_string_append_c(out, ']');
        if (values)
            g_string_append_printf(out, ":%s:(%s)", flag->name, values);
        else if (flag->value_name)
            g_string_append_printf(out, ":%s:_files", flag->name);
        g_string_append_c(out, '\'');
    }
    if (*words)
        g_string_append_printf(out, " '1:what:(%s)'", words);
    g_string_append(out, subcommand->operands ? " '*:path:_files' ;;\n" : " ;;\n");
}

static void append_zsh(GString *out, const GPtrArray *all)
{
    g_string_append(out, "#compdef buildtrend\n_buildtrend() {\n    local -a subcommands=(\n");
    for (guint i = 0; i < all->len; i++) {
        const BtSubcommand *subcommand = all->pdata[i];

        g_string_append_printf(out, "        '%s:", subcommand->name);
        append_zsh_text(out, subcommand->summary);
        g_string_append(out, "'\n");
    }
    g_string_append(out, "    )\n\n"
                         "    if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
                         "        _describe command subcommands\n"
                         "        return\n"
                         "    fi\n"
                         "    shift words\n"
                         "    ((CURRENT--))\n"
                         "    case $words[1] in\n");
    for (guint i = 0; i < all->len; i++)
        append_zsh_arm(out, all->pdata[i]);
    g_string_append(out, "    esac\n}\n\n"
                         "# Loaded from fpath, or else sourced.\n"
                         "if [[ $funcstack[1] == _buildtrend ]]; then\n"
                         "    _buildtrend \"$@\"\n"
                         "else\n"
                         "    compdef _buildtrend buildtrend\n"
                         "fi\n");
}

static bool run(BtInvocation *invocation, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    if (invocation->operands[1])
        return bt_fail(error, BT_ERROR_USAGE, "name one shell");
    (bt_equal(invocation->operands[0], "bash") ? append_bash : append_zsh)(out, bt_subcommands());
    return bt_output_text(out, error);
}

const BtSubcommand bt_cmd_completion = {
    .name = "completion",
    .summary = "Print the script that completes commands and flags in a shell",
    .operands = "bash|zsh",
    .examples = "eval \"$(buildtrend completion bash)\"\n"
                "buildtrend completion zsh > _buildtrend",
    .run = run,
};
