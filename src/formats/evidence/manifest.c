#include "formats/evidence/manifest.h"

#include "base/text.h"

/* Up to an unescaped one of `stops`, which is not passed. */
static char *take_text(const char **at, const char *stops)
{
    GString *text = g_string_new(NULL);

    for (*at += strspn(*at, " "); **at && !strchr(stops, **at); ++*at) {
        if (**at == '$' && (*at)[1] && strchr(" :$", (*at)[1]))
            ++*at;
        g_string_append_c(text, **at);
    }
    return g_string_free(text, false);
}

/* build OUTPUT...: RULE SOURCE..., and then lines of NAME = VALUE. */
static void add_statement(GHashTable *statements, const char *at)
{
    char *output = take_text(&at, " :\n");
    char **statement = g_new0(char *, BT_STATEMENT_TEXTS + 1);
    GString *line = g_string_new(NULL);

    g_free(take_text(&at, ":\n"));
    at += *at == ':';
    g_free(take_text(&at, " \n"));
    statement[BT_STATEMENT_SOURCE] = take_text(&at, " \n");
    for (at += strcspn(at, "\n"); g_str_has_prefix(at, "\n ");) {
        at += 1 + strcspn(at + 1, "=\n");
        at += *at == '=';
        g_autofree char *value = take_text(&at, "\n");
        g_string_append(g_string_append_c(line, ' '), value);
    }
    statement[BT_STATEMENT_LINE] = g_string_free(line, false);
    g_hash_table_replace(statements, output, statement);
}

GHashTable *bt_ninja_manifest_parse(const GString *text)
{
    static const char *const marks[] = {".gch", ": Fortran_COMPILER", ": fortran_COMPILER"};
    GHashTable *statements =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);

    for (const char *at = text->str; (at = strstr(at, "\nbuild "));) {
        at += strlen("\nbuild ");
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
            if (memmem(at, strcspn(at, "\n"), marks[i], strlen(marks[i])))
                add_statement(statements, at);
        }
    }
    return statements;
}
