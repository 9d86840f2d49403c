#include "formats/time_trace/family.h"

#include <stdbool.h>
#include <string.h>

static bool follows_word(const char *name, const char *at, const char *word)
{
    size_t length = strlen(word);

    if ((size_t)(at - name) < length || memcmp(at - length, word, length) != 0)
        return false;
    at -= length;
    return at == name || !(g_ascii_isalnum(at[-1]) || at[-1] == '_');
}

/* The length of the operator at `at` if it is spelt with angle brackets, else 0. clang puts no
 * blank before the arguments: "operator<<int>" is operator< for int. */
static size_t operator_length(const char *name, const char *at)
{
    static const char *const spellings[] = {"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">"};

    if (at[0] == '-')
        return at[1] == '>' ? 2 : 0;
    if (!follows_word(name, at, "operator"))
        return 0;
    if (at[0] == '<' && at[1] == '<' && (g_ascii_isalnum(at[2]) || at[2] == '_' || at[2] == '('))
        return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (strncmp(at, spellings[i], strlen(spellings[i])) == 0)
            return strlen(spellings[i]);
    }
    return 0;
}

void bt_template_family(GString *family, const char *name)
{
    size_t angles = 0, parentheses = 0; /* the latter within arguments, where '>' may compare */

    g_string_truncate(family, 0);
    for (const char *at = name; *at;) {
        size_t plain = strcspn(at, "<>()-'");

        if (!plain && at[0] == '\'' && at[1] && at[2] == '\'')
            plain = strlen("'>'");
        if (!plain)
            plain = operator_length(name, at);
        if (plain) {
            g_string_append_len(family, at, angles ? 0 : (gssize)plain);
            at += plain;
            continue;
        }
        if (!angles && *at == '<')
            g_string_append(family, "<>");
        else if (!angles)
            g_string_append_c(family, *at);

        if (*at == '(' && angles)
            parentheses++;
        else if (*at == ')' && parentheses)
            parentheses--;
        else if (*at == '<' && !parentheses)
            angles++;
        else if (*at == '>' && !parentheses && angles)
            angles--;
        at++;
    }
}
