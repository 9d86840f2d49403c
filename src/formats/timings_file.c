#include "formats/timings_file.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "model/mask.h"

#include <string.h>

enum { MOST_RECORD_BYTES = 32 << 20, MOST_CAUSES = 20, SHORT_LINE_BYTES = 1 << 16 };

/* A history's lines are parsed in batches, by several threads if there is enough for each to do. */
enum { BATCH_LINES = 2048, BATCH_BYTES = 1 << 20, LINES_PER_THREAD = 128, MOST_THREADS = 4 };

typedef struct {
    const char *name;
    BtTimingsFile *into;
    BtSink *sink; /* or else this; then unknown fields are skipped, and a damaged line is the end */
    size_t given;
    size_t newer_count, newer_line; /* the line and the schema are those of the first */
    int64_t newer_schema;
    GError *failure; /* of the sink */
} Reader;

/* One line of a history, or else the whole file. */
typedef struct {
    Reader *reader;
    GString *text;
    size_t number;
    BtTimings *timings; /* if the line is one valid record and nothing else */
    bool was_masked;
    int record_depth;
    bool in_sections;
} Piece;

static bool has_record_on_a_line(const char *text)
{
    return g_regex_match_simple("^[ \\t\\r]*+\\{(?=.*\"ts\").*\\}[ \\t\\r]*$", text,
                                G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF,
                                G_REGEX_MATCH_NEWLINE_LF);
}

static bool is_in_lines(const BtInput *input, bool expects_lines)
{
    const char *text = bt_skip_blanks(bt_input_head(input, NULL));
    bool is_indented = text[0] == '{' && text[1 + strspn(text + 1, " \t\r")] == '\n';

    return text[0] != '[' && (has_record_on_a_line(text) || (expects_lines && !is_indented));
}

static BtJsonUse use_value(void *context, const BtJsonToken *token)
{
    Piece *piece = context;
    BtJsonUse unknown = piece->reader->into ? BT_JSON_KEEP : BT_JSON_SKIP;

    if (token->depth == 0)
        piece->record_depth = token->type == JSON_ARRAY;
    int depth = token->depth - piece->record_depth;
    if (depth == 1 && token->key) {
        piece->in_sections = bt_equal(token->key, "sections");
        return g_strv_contains(bt_timings_fields, token->key) ? BT_JSON_KEEP : unknown;
    }
    if (depth == 3 && token->key && piece->in_sections) {
        if (!g_strv_contains(bt_section_fields, token->key))
            return unknown;
        return token->type == JSON_OBJECT || token->type == JSON_ARRAY ? BT_JSON_KEEP
                                                                       : BT_JSON_KEEP_KNOWN;
    }
    return depth < 0 ? BT_JSON_ENTER : BT_JSON_KEEP;
}

/* Takes `timings`. */
static void visit(Reader *reader, BtTimings *timings, size_t line, bool was_masked)
{
    bool is_understood = timings->schema <= BT_TIMINGS_SCHEMA || timings->decision;

    if (!is_understood && !timings->is_of_webhook && reader->newer_count++ == 0) {
        reader->newer_line = line;
        reader->newer_schema = timings->schema;
    }
    if (reader->into) {
        reader->into->masked_count += was_masked;
        reader->into->take(reader->into->context, timings);
    } else {
        if (is_understood)
            reader->given += bt_timings_give(timings, NULL, reader->sink, &reader->failure);
        bt_timings_free(timings);
    }
}

static bool take_record(void *context, json_t *record, size_t line, GError **error)
{
    Reader *reader = ((Piece *)context)->reader;
    g_autoptr(BtTimings) timings = bt_timings_from_json(record, error);

    if (!timings || (reader->into && !(timings->text = bt_timings_line(record, error))))
        return false;
    bool was_masked = reader->into && bt_timings_mask(&timings);
    visit(reader, g_steal_pointer(&timings), line, was_masked);
    return bt_check(reader->failure, error);
}

/* Reads any number of values: `cat` may have joined files. */
static BtJsonVisitor visitor_of(Piece *piece)
{
    return (BtJsonVisitor){use_value,
                           take_record,
                           piece,
                           .many = true,
                           .lines_before = piece->number - 1,
                           .most_bytes = MOST_RECORD_BYTES};
}

static bool take_ahead(void *context, json_t *record, G_GNUC_UNUSED size_t line, GError **error)
{
    return (((Piece *)context)->timings = bt_timings_from_json(record, error)) != NULL;
}

/* Our spelling may be longer than the input's: 1e9 has ten digits, and U+FFFD three bytes. */
char *bt_timings_line(const json_t *record, GError **error)
{
    g_autofree char *text = bt_json_dump(record);
    size_t size = strlen(text);
    int64_t most = MIN(MOST_RECORD_BYTES, bt_limits.field_bytes);
    Piece line = {&(Reader){.into = &(BtTimingsFile){0}}};
    BtJsonVisitor visitor = {use_value, take_ahead, &line, .most_bytes = most};
    bool is_readable = (int64_t)size <= MIN(most, SHORT_LINE_BYTES) ||
                       bt_json_read_text("as a history's line", text, size, &visitor, error);

    bt_timings_free(line.timings);
    return is_readable ? g_steal_pointer(&text) : NULL;
}

/* Any line that calls for a message is left to read_line, so that messages come in order. */
static void parse_ahead(void *lines, guint index)
{
    Piece *line = (Piece *)lines + index;
    const GString *text = line->text;
    BtJsonVisitor visitor = {use_value, take_ahead, line, .most_bytes = MOST_RECORD_BYTES};

    if (text->str[0] != '{' || memchr(text->str, '\r', text->len) ||
        !g_utf8_validate(text->str, (gssize)text->len, NULL) ||
        !bt_json_read_text(NULL, text->str, text->len, &visitor, NULL))
        g_clear_pointer(&line->timings, bt_timings_free);
    if (line->timings) {
        line->timings->text = g_strdup(text->str);
        line->was_masked = bt_timings_mask(&line->timings);
    }
}

static void read_line(Reader *reader, Piece *line)
{
    g_autoptr(GString) text = line->text;
    BtJsonVisitor visitor = visitor_of(line);
    g_autoptr(GError) cause = NULL;

    if (line->timings) {
        visit(reader, line->timings, line->number, line->was_masked);
    } else if (!bt_json_read_text(reader->name, text->str, text->len, &visitor, &cause)) {
        g_string_append_c(g_string_append_len(reader->into->damaged, text->str, (gssize)text->len),
                          '\n');
        if (reader->into->damaged_count++ < MOST_CAUSES)
            g_ptr_array_add(reader->into->causes, g_steal_pointer(&cause));
    }
}

static bool read_lines(Reader *reader, BtInput *input, GError **error)
{
    g_autofree Piece *lines = g_new(Piece, BATCH_LINES);
    g_autoptr(GString) text = g_string_new(NULL);
    int status = 1;

    for (size_t number = 0; status > 0;) {
        guint count = 0;

        for (size_t bytes = 0; count < BATCH_LINES && bytes < BATCH_BYTES &&
                               (status = bt_input_read_line(input, text, error)) > 0;
             bytes += text->len) {
            number++;
            if (reader->into->knows(reader->into->context, text))
                reader->into->known_count++;
            else
                lines[count++] =
                    (Piece){reader, g_string_new_len(text->str, (gssize)text->len), number};
        }
        bt_parallel(count, MIN(count / LINES_PER_THREAD, MIN(g_get_num_processors(), MOST_THREADS)),
                    parse_ahead, lines);
        for (guint i = 0; i < count; i++)
            read_line(reader, &lines[i]);
    }
    return status == 0;
}

static bool read_file(Reader *reader, BtInput *input, GError **error)
{
    Piece file = {reader, .number = 1};
    BtJsonVisitor whole = visitor_of(&file);
    bool ok = reader->into && is_in_lines(input, reader->into->expects_lines)
                  ? read_lines(reader, input, error)
                  : bt_json_read(input, &whole, error);

    /* Its message has nothing to do with a place in the file. */
    if (reader->failure) {
        g_clear_error(error);
        g_propagate_error(error, reader->failure);
    }
    if (ok && reader->newer_count > 0)
        bt_warn("%s:%zu: schema %" G_GINT64_FORMAT " needs a newer buildtrend; %zu %s left unread",
                reader->name, reader->newer_line, reader->newer_schema, reader->newer_count,
                reader->newer_count == 1 ? "record is" : "records are");
    return ok;
}

static bool recognises(const BtInput *input)
{
    static const char *const keys[] = {"\"schema\"",  "\"sha\"",       "\"ts\"",      "\"job\"",
                                       "\"machine\"", "\"exit_code\"", "\"decision\""};
    const char *text = bt_skip_blanks(bt_input_head(input, NULL));
    int found = 0;

    /* What is cut off early is known by its name, so that it is reported and not skipped. */
    if (text[0] == '{' && g_str_has_suffix(bt_input_name(input), "timings.json"))
        return true;
    if (text[0] == '<' || (text[0] != '{' && text[0] != '[' && !has_record_on_a_line(text)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        found += strstr(text, keys[i]) != NULL;
    return found >= (strstr(text, "\"sections\"") || strstr(text, "\"total_seconds\"") ? 1 : 3);
}

bool bt_timings_mask(BtTimings **timings)
{
    g_autofree char *text = bt_mask_json((*timings)->text, &(size_t){strlen((*timings)->text)});
    g_autoptr(json_t) record = text ? bt_json_parse_own(text) : NULL;
    BtTimings *masked = record ? bt_timings_from_json(record, NULL) : NULL;

    if (!text)
        return false;
    if (masked) {
        bt_timings_free(*timings);
        *timings = masked;
    }
    g_free((*timings)->text);
    (*timings)->text = g_steal_pointer(&text);
    return true;
}

bool bt_timings_file_read(BtInput *input, BtTimingsFile *into, GError **error)
{
    return read_file(&(Reader){bt_input_name(input), into}, input, error);
}

static bool read_into_sink(BtInput *input, BtSink *sink, GError **error)
{
    Reader reader = {bt_input_name(input), .sink = sink};

    return read_file(&reader, input, error) &&
           (reader.given > 0 || bt_fail(error, BT_ERROR_INPUT, "%s: it has no record of schema %d",
                                        reader.name, BT_TIMINGS_SCHEMA));
}

const BtFormat bt_format_timings = {"timings", recognises, read_into_sink, BT_FORMAT_OWNER};
