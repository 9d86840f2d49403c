#include "formats/evidence/depfile.h"

#include <string.h>

static char *skip_blanks(char *at)
{
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\r')
            at++;
        else if (at[0] == '\\' && (at[1] == '\n' || (at[1] == '\r' && at[2] == '\n')))
            at = strchr(at, '\n') + 1;
        else
            return at;
    }
}

/* Moves *cursor to what follows the word, and returns where the unescaped word ends. */
static char *unescape_word(char **cursor)
{
    char *in = *cursor + strcspn(*cursor, " \t\r\n\\$"), *out = in;

    while (*in && skip_blanks(in) == in && *in != '\n') {
        size_t slashes = strspn(in, "\\");

        /* Before a blank, 2N + 1 backslashes stand for N and the blank. */
        if (slashes % 2 == 1 && (in[slashes] == ' ' || in[slashes] == '\t')) {
            out += slashes / 2;
            memset(out - slashes / 2, '\\', slashes / 2);
            in += slashes;
        } else if ((slashes == 1 && (in[1] == '#' || in[1] == ':')) ||
                   (in[0] == '$' && in[1] == '$')) {
            in++;
        } else {
            for (; slashes > 1; slashes--)
                *out++ = *in++;
            if (skip_blanks(in) != in)
                break;
        }
        *out++ = *in++;
    }
    *cursor = in;
    return out;
}

bool bt_depfile_parse(GString *text, GPtrArray *targets, GPtrArray *prerequisites, GError **error)
{
    GPtrArray *words = targets;
    char *at = text->str;

    g_ptr_array_set_size(targets, 0);
    g_ptr_array_set_size(prerequisites, 0);
    while (*(at = skip_blanks(at)) == '#' || *at == '\n')
        at += *at == '#' ? strcspn(at, "\n") : 1;
    for (bool ends_line = false; !ends_line;) {
        char *word = at, *end = unescape_word(&at);
        bool ends_targets = words == targets && end > word && end[-1] == ':';

        at = skip_blanks(at);
        if (!*at)
            return bt_fail(error, BT_ERROR_INPUT, "it is cut off");
        ends_line = *at == '\n';
        *(end - ends_targets) = '\0';
        if (*word)
            g_ptr_array_add(words, word);
        if (ends_targets)
            words = prerequisites;
    }
    return (targets->len > 0 && prerequisites->len > 0) ||
           bt_fail(error, BT_ERROR_INPUT, "it does not begin with a rule");
}
