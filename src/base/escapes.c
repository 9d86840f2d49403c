#include "base/escapes.h"

#include <glib.h>
#include <string.h>

#define ESCAPE "(?:\\x1B|\\[NON-XML-CHAR-0x1B])"
#define BELL "(?:\\x07|\\[NON-XML-CHAR-0x7])"
#define CONTROL "\\[(?!NON-XML-)[0-?]*+[ -/]*+[@-~]"
#define COMMAND "].{0,2000}?(?:" BELL "|" ESCAPE "\\\\)"
#define CHARACTER_SET "[()][0-~]"

char *bt_without_escapes(const char *text)
{
    static GRegex *sequence;

    if (!text || (!strchr(text, '\033') && !strstr(text, "-0x1B]")))
        return g_strdup(text);
    if (g_once_init_enter(&sequence))
        g_once_init_leave(&sequence,
                          g_regex_new(ESCAPE "(?:" CONTROL "|" COMMAND "|" CHARACTER_SET ")",
                                      G_REGEX_RAW, 0, NULL));

    char *plain = g_regex_replace_literal(sequence, text, -1, 0, "", 0, NULL);
    return plain ? plain : g_strdup(text);
}
