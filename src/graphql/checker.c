#include "graphql/checker.h"

#include "base/text.h"

#include <string.h>

enum { MAX_MESSAGE_CHARACTERS = 500, MAX_MISTYPED_BYTES = 64, BYTES_PER_STEP = 64 };

enum { MAX_STEPS = 2000000 };

void bt_gql_report(BtGqlChecker *checker, const BtGqlLocation *at, const char *format, ...)
{
    va_list arguments;

    if (checker->stopped)
        return;
    if (++checker->error_count > BT_GQL_MAX_ERRORS) {
        bt_gql_errors_add(
            checker->errors, NULL,
            "Too many validation errors, error limit of %d reached. Validation aborted.",
            BT_GQL_MAX_ERRORS);
        checker->stopped = true;
        return;
    }
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *brief = bt_text_shorten(message, MAX_MESSAGE_CHARACTERS);
    bt_gql_errors_add(checker->errors, at, "%s", brief);
}

static BtGqlError *last_error(BtGqlChecker *checker)
{
    return checker->errors->pdata[checker->errors->len - 1];
}

void bt_gql_report_also(BtGqlChecker *checker, const BtGqlLocation *at)
{
    if (!checker->stopped)
        g_array_append_vals(last_error(checker)->locations, at, 1);
}

void bt_gql_suggest(BtGqlChecker *checker, const char *name, const GPtrArray *fields)
{
    if (checker->stopped || strlen(name) > MAX_MISTYPED_BYTES)
        return;

    g_autofree const char **names = g_new0(const char *, fields->len + 1);
    for (guint i = 0; i < fields->len; i++)
        names[i] = ((const BtGqlField *)fields->pdata[i])->name;

    const char *closest = bt_text_closest(name, names);
    if (closest) {
        BtGqlError *error = last_error(checker);
        g_autofree char *plain = error->message;

        error->message = g_strdup_printf("%s Did you mean \"%s\"?", plain, closest);
    }
}

bool bt_gql_count_step(BtGqlChecker *checker, size_t length)
{
    checker->steps += 1 + length / BYTES_PER_STEP;
    if (checker->steps > MAX_STEPS) {
        bt_gql_report(checker, NULL, "The document is too complex to validate in %d steps.",
                      MAX_STEPS);
        checker->stopped = true;
    }
    return !checker->stopped;
}

GHashTable *bt_gql_names_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

void bt_gql_check_unique(BtGqlChecker *checker, GHashTable *names, const char *what,
                         const char *name, const BtGqlLocation *at)
{
    const BtGqlLocation *first = g_hash_table_lookup(names, name);

    if (first) {
        bt_gql_report(checker, first, "There can be only one %s%s\".", what, name);
        bt_gql_report_also(checker, at);
    } else {
        g_hash_table_insert(names, (char *)name, (void *)at);
    }
}
