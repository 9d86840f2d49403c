#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"

#include <stdio.h>
#include <string.h>

static bool is_help(const char *word)
{
    return bt_equal(word, "--help") || bt_equal(word, "-h");
}

/* Reads "--name value", "--name=value" or a switch, and leaves *words on its last word. */
static bool read_flag(BtParams *params, char ***words, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(**words + strspn(**words, "-"), "=", 2);
    const char *name = bt_or(halves[0], ""), *value = halves[0] ? halves[1] : NULL;
    const BtParamSpec *spec = bt_params_find(params, name, error);

    if (!spec)
        return false;
    if (spec->value_name && !value) {
        if (!(*words)[1])
            return bt_fail(error, BT_ERROR_USAGE, "--%s needs a value", name);
        value = *++*words;
    }
    return bt_params_add(params, name, value, error);
}

static bool check_operands(const BtSubcommand *subcommand, const char *first, GError **error)
{
    g_auto(GStrv) words = bt_subcommand_first_words(subcommand);
    g_autofree char *list = g_strjoinv(", ", words);

    /* A URL is not quoted, as it may hold a password. */
    if (first && strstr(first, "://") && (!subcommand->operands || *words))
        return bt_fail(error, BT_ERROR_USAGE, "unexpected URL; a store is named with --db");
    if (first && !subcommand->operands)
        return bt_fail(error, BT_ERROR_USAGE, "unexpected '%s'", first);
    if (!*words || (first && g_strv_contains((const char *const *)words, first)))
        return true;

    g_autofree char *suggestion = bt_text_suggestion(bt_or(first, ""), (const char **)words, "");
    return bt_fail(error, BT_ERROR_USAGE, "'%s' is followed by one of: %s%s", subcommand->name,
                   list, suggestion);
}

/* Of the whole program if `subcommand` is NULL. */
static bool print_help(const BtSubcommand *subcommand, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (subcommand)
        bt_help_subcommand(text, subcommand);
    else
        bt_help_overview(text);
    return bt_output_text(text, error);
}

static bool run(const BtSubcommand *subcommand, char **words, int *exit_status, GError **error)
{
    g_autoptr(BtParams) params = bt_subcommand_new_params(subcommand);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    BtInvocation invocation = {.name = subcommand->name, .params = params, .dashes_at = -1};

    for (; *words; words++) {
        if (invocation.dashes_at >= 0 || **words != '-' || bt_equal(*words, "-")) {
            g_ptr_array_add(operands, *words);
        } else if (bt_equal(*words, "--")) {
            invocation.dashes_at = (int)operands->len;
        } else if (is_help(*words)) {
            return print_help(subcommand, error);
        } else if (!read_flag(params, &words, error)) {
            return false;
        }
    }
    g_ptr_array_add(operands, NULL);
    invocation.operands = (const char *const *)operands->pdata;
    if (!check_operands(subcommand, invocation.operands[0], error))
        return false;

    bool ok = subcommand->run(&invocation, error);
    *exit_status = invocation.exit_status;
    return ok;
}

static int report(const GError *error, const BtSubcommand *subcommand)
{
    bt_note("buildtrend: %s", error->message);
    if (!g_error_matches(error, BT_ERROR, BT_ERROR_USAGE))
        return BT_EXIT_FAILED;
    bt_note("See 'buildtrend %s%s--help'.", subcommand ? subcommand->name : "",
            subcommand ? " " : "");
    return BT_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    static const char version[] = "buildtrend " BT_VERSION "\n";
    g_autoptr(GError) error = NULL;
    const BtSubcommand *subcommand = NULL;
    int exit_status = BT_EXIT_DONE;

    bt_output_ignore_sigpipe();
    if (argc < 2) {
        g_autoptr(GString) overview = g_string_new(NULL);

        bt_help_overview(overview);
        fputs(overview->str, stderr);
        return BT_EXIT_USAGE;
    }
    bool asks_help = is_help(argv[1]) || bt_equal(argv[1], "help");
    if (bt_equal(argv[1], "--version")) {
        bt_output_write(version, strlen(version), &error);
    } else if (asks_help && argc == 2) {
        print_help(NULL, &error);
    } else {
        subcommand = bt_subcommand_find(argv[asks_help ? 2 : 1], &error);
        if (subcommand && asks_help)
            print_help(subcommand, &error);
        else if (subcommand)
            run(subcommand, argv + 2, &exit_status, &error);
    }
    bt_progress_clear();
    return error ? report(error, subcommand) : exit_status;
}
