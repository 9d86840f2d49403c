#include "formats/csv_split.h"

#include "base/limits.h"
#include "base/text.h"

#include <csv.h>

enum { CELL_GROWTH_BYTES = 16 << 10 };

#define MOST_CELLS 16384
#define NO_BREAK_SPACE "\u00a0"

BtCsvSplitter bt_csv_splitter_new(void)
{
    struct csv_parser *parser = g_new(struct csv_parser, 1);

    csv_init(parser, 0);
    csv_set_blk_size(parser, CELL_GROWTH_BYTES);
    return (BtCsvSplitter){.next_line = 1,
                           .text = g_string_new(NULL),
                           .offsets = g_array_new(false, false, sizeof(size_t)),
                           .parser = parser,
                           .buffer = g_string_new(NULL)};
}

void bt_csv_splitter_clear(BtCsvSplitter *splitter)
{
    g_string_free(splitter->text, true);
    g_string_free(splitter->buffer, true);
    g_array_unref(splitter->offsets);
    csv_free(splitter->parser);
    g_free(splitter->parser);
    g_clear_error(&splitter->failure);
}

const char *bt_csv_splitter_take_line(BtCsvSplitter *splitter, size_t *size)
{
    if (splitter->at == splitter->end) {
        if (!splitter->input || splitter->failure ||
            bt_input_read_line(splitter->input, splitter->buffer, &splitter->failure) <= 0)
            return NULL;
        splitter->at = g_string_append_c(splitter->buffer, '\n')->str;
        splitter->end = splitter->at + splitter->buffer->len;
    }

    const char *line = splitter->at, *at = line;
    while (at < splitter->end && *at != '\n' && *at != '\r')
        at++;
    *size = (size_t)(at - line);
    splitter->next_line += at < splitter->end;
    splitter->at = at + MIN(at[0] == '\r' && at[1] == '\n' ? 2 : 1, splitter->end - at);
    return line;
}

static bool refuse(BtCsvSplitter *splitter, BtErrorCode code, const char *cause)
{
    return !splitter->failure && bt_fail(&splitter->failure, code, "%s:%zu: column %u: %s",
                                         splitter->input ? bt_input_name(splitter->input) : "",
                                         splitter->line, splitter->offsets->len + 1, cause);
}

static void on_cell(void *bytes, size_t size, void *data)
{
    const int space = sizeof NO_BREAK_SPACE - 1;
    BtCsvSplitter *splitter = data;
    const char *text = bytes, *end = text + size;

    if (splitter->offsets->len == MOST_CELLS)
        refuse(splitter, BT_ERROR_LIMIT,
               "the row is wider than the limit of " G_STRINGIFY(MOST_CELLS) " cells");
    else if (memchr(text, '\0', size))
        refuse(splitter, BT_ERROR_INPUT, "it has a NUL byte");
    else if (splitter->input && !g_utf8_validate(text, (gssize)size, NULL))
        refuse(splitter, BT_ERROR_INPUT, BT_NOT_UTF8);
    if (splitter->failure)
        return;
    while (end - text >= space && memcmp(text, NO_BREAK_SPACE, space) == 0)
        text += space;
    while (end - text >= space && memcmp(end - space, NO_BREAK_SPACE, space) == 0)
        end -= space;
    if (end - text > 1 && text[0] == '\'' && strchr("=+-@\t\n", text[1]))
        text++;
    g_array_append_val(splitter->offsets, splitter->text->len);
    g_string_append_c(g_string_append_len(splitter->text, text, end - text), '\0');
}

static void on_row(int terminator G_GNUC_UNUSED, void *data)
{
    ((BtCsvSplitter *)data)->in_row = false;
}

/* Strict, since a misplaced closing quote would swallow the rows below it. Only a quote within an
 * unquoted cell, as in `5" disk`, is allowed. */
static void parse(BtCsvSplitter *splitter, const char *bytes, size_t size)
{
    struct csv_parser *parser = splitter->parser;

    for (size_t done = 0; done < size && !splitter->failure;) {
        csv_set_opts(parser, CSV_REPALL_NL | CSV_STRICT);
        done += csv_parse(parser, bytes + done, size - done, on_cell, on_row, splitter);
        if (done == size)
            break;
        if (csv_error(parser) != CSV_EPARSE)
            g_error("out of memory");
        if (parser->quoted)
            refuse(splitter, BT_ERROR_INPUT,
                   "text follows a closing quote; double the inner quotes");
        csv_set_opts(parser, 0);
        done += csv_parse(parser, bytes + done, 1, NULL, NULL, NULL);
    }
}

int bt_csv_splitter_next(BtCsvSplitter *splitter, GError **error)
{
    const char *line;
    size_t size, row_size = 0;

    splitter->line = splitter->next_line;
    splitter->in_row = true;
    g_string_truncate(splitter->text, 0);
    g_array_set_size(splitter->offsets, 0);
    csv_fini(splitter->parser, NULL, NULL, NULL);
    csv_set_delim(splitter->parser, (unsigned char)splitter->separator);
    while (splitter->in_row && !splitter->failure &&
           (line = bt_csv_splitter_take_line(splitter, &size))) {
        if ((int64_t)(row_size += size + 1) > bt_limits.field_bytes) {
            g_autofree char *cause =
                g_strdup_printf("the row is longer than the limit of %" G_GINT64_FORMAT " bytes",
                                bt_limits.field_bytes);
            refuse(splitter, BT_ERROR_LIMIT, cause);
        }
        parse(splitter, line, size);
        parse(splitter, "\n", 1);
    }
    if (splitter->in_row && row_size > 0)
        refuse(splitter, BT_ERROR_INPUT, "a quote is never closed");
    if (!splitter->failure)
        return row_size > 0;
    g_propagate_error(error, g_steal_pointer(&splitter->failure));
    return -1;
}

const char *bt_csv_splitter_cell(const BtCsvSplitter *splitter, int index)
{
    if (index < 0 || index >= (int)splitter->offsets->len)
        return "";
    return splitter->text->str + g_array_index(splitter->offsets, size_t, index);
}
