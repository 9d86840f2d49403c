#include "formats/timings_file.h"

#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"

#include <string.h>

/* Parsed JSON takes many times the room of its text, so this is well below bt_limits.field_bytes.
 */
enum { MAX_TEXT_MIB = 32 };

/* Lines are parsed in batches, by several threads if there is enough for each to do. */
enum { BATCH_LINES = 2048, BATCH_BYTES = 1 << 20, LINES_PER_THREAD = 128, MOST_THREADS = 4 };

typedef struct {
    const char *name;
    const BtTimingsVisitor *visitor;
    size_t line;
    size_t newer_count, newer_line; /* the line and the schema are those of the first */
    int64_t newer_schema;
    bool visitor_failed;
} Reader;

static bool has_record_on_a_line(const char *text)
{
    for (size_t size; *text; text += size + strspn(text + size, BT_BLANKS)) {
        size = strcspn(text, "\n");
        size_t last = size - 1;
        while (last > 0 && g_ascii_isspace(text[last]))
            last--;
        if (text[0] == '{' && text[last] == '}' && g_strstr_len(text, (gssize)size, "\"ts\""))
            return true;
    }
    return false;
}

static bool is_in_lines(const BtInput *input, bool expects_lines)
{
    const char *text = bt_skip_blanks(bt_input_head(input, NULL));
    bool is_indented = text[0] == '{' && text[1 + strspn(text + 1, " \t\r")] == '\n';

    return text[0] != '[' && (has_record_on_a_line(text) || (expects_lines && !is_indented));
}

/* Takes `timings`. */
static bool visit(Reader *reader, BtTimings *timings, const char *text, size_t size, GError **error)
{
    if (timings->schema > BT_TIMINGS_SCHEMA && reader->newer_count++ == 0) {
        reader->newer_line = reader->line;
        reader->newer_schema = timings->schema;
    }
    reader->visitor_failed =
        !reader->visitor->record(reader->visitor->context, timings, text, size, error);
    return !reader->visitor_failed;
}

/* `text` is NULL if the record does not stand on a line. */
static bool read_record(Reader *reader, const json_t *record, const char *text, size_t size,
                        GError **error)
{
    BtTimings *timings = bt_timings_from_json(record, error);
    g_autoptr(GString) written = NULL;

    if (!timings) {
        g_prefix_error(error, "%s:%zu: ", reader->name, reader->line);
        return false;
    }
    if (!text) {
        written = g_string_new(NULL);
        bt_json_append(written, record);
        text = written->str;
        size = written->len;
    }
    return visit(reader, timings, text, size, error);
}

static bool read_value(Reader *reader, const json_t *value, const char *text, size_t size,
                       GError **error)
{
    bool on_one_line = !memchr(text, '\n', size) && !memchr(text, '\r', size);

    if (!json_is_array(value))
        return read_record(reader, value, on_one_line ? text : NULL, size, error);
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!read_record(reader, json_array_get(value, i), NULL, 0, error))
            return false;
    }
    return true;
}

/* Reads any number of values: `cat` may have joined files. */
static bool read_text(Reader *reader, GString *text, GError **error)
{
    size_t first_line = reader->line, offset = 0, counted = 0;

    if (text->len > (size_t)MAX_TEXT_MIB << 20)
        return bt_fail(error, BT_ERROR_LIMIT, "%s:%zu: the JSON is larger than the limit of %d MiB",
                       reader->name, reader->line, MAX_TEXT_MIB);
    if (!bt_mend_encoding(text))
        bt_warn("%s:%zu: UTF-8 is mixed with another encoding, whose bytes become U+FFFD",
                reader->name, reader->line);
    while ((offset += strspn(text->str + offset, BT_BLANKS)) < text->len) {
        size_t start = offset;
        g_autoptr(json_t) value = bt_json_parse_next(text, &offset, first_line, error);

        if (!value) {
            g_prefix_error(error, "%s:", reader->name);
            return false;
        }
        for (; counted < start; counted++)
            reader->line += text->str[counted] == '\n';
        if (!read_value(reader, value, text->str + start, offset - start, error))
            return false;
    }
    return true;
}

typedef struct {
    GString *text;
    BtTimings *timings; /* if the line is one sound record and nothing else */
} Line;

static void clear_line(void *data)
{
    Line *line = data;

    g_string_free(line->text, true);
    g_clear_pointer(&line->timings, bt_timings_free);
}

/* Any line that calls for a message is left to read_line, so that messages come in order. */
static void parse_ahead(void *lines, guint index)
{
    Line *line = &g_array_index((GArray *)lines, Line, index);
    const GString *text = line->text;
    size_t end = 0;

    if (text->str[0] != '{' || text->len > BATCH_BYTES || memchr(text->str, '\r', text->len))
        return;
    g_autoptr(json_t) record = bt_json_parse_next(text, &end, 1, NULL);
    if (record && end == text->len)
        line->timings = bt_timings_from_json(record, NULL);
}

static bool read_line(Reader *reader, Line *line, GError **error)
{
    if (line->timings)
        return visit(reader, g_steal_pointer(&line->timings), line->text->str, line->text->len,
                     error);

    /* The line keeps its bytes, to be set aside. */
    g_autoptr(GString) text = g_string_new_len(line->text->str, (gssize)line->text->len);
    g_autoptr(GError) cause = NULL;
    if (read_text(reader, text, &cause))
        return true;
    if (reader->visitor_failed || !reader->visitor->damaged) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    reader->visitor->damaged(reader->visitor->context, line->text, cause);
    return true;
}

/* Returns what bt_input_read_line last did. */
static int read_batch(BtInput *input, GArray *lines, GError **error)
{
    int status = 1;

    g_array_set_size(lines, 0);
    for (size_t bytes = 0; status > 0 && lines->len < BATCH_LINES && bytes < BATCH_BYTES;) {
        g_autoptr(GString) text = g_string_new(NULL);

        status = bt_input_read_line(input, text, error);
        bytes += text->len;
        if (status > 0)
            g_array_append_vals(lines, &(Line){g_steal_pointer(&text)}, 1);
    }
    guint threads = MIN(lines->len / LINES_PER_THREAD, MIN(g_get_num_processors(), MOST_THREADS));
    bt_parallel(lines->len, threads, parse_ahead, lines);
    return status;
}

static bool read_lines(Reader *reader, BtInput *input, GError **error)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
    g_autoptr(GError) unreadable = NULL; /* told after the lines before it */

    g_array_set_clear_func(lines, clear_line);
    for (int status = 1; status > 0;) {
        status = read_batch(input, lines, &unreadable);
        for (guint i = 0; i < lines->len; i++, reader->line++) {
            if (!read_line(reader, &g_array_index(lines, Line, i), error))
                return false;
        }
    }
    if (!unreadable)
        return true;
    g_propagate_error(error, g_steal_pointer(&unreadable));
    return false;
}

static bool read_whole(Reader *reader, BtInput *input, GError **error)
{
    g_autoptr(GString) text = bt_input_read_all(input, error);

    return text && read_text(reader, text, error);
}

bool bt_timings_file_read(BtInput *input, const BtTimingsVisitor *visitor, GError **error)
{
    Reader reader = {.name = bt_input_name(input), .visitor = visitor, .line = 1};
    bool ok = is_in_lines(input, visitor->expects_lines) ? read_lines(&reader, input, error)
                                                         : read_whole(&reader, input, error);

    if (ok && reader.newer_count > 0)
        bt_warn("%s:%zu: schema %" G_GINT64_FORMAT " needs a newer buildtrend; %zu %s left unread",
                reader.name, reader.newer_line, reader.newer_schema, reader.newer_count,
                reader.newer_count == 1 ? "record is" : "records are");
    return ok;
}

static bool recognises(const BtInput *input)
{
    static const char *const keys[] = {"\"schema\"", "\"sha\"",     "\"ts\"",
                                       "\"job\"",    "\"machine\"", "\"exit_code\""};
    const char *text = bt_skip_blanks(bt_input_head(input, NULL));
    int found = 0;

    /* What is cut off early is known by its name, so that it is reported and not passed over. */
    if (text[0] == '{' && g_str_has_suffix(bt_input_name(input), "timings.json"))
        return true;
    if (text[0] == '<' || (text[0] != '{' && text[0] != '[' && !has_record_on_a_line(text)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        found += strstr(text, keys[i]) != NULL;
    return found >= (strstr(text, "\"sections\"") || strstr(text, "\"total_seconds\"") ? 1 : 3);
}

typedef struct {
    BtSink *sink;
    size_t given;
} Feed;

static bool give(void *context, BtTimings *owned, const char *text, size_t size, GError **error)
{
    g_autoptr(BtTimings) timings = owned;
    Feed *feed = context;

    (void)text;
    (void)size;
    if (timings->schema > BT_TIMINGS_SCHEMA)
        return true;
    feed->given++;
    return bt_timings_give(timings, NULL, feed->sink, error);
}

static bool read_into_sink(BtInput *input, BtSink *sink, GError **error)
{
    Feed feed = {sink};

    if (!bt_timings_file_read(input, &(BtTimingsVisitor){.record = give, .context = &feed}, error))
        return false;
    return feed.given > 0 || bt_fail(error, BT_ERROR_INPUT, "%s: it has no record of schema %d",
                                     bt_input_name(input), BT_TIMINGS_SCHEMA);
}

const BtFormat bt_format_timings = {"timings", recognises, read_into_sink, BT_FORMAT_HOSTS};
