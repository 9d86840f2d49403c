#include "formats/csv_split.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

enum { BUFFER_BYTES = 64 * 1024, MOST_CELLS = 16384, END = -1 };

BtCsvSplitter bt_csv_splitter_new(void)
{
    return (BtCsvSplitter){.next_line = 1,
                           .text = g_string_new(NULL),
                           .cell = g_string_new(NULL),
                           .offsets = g_array_new(false, false, sizeof(size_t))};
}

void bt_csv_splitter_clear(BtCsvSplitter *splitter)
{
    g_string_free(splitter->text, true);
    g_string_free(splitter->cell, true);
    g_array_unref(splitter->offsets);
    g_free(splitter->buffer);
    g_clear_error(&splitter->failure);
}

static bool refill(BtCsvSplitter *splitter)
{
    if (!splitter->input || splitter->failure)
        return false;
    if (!splitter->buffer)
        splitter->buffer = g_malloc(BUFFER_BYTES);
    gssize size =
        bt_input_read(splitter->input, splitter->buffer, BUFFER_BYTES, &splitter->failure);
    splitter->at = splitter->buffer;
    splitter->end = splitter->buffer + MAX(size, 0);
    return size > 0;
}

static inline int peek(BtCsvSplitter *splitter)
{
    return splitter->at < splitter->end || refill(splitter) ? (unsigned char)*splitter->at : END;
}

/* Every kind of line end comes as LF. */
static inline int take(BtCsvSplitter *splitter)
{
    int c = peek(splitter);

    splitter->at += c != END;
    if (c != '\r' && c != '\n')
        return c;
    if (c == '\r' && peek(splitter) == '\n')
        splitter->at++;
    splitter->next_line++;
    return '\n';
}

void bt_csv_splitter_skip_line(BtCsvSplitter *splitter)
{
    for (int c = 0; c != '\n' && c != END;)
        c = take(splitter);
}

static bool refuse(BtCsvSplitter *splitter, BtErrorCode code, const char *cause)
{
    return !splitter->failure && bt_fail(&splitter->failure, code, "%s:%zu: column %u: %s",
                                         splitter->input ? bt_input_name(splitter->input) : "",
                                         splitter->line, splitter->offsets->len + 1, cause);
}

static inline bool append(BtCsvSplitter *splitter, int c)
{
    if (c == '\0')
        return refuse(splitter, BT_ERROR_INPUT, "it has a NUL byte");
    if ((int64_t)(splitter->text->len + splitter->cell->len) >= bt_limits.field_bytes)
        return refuse(splitter, BT_ERROR_LIMIT, "the row is longer than the limit for a text");
    g_string_append_c(splitter->cell, (char)c);
    return true;
}

static bool read_quoted(BtCsvSplitter *splitter)
{
    for (int c; (c = take(splitter)) != END;) {
        if (c == '"' && peek(splitter) != '"')
            return true;
        if (!append(splitter, c == '"' ? take(splitter) : c))
            return false;
    }
    return refuse(splitter, BT_ERROR_INPUT, "a quote is never closed");
}

static int take_after_blanks(BtCsvSplitter *splitter)
{
    int c = take(splitter);

    while (c == ' ' || (c == '\t' && c != splitter->separator))
        c = take(splitter);
    return c;
}

static inline bool ends_cell(const BtCsvSplitter *splitter, int c)
{
    return c == splitter->separator || c == '\n' || c == END;
}

static void keep_cell(BtCsvSplitter *splitter, bool quoted)
{
    bt_mend_encoding(splitter->cell);

    const char *text = splitter->cell->str, *end = text + splitter->cell->len;
    while (!quoted && g_str_has_prefix(text, "\u00a0"))
        text += strlen("\u00a0");
    while (!quoted && end > text && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    if (end - text > 1 && text[0] == '\'' && strchr("=+-@\t\n", text[1]))
        text++;
    g_array_append_val(splitter->offsets, splitter->text->len);
    g_string_append_c(g_string_append_len(splitter->text, text, end - text), '\0');
}

/* Returns whether another cell follows. */
static bool read_cell(BtCsvSplitter *splitter)
{
    int c = take_after_blanks(splitter);
    bool quoted = c == '"';

    g_string_truncate(splitter->cell, 0);
    if (splitter->offsets->len == MOST_CELLS)
        return refuse(splitter, BT_ERROR_LIMIT, "the row is wider than the limit");
    if (quoted && read_quoted(splitter) && !ends_cell(splitter, c = take_after_blanks(splitter)))
        refuse(splitter, BT_ERROR_INPUT, "text follows a closing quote; double the inner quotes");
    while (!splitter->failure && !ends_cell(splitter, c) && append(splitter, c))
        c = take(splitter);
    keep_cell(splitter, quoted);
    return !splitter->failure && c == splitter->separator;
}

int bt_csv_splitter_next(BtCsvSplitter *splitter, GError **error)
{
    bool found = peek(splitter) != END;

    splitter->line = splitter->next_line;
    g_string_truncate(splitter->text, 0);
    g_array_set_size(splitter->offsets, 0);
    for (bool more = found; more;)
        more = read_cell(splitter);
    if (!splitter->failure)
        return found;
    g_propagate_error(error, g_steal_pointer(&splitter->failure));
    return -1;
}

const char *bt_csv_splitter_cell(const BtCsvSplitter *splitter, int index)
{
    if (index < 0 || index >= (int)splitter->offsets->len)
        return "";
    return splitter->text->str + g_array_index(splitter->offsets, size_t, index);
}
