#include "history/damaged.h"

#include "base/file.h"
#include "formats/walk.h"

/* Appends to `out`, if there is one, the lines that `seen` does not have yet. */
static void add_new_lines(GHashTable *seen, const GString *lines, GString *out)
{
    for (const char *at = lines->str, *next; at < lines->str + lines->len; at = next) {
        next = (const char *)memchr(at, '\n', (size_t)(lines->str + lines->len - at)) + 1;
        if (g_hash_table_add(seen, g_bytes_new(at, (size_t)(next - at))) && out)
            g_string_append_len(out, at, next - at);
    }
}

bool bt_damaged_keep(const char *history_path, GString *lines, GError **error)
{
    g_autofree char *path = g_strconcat(history_path, BT_DAMAGED_SUFFIX, NULL);
    g_autoptr(GHashTable) kept =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree char *old = NULL;
    gsize old_size = 0;

    if (lines->len == 0)
        return true;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_get_contents(path, &old, &old_size, NULL))
        return bt_fail_errno(error, "cannot read %s", path);
    g_autoptr(GString) text = g_string_new_len(old, (gssize)old_size);
    if (old_size > 0 && old[old_size - 1] != '\n')
        old_size = g_string_append_c(text, '\n')->len;
    add_new_lines(kept, text, NULL);
    add_new_lines(kept, lines, text);
    g_string_truncate(lines, 0);
    return text->len == old_size || bt_file_replace(path, text->str, text->len, true, error);
}
