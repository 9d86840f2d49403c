#include "formats/ctest/configure_log.h"

#include "base/text.h"

enum { LAST_LINES = 20 };

static const char *next_line(const char *at)
{
    at += strcspn(at, "\n");
    return *at ? at + 1 : at;
}

/* A message goes on over indented and empty lines, and its call stack. */
static const char *end_of_message(const char *at)
{
    do
        at = next_line(at);
    while (*at && (strchr(BT_BLANKS, *at) || bt_text_after(at, "Call Stack ")));
    return at;
}

/* The file of "CMake Error at FILE:LINE (COMMAND):", or NULL. */
static char *place_of(const char *message, int64_t *line)
{
    const char *place = bt_text_after(message, "CMake Error at ");
    char *file = place ? g_strndup(place, strcspn(place, "\r\n")) : NULL;

    if (file && g_str_has_suffix(file, ":"))
        file[strlen(file) - 1] = '\0';
    char *colon = file ? strrchr(file, ':') : NULL;
    if (colon && g_ascii_isdigit(colon[1])) {
        *line = g_ascii_strtoll(colon + 1, NULL, 10);
        *colon = '\0';
    }
    return file;
}

static bool give(const char *start, const char *end, bool (*visit)(void *, const BtDiagnostic *),
                 void *context)
{
    BtDiagnostic it = BT_DIAGNOSTIC_INIT;
    g_autofree char *text = g_strchomp(g_strndup(start, (size_t)(end - start)));
    g_autofree char *source = place_of(text, &it.source_line);

    it.is_error = true;
    it.text = bt_nonempty(text);
    it.source = source;
    return visit(context, &it);
}

bool bt_each_configure_error(const char *log, bool (*visit)(void *, const BtDiagnostic *),
                             void *context)
{
    const char *at = log, *last_lines = log;
    bool found = false;

    for (size_t lines = 0; *at; lines++) {
        bool is_error = bt_text_after(at, "CMake Error");
        const char *end = is_error ? end_of_message(at) : next_line(at);

        if (is_error && !give(at, end, visit, context))
            return false;
        found |= is_error;
        if (lines >= LAST_LINES)
            last_lines = next_line(last_lines);
        at = end;
    }
    return found || give(last_lines, at, visit, context);
}
