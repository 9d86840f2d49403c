#include "cli/help.h"

#include "base/text.h"
#include "cli/commands.h"

#include <string.h>

enum { WIDTH = 80, FLAG_WIDTH = 24 };

/* Goes on from column `indent` of the current line. */
static void print_wrapped(FILE *out, int indent, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = indent;

    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + (int)strlen(*word) > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%s", column > indent ? " " : "", *word);
    }
    fputc('\n', out);
}

void bt_help_overview(FILE *out)
{
    const GPtrArray *all = bt_subcommands();

    fputs("buildtrend tells where a project's CI time goes.\n\n"
          "Usage: buildtrend COMMAND [FLAGS]\n\nCommands:\n",
          out);
    for (guint i = 0; i < all->len; i++) {
        const BtSubcommand *subcommand = all->pdata[i];
        print_wrapped(out, fprintf(out, "  %-13s", subcommand->name), subcommand->summary);
    }
    fputs("\n'buildtrend COMMAND --help' has a command's flags and examples.\n"
          "'buildtrend --version' prints the version.\n",
          out);
}

static void print_flag(FILE *out, const BtParamSpec *flag)
{
    g_autofree char *choices = flag->choices ? g_strjoinv(", ", (char **)flag->choices) : NULL;
    g_autofree char *help = g_strconcat(flag->help, choices ? ": " : "", bt_or(choices, ""),
                                        flag->repeats ? " (may be repeated)" : "", NULL);
    int used = fprintf(out, "  --%s %s", flag->name, bt_or(flag->value_name, ""));

    if (used < FLAG_WIDTH)
        fprintf(out, "%*s", FLAG_WIDTH - used, "");
    else
        fprintf(out, "\n%*s", FLAG_WIDTH, "");
    print_wrapped(out, FLAG_WIDTH, help);
}

void bt_help_subcommand(FILE *out, const BtSubcommand *subcommand)
{
    g_autoptr(BtParams) params = bt_subcommand_new_params(subcommand);
    const GPtrArray *flags = bt_params_specs(params);
    g_auto(GStrv) examples = g_strsplit(subcommand->examples, "\n", -1);

    fprintf(out, "%s.\n\nUsage: buildtrend %s%s%s%s\n", subcommand->summary, subcommand->name,
            flags->len ? " [FLAGS]" : "", subcommand->operands ? " " : "",
            bt_or(subcommand->operands, ""));
    g_auto(GStrv) paragraphs = g_strsplit(bt_or(subcommand->description, ""), "\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        fputc('\n', out);
        print_wrapped(out, 0, *paragraph);
    }
    if (flags->len)
        fputs("\nFlags:\n", out);
    for (guint i = 0; i < flags->len; i++)
        print_flag(out, flags->pdata[i]);
    fputs("\nExamples:\n", out);
    for (char **line = examples; *line; line++)
        fprintf(out, "  %s\n", *line);
}
