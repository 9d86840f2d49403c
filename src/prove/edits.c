#include "prove/edits.h"

#include "base/each.h"
#include "base/text.h"
#include "model/key.h"

enum { CONTEXT = 3 };

typedef struct {
    char mark; /* ' ', '-' or '+' */
    char *text;
    guint number; /* of the last line of the old file so far */
} Row;

GPtrArray *bt_read_lines(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;

    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    if (strlen(text) != size) {
        bt_fail(error, BT_ERROR_INPUT, "%s has a NUL byte", path);
        return NULL;
    }
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = text; *at; at += size) {
        size = strcspn(at, "\n");
        size += at[size] == '\n';
        g_ptr_array_add(lines, g_strndup(at, size));
    }
    return lines;
}

static void clear_row(void *row)
{
    g_free(((Row *)row)->text);
}

static void add_row(GArray *rows, char mark, const char *text, const char *end, guint number)
{
    Row row = {mark, g_strconcat(text, end, NULL), number};

    g_array_append_val(rows, row);
}

/* What shares a removed line and must stay: a byte order mark, or the start of a longer comment. */
static char *remainder_of(const char *line)
{
    const char *opening = g_strrstr(line, "/*"), *slashes = strstr(line, "//");
    bool stays_open = opening && !strstr(opening + 2, "*/") && !(slashes && slashes < opening);

    return g_strconcat(g_str_has_prefix(line, BT_BYTE_ORDER_MARK) ? BT_BYTE_ORDER_MARK : "",
                       stays_open ? opening : "", NULL);
}

static GArray *rows_of(const GArray *edits, const char *path, GError **error)
{
    g_autoptr(GPtrArray) lines = bt_read_lines(path, error);

    if (!lines)
        return NULL;
    GArray *rows = g_array_new(false, false, sizeof(Row));
    const char *end = lines->len && g_str_has_suffix(lines->pdata[0], "\r\n") ? "\r\n" : "\n";
    g_array_set_clear_func(rows, clear_row);
    for (guint number = 1; number <= lines->len; number++) {
        const char *line = lines->pdata[number - 1];
        g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
        bool is_removed = false;

        BT_EACH (const BtEdit, edit, edits) {
            if (edit->line != number || !bt_equal(edit->path, path))
                continue;
            is_removed |= !edit->text;
            if (edit->text)
                g_ptr_array_add(added, g_strsplit(edit->text, "\n", -1));
        }
        bool gains_end = !is_removed && added->len > 0 && !g_str_has_suffix(line, "\n");
        g_autofree char *left = is_removed ? remainder_of(line) : NULL;
        add_row(rows, is_removed || gains_end ? '-' : ' ', line, "", number);
        if (gains_end || bt_nonempty(left))
            add_row(rows, '+', bt_or(left, line), left && strchr(left, '\n') ? "" : end, number);
        for (guint i = 0; i < added->len; i++) {
            for (char **text = added->pdata[i]; *text; text++)
                add_row(rows, '+', *text, end, number);
        }
    }
    return rows;
}

GString *bt_edits_apply(const GArray *edits, const char *path, GError **error)
{
    g_autoptr(GArray) rows = rows_of(edits, path, error);
    GString *text = rows ? g_string_new(NULL) : NULL;
    guint next = 1; /* the number that the compiler gives the next line */

    if (!rows)
        return NULL;
    BT_EACH (const Row, row, rows) {
        /* An empty line, since a #line could be in a branch that is not taken. */
        bool is_last = row == &g_array_index(rows, Row, rows->len - 1);
        if (row->mark == '-' && (is_last || row[1].mark != '+')) {
            g_string_append_c(text, '\n');
            next++;
        }
        if (row->mark == '-')
            continue;
        if (row->mark == ' ' && row->number != next)
            g_string_append_printf(text, "#line %u\n", next = row->number);
        g_string_append(text, row->text);
        next++;
    }
    return text;
}

static void append_hunk(GString *out, const GArray *rows, guint from, guint to)
{
    guint starts[2] = {0}, counts[2] = {0};

    for (guint i = 0; i < to; i++) {
        char mark = g_array_index(rows, Row, i).mark;

        (i < from ? starts : counts)[0] += mark != '+';
        (i < from ? starts : counts)[1] += mark != '-';
    }
    g_string_append_printf(out, "@@ -%u,%u +%u,%u @@\n", starts[0] + (counts[0] > 0), counts[0],
                           starts[1] + (counts[1] > 0), counts[1]);
    for (guint i = from; i < to; i++) {
        const Row *row = &g_array_index(rows, Row, i);

        g_string_append(g_string_append_c(out, row->mark), row->text);
        if (!g_str_has_suffix(row->text, "\n"))
            g_string_append(out, "\n\\ No newline at end of file\n");
    }
}

static void append_file(GString *out, const GArray *rows, const char *name)
{
    const char *tab = strchr(name, ' ') ? "\t" : ""; /* which ends a name for `patch` */
    guint from = 0, to = 0;

    g_string_append_printf(out, "--- a/%s%s\n+++ b/%s%s\n", name, tab, name, tab);
    for (guint i = 0; i < rows->len; i++) {
        if (g_array_index(rows, Row, i).mark == ' ')
            continue;
        if (i > to + CONTEXT) {
            if (to > 0)
                append_hunk(out, rows, from, to);
            from = i - CONTEXT;
        }
        to = MIN(i + 1 + CONTEXT, rows->len);
    }
    append_hunk(out, rows, from, to);
}

bool bt_edits_diff(GString *out, const GArray *edits, const char *root, GError **error)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);

    BT_EACH (const BtEdit, edit, edits) {
        if (!g_hash_table_add(done, (void *)edit->path))
            continue;
        g_autoptr(GArray) rows = rows_of(edits, edit->path, error);
        if (!rows)
            return false;
        append_file(out, rows, bt_path_below(root, edit->path));
    }
    return true;
}
