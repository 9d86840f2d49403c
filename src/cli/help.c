#include "cli/help.h"

#include "base/text.h"
#include "cli/commands.h"

#include <string.h>

enum { WIDTH = 80, NAME_WIDTH = 15, FLAG_WIDTH = 24 };

/* Puts `label` before the text, or above it if it does not fit into `indent` columns. */
static void append_wrapped(GString *out, const char *label, int indent, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = indent;

    if (*label && (int)strlen(label) >= indent)
        g_string_append_printf(out, "%s\n%*s", label, indent, "");
    else
        g_string_append_printf(out, "%-*s", indent, label);
    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + (int)strlen(*word) > WIDTH) {
            g_string_append_printf(out, "\n%*s", indent, "");
            column = indent;
        }
        g_string_append_printf(out, "%s%s", column > indent ? " " : "", *word);
        column += (column > indent) + (int)strlen(*word);
    }
    g_string_append_c(out, '\n');
}

void bt_help_overview(GString *out)
{
    const GPtrArray *all = bt_subcommands();

    append_wrapped(out, "", 0, "buildtrend " BT_PURPOSE ".");
    g_string_append(out, "\nUsage: buildtrend COMMAND [FLAGS]\n\nCommands:\n");
    for (guint i = 0; i < all->len; i++) {
        const BtSubcommand *subcommand = all->pdata[i];
        g_autofree char *label = g_strconcat("  ", subcommand->name, NULL);

        append_wrapped(out, label, NAME_WIDTH, subcommand->summary);
    }
    g_string_append(out, "\n'buildtrend COMMAND --help' has a command's flags and examples.\n"
                         "'buildtrend --version' prints the version.\n");
}

char *bt_help_usage(const BtSubcommand *subcommand)
{
    g_autoptr(BtParams) params = bt_subcommand_new_params(subcommand);

    return g_strconcat("buildtrend ", subcommand->name,
                       bt_params_specs(params)->len ? " [FLAGS]" : "",
                       subcommand->operands ? " " : "", subcommand->operands, NULL);
}

char *bt_help_flag(const BtParamSpec *flag)
{
    g_autofree char *choices = flag->choices ? g_strjoinv(", ", (char **)flag->choices) : NULL;

    return g_strconcat(flag->help, choices ? ": " : "", bt_or(choices, ""),
                       flag->repeats ? " (may be repeated)" : "", NULL);
}

void bt_help_subcommand(GString *out, const BtSubcommand *subcommand)
{
    g_autoptr(BtParams) params = bt_subcommand_new_params(subcommand);
    const GPtrArray *flags = bt_params_specs(params);
    g_autofree char *usage = bt_help_usage(subcommand);
    g_auto(GStrv) paragraphs = g_strsplit(bt_or(subcommand->description, ""), "\n", -1);
    g_auto(GStrv) examples = g_strsplit(subcommand->examples, "\n", -1);

    g_string_append_printf(out, "%s.\n\nUsage: %s\n", subcommand->summary, usage);
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        append_wrapped(g_string_append_c(out, '\n'), "", 0, *paragraph);
    if (flags->len)
        g_string_append(out, "\nFlags:\n");
    for (guint i = 0; i < flags->len; i++) {
        const BtParamSpec *flag = flags->pdata[i];
        g_autofree char *label =
            g_strdup_printf("  --%s %s", flag->name, bt_or(flag->value_name, ""));
        g_autofree char *text = bt_help_flag(flag);

        append_wrapped(out, label, FLAG_WIDTH, text);
    }
    g_string_append(out, "\nExamples:\n");
    for (char **line = examples; *line; line++)
        g_string_append_printf(out, "  %s\n", *line);
}
