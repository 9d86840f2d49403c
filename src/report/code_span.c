#include "report/code_span.h"

#include <stdbool.h>
#include <string.h>

void bt_append_code_span(GString *out, const char *text)
{
    size_t longest = 0;

    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    const char *blank = longest ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s", fence, blank, text, blank, fence);
}

/* The next run of exactly `length` backticks, or NULL. */
static const char *find_fence(const char *at, size_t length)
{
    while ((at = strchr(at, '`')) && strspn(at, "`") != length)
        at += strspn(at, "`");
    return at;
}

char **bt_split_at_code_spans(const char *sentence)
{
    GPtrArray *pieces = g_ptr_array_new();
    const char *words = sentence;

    for (const char *at = sentence; (at = strchr(at, '`'));) {
        size_t fence = strspn(at, "`");
        const char *name = at + fence, *end = find_fence(name, fence);

        if (end) {
            size_t blank = fence > 1 && end - name > 2 && *name == ' ' && end[-1] == ' ';

            g_ptr_array_add(pieces, g_strndup(words, (size_t)(at - words)));
            g_ptr_array_add(pieces, g_strndup(name + blank, (size_t)(end - name) - 2 * blank));
            words = end + fence;
        }
        at = end ? words : name;
    }
    g_ptr_array_add(pieces, g_strdup(words));
    g_ptr_array_add(pieces, NULL);
    return (char **)g_ptr_array_free(pieces, false);
}
