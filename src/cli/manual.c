/* The man page, made from the tables that drive the parsing. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"
#include "views/choice.h"
#include "views/table.h"
#include "views/views.h"

typedef struct {
    const char *name, *text; /* a row with no name ends the table */
} Term;

static const Term statuses[] = {
    {"0", "Done, also if standard output was closed early."},
    {"1", "Failed."},
    {"2", "Wrong usage."},
    {"3", "check found a regression."},
    {NULL},
};

static const Term variables[] = {
    {"BUILDTREND_DB", "The store, where --db is not given."},
    {"BUILDTREND_TOKEN", "The token for a server that --db names."},
    {"BUILDTREND_TIMINGS", "The file in which sections are recorded."},
    {"BUILDTREND_MACHINE, BUILDTREND_JOB, BUILDTREND_SHA, BUILDTREND_BRANCH",
     "The recorded job's site, name, commit and branch; the default is what the forge or git "
     "says."},
    {"BUILDTREND_LOG", "The folder in which the launcher records."},
    {NULL},
};

/* One line of text after `macro`, which may be empty. */
static void append_line(GString *out, const char *macro, const char *text)
{
    g_string_append_printf(out, "%s\\&", macro);
    for (; *text; text++) {
        const char *escape = *text == '\\'   ? "\\e"
                             : *text == '-'  ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '"'  ? "\\(dq"
                             : *text == '`'  ? "\\(ga"
                             : *text == '~'  ? "\\(ti"
                                             : NULL;
        g_string_append_len(out, escape ? escape : text, escape ? -1 : 1);
    }
    g_string_append_c(out, '\n');
}

static void append_term(GString *out, const char *name, const char *text)
{
    append_line(out, ".TP\n.B ", name);
    append_line(out, "", text);
}

static void append_terms(GString *out, const char *heading, const Term *terms)
{
    g_string_append_printf(out, ".SH %s\n", heading);
    for (; terms->name; terms++)
        append_term(out, terms->name, terms->text);
}

static void append_flags(GString *out, const BtParamSpec *flag)
{
    for (; flag && flag->name; flag++) {
        g_autofree char *name =
            g_strconcat("--", flag->name, flag->value_name ? " " : "", flag->value_name, NULL);
        g_autofree char *text = bt_help_flag(flag);

        append_term(out, name, text);
    }
}

static void append_lines(GString *out, const char *macro, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(bt_or(text, ""), "\n", -1);

    for (char **line = lines; *line; line++)
        append_line(out, macro, *line);
}

static void append_subcommand(GString *out, const BtSubcommand *subcommand)
{
    const BtView *view = bt_view_find(subcommand->name);
    g_autofree char *usage = bt_help_usage(subcommand);
    g_autofree char *summary = g_strconcat(subcommand->summary, ".", NULL);

    append_line(out, ".SS ", usage);
    append_line(out, "", summary);
    append_lines(out, ".PP\n", subcommand->description);
    if (subcommand->chooses_build)
        g_string_append(out, ".PP\nIt also takes the flags under CHOOSING A BUILD.\n");
    if (view)
        append_flags(out, view->params);
    append_flags(out, view ? subcommand->flags + 1 : subcommand->flags); /* after --db */
    g_string_append(out, ".PP\n.RS 4\n.nf\n");
    append_lines(out, "", subcommand->examples);
    g_string_append(out, ".fi\n.RE\n");
}

static void append_subcommands(GString *out, bool views)
{
    const GPtrArray *all = bt_subcommands();

    for (guint i = 0; i < all->len; i++) {
        const BtSubcommand *subcommand = all->pdata[i];
        if (views == (bt_view_find(subcommand->name) != NULL))
            append_subcommand(out, subcommand);
    }
}

static bool run(G_GNUC_UNUSED BtInvocation *invocation, GError **error)
{
    g_autoptr(GString) out = g_string_new(
        ".TH BUILDTREND 1 \"\" \"buildtrend " BT_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
        ".SH NAME\nbuildtrend \\- " BT_PURPOSE "\n"
        ".SH SYNOPSIS\n.B buildtrend\n.I COMMAND\n.RI [ FLAGS ]\n.br\n"
        ".B buildtrend \\-\\-help | \\-\\-version\n"
        ".SH DESCRIPTION\n"
        "With no server, it times the sections of a CI script, keeps their history in one file,\n"
        "and draws it. As a server, it takes what CTest submits to CDash.\n"
        ".PP\nResults go to standard output, and messages to standard error. Neither has colour.\n"
        ".SH COMMANDS\n");

    append_subcommands(out, false);
    g_string_append(out, ".SH CHOOSING A BUILD\nA flag that is omitted matches every build.\n");
    append_flags(out, bt_choice_params);
    g_string_append(out, ".SH VIEWS\nEach is a table of what is stored, and also the route\n"
                         "/api/VIEW of a server. All take the flags that choose a build, and:\n");
    append_flags(out, (const BtParamSpec[]){BT_DB_OR_SERVER_FLAG, {NULL}});
    append_flags(out, bt_table_params);
    append_subcommands(out, true);
    g_string_append(
        out, ".SH THE LAUNCHER\n.B buildtrend\\-launch\n.I COMPILER ARGUMENT...\n.PP\n"
             "Runs a compile or a link, and records its time, memory and outputs in the\n"
             "folder $BUILDTREND_LOG, for import. With no folder it just runs the command.\n");
    append_terms(out, "ENVIRONMENT", variables);
    append_terms(out, "EXIT STATUS", statuses);
    g_string_append(out, ".SH SEE ALSO\n.BR ctest (1),\n"
                         "and the manual in share/doc/buildtrend under the install prefix.\n");
    return bt_output_text(out, error);
}

const BtSubcommand bt_cmd_manual = {
    .name = "manual",
    .summary = "Print the man page",
    .examples = "buildtrend manual > buildtrend.1",
    .run = run,
};
