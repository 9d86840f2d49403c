#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"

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
            bt_help_subcommand(stdout, subcommand);
            return true;
        } else if (!read_flag(params, &words, error)) {
            return false;
        }
    }
    /* A URL is not quoted, as it may hold a password. */
    if (operands->len > 0 && !subcommand->operands && strstr(operands->pdata[0], "://"))
        return bt_fail(error, BT_ERROR_USAGE, "unexpected URL; a store is named with --db");
    if (operands->len > 0 && !subcommand->operands)
        return bt_fail(error, BT_ERROR_USAGE, "unexpected '%s'", (char *)operands->pdata[0]);
    g_ptr_array_add(operands, NULL);
    invocation.operands = (const char *const *)operands->pdata;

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
    g_autoptr(GError) error = NULL;
    const BtSubcommand *subcommand = NULL;
    int exit_status = BT_EXIT_DONE;

    if (argc < 2) {
        bt_help_overview(stderr);
        return BT_EXIT_USAGE;
    }
    bool asks_help = is_help(argv[1]) || bt_equal(argv[1], "help");
    if (bt_equal(argv[1], "--version")) {
        puts("buildtrend " BT_VERSION);
    } else if (asks_help && argc == 2) {
        bt_help_overview(stdout);
    } else {
        subcommand = bt_subcommand_find(argv[asks_help ? 2 : 1], &error);
        if (subcommand && asks_help)
            bt_help_subcommand(stdout, subcommand);
        else if (subcommand)
            run(subcommand, argv + 2, &exit_status, &error);
    }
    bt_progress_clear();
    if (!error && fflush(stdout) != 0)
        bt_fail_errno(&error, "cannot write to standard output");
    return error ? report(error, subcommand) : exit_status;
}
