/* Rows in an array or one a line, which are streamed; or a document with lists of them. */
#include "base/limits.h"
#include "base/text.h"
#include "formats/csv.h"
#include "formats/table/rows.h"
#include "formats/table/table.h"

#include <string.h>

enum { CHUNK_BYTES = 64 * 1024 };

static const char *const list_names[] = {
    [BT_STEP_TARGET] = "targets", [BT_STEP_COMMAND] = "commands", [BT_STEP_TEST] = "tests"};

/* Follows JSON a byte at a time, far enough to tell where values end. */
typedef struct {
    int64_t depth;
    bool in_string, escaped;
} Nesting;

static inline void follow(Nesting *nesting, char c)
{
    if (nesting->escaped)
        nesting->escaped = false;
    else if (c == '"')
        nesting->in_string = !nesting->in_string;
    else if (nesting->in_string)
        nesting->escaped = c == '\\';
    else
        nesting->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
}

static BtStepKind list_kind(const char *key)
{
    for (BtStepKind kind = BT_STEP_TARGET; kind <= BT_STEP_TEST; kind++) {
        if (bt_csv_same_name(key, list_names[kind]))
            return kind;
    }
    return BT_STEP_BUILD;
}

/* The head may end anywhere, so its keys are found without parsing it. */
static bool recognises(const BtInput *input)
{
    const char *at = bt_input_head(input, NULL), *key = NULL;
    g_autoptr(json_t) row_keys = json_object();
    g_autoptr(json_t) listed_keys = json_object();
    Nesting nesting = {0};
    bool in_list = false;
    BtTableType type;

    at = bt_skip_blanks(at);
    if (*at != '{' && *at != '[')
        return false;
    for (int64_t top = *at == '[' ? 2 : 1; *at; at++) {
        bool was_in_string = nesting.in_string;

        follow(&nesting, *at);
        if (nesting.in_string && !was_in_string)
            key = at + 1;
        if (!key || nesting.in_string || !was_in_string ||
            (nesting.depth != top && !(in_list && nesting.depth == top + 2)))
            continue;
        const char *next = bt_skip_blanks(at + 1);
        if (*next != ':')
            continue;
        g_autofree char *name = g_strndup(key, (gsize)(at - key));
        if (nesting.depth == top)
            in_list = list_kind(name) != BT_STEP_BUILD && *bt_skip_blanks(next + 1) == '[';
        json_object_set_new(nesting.depth == top ? row_keys : listed_keys,
                            bt_table_column(name, &type), json_null());
    }
    /* In a list that says what its rows are, a name and a size are enough. */
    if (json_object_get(listed_keys, "name") || json_object_get(listed_keys, "output"))
        json_object_set_new(listed_keys, "target", json_null());
    return bt_table_is_ours(row_keys) || bt_table_is_ours(listed_keys);
}

/* A copy whose keys are spelled our way. */
static json_t *respell(json_t *object, GError **error)
{
    g_autoptr(json_t) copy = json_object();
    BtTableType type;

    if (!json_is_object(object)) {
        bt_fail(error, BT_ERROR_INPUT, "a row must be an object");
        return NULL;
    }
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = bt_table_column(json_object_iter_key(at), &type);
        if (json_object_get(copy, name)) {
            bt_fail(error, BT_ERROR_INPUT, "column '%s' is given twice", name);
            return NULL;
        }
        json_object_set(copy, name, json_object_iter_value(at));
    }
    return g_steal_pointer(&copy);
}

static bool give_row(BtTableReader *reader, json_t *object, BtStepKind kind, GError **error)
{
    g_autoptr(json_t) row = respell(object, error);

    return row && bt_table_give_row(reader, row, kind, error);
}

static json_t *find_list(json_t *object, BtStepKind kind)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        if (json_is_array(json_object_iter_value(at)) &&
            list_kind(json_object_iter_key(at)) == kind)
            return json_object_iter_value(at);
    }
    return NULL;
}

static bool give_document(BtTableReader *reader, json_t *document, GError **error)
{
    g_autoptr(json_t) fields = json_object();

    for (void *at = json_object_iter(document); at; at = json_object_iter_next(document, at)) {
        g_autofree char *name = g_ascii_strdown(json_object_iter_key(at), -1);
        json_object_set(fields, g_strdelimit(g_strstrip(name), " -", '_'),
                        json_object_iter_value(at));
    }
    if (!bt_table_read_build(reader, fields, error))
        return false;
    for (BtStepKind kind = BT_STEP_TARGET; kind <= BT_STEP_TEST; kind++) {
        const json_t *list = find_list(document, kind);

        for (size_t i = 0; i < json_array_size(list); i++) {
            if (!give_row(reader, json_array_get(list, i), kind, error)) {
                g_prefix_error(error, "%s[%zu]: ", list_names[kind], i);
                return false;
            }
        }
    }
    return true;
}

typedef struct {
    BtTableReader *reader;
    Nesting nesting; /* within the object in hand */
    GString *object;
    size_t line, object_line;
    size_t objects;
    bool in_array, had_document;
} Scanner;

static bool give_object(Scanner *scanner, GError **error)
{
    size_t end = 0;

    bt_mend_encoding(scanner->object);
    g_autoptr(json_t) value =
        bt_json_parse_next(scanner->object, &end, scanner->object_line, error);
    g_string_truncate(scanner->object, 0);
    if (!value)
        return false;

    bool ok;
    bool is_document = find_list(value, BT_STEP_TARGET) || find_list(value, BT_STEP_COMMAND) ||
                       find_list(value, BT_STEP_TEST);
    scanner->had_document |= is_document;
    if (++scanner->objects > 1 && scanner->had_document)
        ok = bt_fail(error, BT_ERROR_INPUT, "give each build in a file of its own");
    else if (is_document)
        ok = give_document(scanner->reader, value, error);
    else
        ok = give_row(scanner->reader, value, BT_STEP_BUILD, error);
    if (!ok)
        g_prefix_error(error, "%zu: ", scanner->object_line);
    return ok;
}

static bool scan_between(Scanner *scanner, char c, GError **error)
{
    if (c == (scanner->in_array ? ']' : '['))
        scanner->in_array = !scanner->in_array;
    else if (c != ',' && !g_ascii_isspace(c))
        return bt_fail(error, BT_ERROR_INPUT, "%zu: a row must be an object", scanner->line);
    return true;
}

static bool scan(Scanner *scanner, char c, GError **error)
{
    scanner->line += c == '\n';
    if (scanner->object->len == 0) {
        if (c != '{')
            return scan_between(scanner, c, error);
        scanner->object_line = scanner->line;
    }
    if ((int64_t)scanner->object->len >= bt_limits.field_bytes)
        return bt_fail(error, BT_ERROR_LIMIT,
                       "%zu: the object is longer than the limit; give its rows one a line",
                       scanner->object_line);
    g_string_append_c(scanner->object, c);
    follow(&scanner->nesting, c);
    return scanner->nesting.depth > 0 || give_object(scanner, error);
}

static bool end_scan(Scanner *scanner, GError **error)
{
    if (scanner->object->len > 0 && !give_object(scanner, error))
        return false;
    return !scanner->in_array ||
           bt_fail(error, BT_ERROR_INPUT, "%zu: the JSON is cut off", scanner->line);
}

static bool read_table(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(BtTableReader) reader = bt_table_reader_new(input, sink);
    g_autoptr(GString) object = g_string_new(NULL);
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    Scanner scanner = {.reader = reader, .object = object, .line = 1};
    gssize size = 0;
    bool ok = true;

    while (ok && (size = bt_input_read(input, chunk, CHUNK_BYTES, error)) > 0) {
        for (gssize i = 0; ok && i < size; i++)
            ok = scan(&scanner, chunk[i], error);
    }
    if (size < 0)
        return false;
    if (ok && end_scan(&scanner, error))
        return bt_table_give_part(reader, input, error);
    g_prefix_error(error, "%s:", bt_input_name(input));
    return false;
}

const BtFormat bt_format_table_json = {"JSON table", recognises, read_table};
