#include "formats/json_read.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/number.h"

#include <string.h>
#include <yajl/yajl_parse.h>

enum { CHUNK_BYTES = 64 << 10, MOST_SKIPPED_BYTES = 16 << 20, LEAST_TREE_LIMIT = 32 << 20 };
/* About what jansson allocates, besides the text. */
enum { SCALAR_BYTES = 80, CONTAINER_BYTES = 240, MEMBER_BYTES = 96 };

typedef struct {
    json_t *tree; /* NULL if it is only entered */
    size_t line;
    int64_t start, tree_bytes; /* the parser's, when it began */
} Open;

typedef struct {
    const BtJsonVisitor *visitor;
    const char *name;
    yajl_handle yajl;
    GArray *open; /* Open: the containers that are not skipped */
    GString *key, *text;
    bool has_key, has_value, warned;
    int depth;
    const char *chunk;
    int64_t chunk_start, token_end, counted, line_start; /* offsets in the whole text */
    size_t line;                                         /* at `counted` */
    int64_t tree_bytes, most_bytes;
    GError *failure;
} Parser;

static int64_t position(const Parser *parser)
{
    return parser->chunk_start + (int64_t)yajl_get_bytes_consumed(parser->yajl);
}

static size_t count_lines(Parser *parser, int64_t until)
{
    while (parser->counted < until) {
        const char *at = parser->chunk + (parser->counted - parser->chunk_start);
        const char *newline = memchr(at, '\n', (size_t)(until - parser->counted));

        parser->counted = newline ? parser->counted + (newline - at) + 1 : until;
        if (newline) {
            parser->line++;
            parser->line_start = parser->counted;
        }
    }
    return parser->line;
}

/* Puts the place before the failure's message. */
static bool fail_at(Parser *parser, int64_t end)
{
    size_t line = count_lines(parser, end - 1);

    g_prefix_error(&parser->failure, "%zu:%" G_GINT64_FORMAT ": ", line,
                   MAX(end - parser->line_start, 1));
    return false;
}

static bool fail(Parser *parser, const char *cause)
{
    bt_fail(&parser->failure, BT_ERROR_INPUT, "%s", cause);
    return fail_at(parser, position(parser));
}

static bool fail_limit(Parser *parser, const char *what, int64_t limit)
{
    g_autoptr(GString) size = g_string_new(NULL);

    bt_append_bytes(size, (double)limit);
    bt_fail(&parser->failure, BT_ERROR_LIMIT, "%s than the limit of %s", what, size->str);
    return fail_at(parser, position(parser));
}

static Open *innermost(const Parser *parser)
{
    return parser->open->len ? &g_array_index(parser->open, Open, parser->open->len - 1) : NULL;
}

static bool fix_encoding(Parser *parser, GString *text)
{
    if (memchr(text->str, '\0', text->len))
        return fail(parser, "invalid JSON: a string holds a NUL");
    if (bt_fix_encoding(text))
        return true;
    if (parser->name && !parser->warned)
        bt_warn("%s:%zu: bytes that are not UTF-8 become U+FFFD", parser->name,
                count_lines(parser, position(parser)));
    parser->warned = true;
    return true;
}

static json_t *build(Parser *parser, const BtJsonToken *token)
{
    GString *text =
        g_string_append_len(g_string_truncate(parser->text, 0), token->text, (gssize)token->size);
    int64_t integer;
    double real;

    if (token->type == JSON_OBJECT || token->type == JSON_ARRAY)
        return token->type == JSON_OBJECT ? json_object() : json_array();
    if (token->type == JSON_STRING)
        return fix_encoding(parser, text) ? json_stringn_nocheck(text->str, text->len) : NULL;
    if (token->type != JSON_REAL)
        return token->type == JSON_NULL ? json_null() : json_boolean(token->type == JSON_TRUE);
    if (bt_parse_int(text->str, &integer))
        return json_integer(integer);
    if (strpbrk(text->str, ".eE") && bt_parse_double(text->str, &real))
        return json_real(real);
    fail(parser, "invalid JSON: a number is too large");
    return NULL;
}

static bool attach(Parser *parser, const Open *parent, json_t *value)
{
    int64_t most_tree_bytes = MAX(bt_limits.field_bytes / 8, LEAST_TREE_LIMIT);

    if (parser->tree_bytes > most_tree_bytes)
        return fail_limit(parser, "the JSON's values take more memory", most_tree_bytes);
    if (position(parser) - parent->start > parser->most_bytes)
        return fail_limit(parser, "the JSON is larger", parser->most_bytes);
    if (json_is_array(parent->tree))
        return json_array_append(parent->tree, value) == 0;
    if (!fix_encoding(parser, parser->key))
        return false;
    if (!json_object_get(parent->tree, parser->key->str))
        return json_object_set_nocheck(parent->tree, parser->key->str, value) == 0;
    g_autofree char *key = bt_text_shorten(parser->key->str, 60);
    g_autofree char *cause = g_strdup_printf("invalid JSON: duplicate key '%s'", key);
    return fail(parser, cause);
}

/* Hands over a tree that is whole. */
static bool give(Parser *parser, const Open *whole)
{
    const BtJsonVisitor *visitor = parser->visitor;

    parser->tree_bytes = whole->tree_bytes;
    if (!visitor->take)
        *(json_t **)visitor->context = json_incref(whole->tree);
    if (!visitor->take ||
        visitor->take(visitor->context, whole->tree, whole->line, &parser->failure))
        return true;
    g_prefix_error(&parser->failure, "%zu: ", whole->line);
    return false;
}

static BtJsonUse choose(const BtJsonVisitor *visitor, const BtJsonToken *token)
{
    if (visitor->fields && token->depth == 1 && token->key &&
        !g_strv_contains(visitor->fields, token->key))
        return BT_JSON_SKIP;
    return visitor->use ? visitor->use(visitor->context, token) : BT_JSON_KEEP;
}

static bool keep(Parser *parser, const BtJsonToken *token, bool opens, bool counts)
{
    const Open *parent = innermost(parser);
    bool is_root = !parent || !parent->tree;
    g_autoptr(json_t) value = build(parser, token);
    Open own = {value, is_root ? count_lines(parser, position(parser)) : parent->line,
                is_root ? position(parser) : parent->start, parser->tree_bytes};

    /* A large build has lists of a million paths, and those take little more than their text. */
    if (counts && !(parser->visitor->fields && token->size >= SCALAR_BYTES / 4))
        parser->tree_bytes +=
            (opens ? CONTAINER_BYTES : SCALAR_BYTES) + (token->key ? MEMBER_BYTES : 0);
    if (!value || (!is_root && !attach(parser, parent, value)))
        return false;
    if (!opens)
        return !is_root || give(parser, &own);
    json_incref(value);
    g_array_append_val(parser->open, own);
    return true;
}

static int on_value(Parser *parser, json_type type, const void *text, size_t size)
{
    BtJsonToken token = {type, parser->depth, parser->has_key ? parser->key->str : NULL, text,
                         size};
    bool opens = type == JSON_OBJECT || type == JSON_ARRAY;

    parser->has_key = false;
    parser->token_end = position(parser);
    if (token.depth == 0 && parser->has_value && !parser->visitor->many)
        return fail(parser, "more text follows the JSON");
    if (token.depth == 0 && !opens)
        return fail(parser, "invalid JSON: an object or an array is expected");
    parser->has_value = true;
    if (opens && ++parser->depth > bt_limits.nesting) {
        bt_fail(&parser->failure, BT_ERROR_LIMIT,
                "JSON is nested deeper than the limit of %" G_GINT64_FORMAT " levels",
                bt_limits.nesting);
        return fail_at(parser, position(parser));
    }
    BtJsonUse use =
        token.depth > (int)parser->open->len ? BT_JSON_SKIP : choose(parser->visitor, &token);
    if (use == BT_JSON_ENTER && opens)
        g_array_append_vals(parser->open, &(Open){NULL}, 1);
    return use < BT_JSON_KEEP || keep(parser, &token, opens, use == BT_JSON_KEEP);
}

static int on_close(void *context)
{
    Parser *parser = context;

    parser->token_end = position(parser);
    if (parser->depth-- > (int)parser->open->len)
        return true;
    Open closed = *innermost(parser);
    g_autoptr(json_t) tree = closed.tree;
    g_array_set_size(parser->open, parser->open->len - 1);
    return !tree || (parser->depth > 0 && innermost(parser)->tree) || give(parser, &closed);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    Parser *parser = context;

    parser->has_key = true;
    parser->key->len = 0;
    bt_json_print(parser->key, (const char *)text, size);
    return true;
}

static int on_null(void *parser)
{
    return on_value(parser, JSON_NULL, "", 0);
}

static int on_boolean(void *parser, int value)
{
    return on_value(parser, value ? JSON_TRUE : JSON_FALSE, "", 0);
}

static int on_number(void *parser, const char *text, size_t size)
{
    return on_value(parser, JSON_REAL, text, size);
}

static int on_string(void *parser, const unsigned char *text, size_t size)
{
    return on_value(parser, JSON_STRING, text, size);
}

static int on_object(void *parser)
{
    return on_value(parser, JSON_OBJECT, "", 0);
}

static int on_array(void *parser)
{
    return on_value(parser, JSON_ARRAY, "", 0);
}

static void begin(Parser *parser, const char *name, const BtJsonVisitor *visitor)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_close,  on_array,   on_close};

    *parser = (Parser){visitor,
                       name,
                       yajl_alloc(&callbacks, NULL, parser),
                       g_array_new(false, false, sizeof(Open)),
                       g_string_new(NULL),
                       g_string_new(NULL),
                       .line = visitor->lines_before + 1,
                       .most_bytes = visitor->most_bytes ? visitor->most_bytes : INT64_MAX};
    yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
}

/* For a value that is not whole, and so is asked about as if it were null. */
static bool will_be_kept(const Parser *parser)
{
    const Open *parent = parser->depth == (int)parser->open->len ? innermost(parser) : NULL;
    BtJsonToken token = {JSON_NULL, parser->depth, parser->key->str, ""};

    return parent && (parser->has_key ? choose(parser->visitor, &token) >= BT_JSON_KEEP
                                      : json_is_array(parent->tree));
}

static bool fail_syntax(Parser *parser, size_t size)
{
    size_t at = yajl_get_bytes_consumed(parser->yajl);

    if (parser->depth == 0 && parser->has_value && !parser->visitor->many)
        return fail(parser, "more text follows the JSON");
    /* A format is detected by its keys, including that of a bad value such as NaN. */
    will_be_kept(parser);
    char *message = (char *)yajl_get_error(parser->yajl, 0, NULL, 0);
    /* It begins with "lexical error" or "parse error". */
    g_autoptr(GString) cause = g_string_new("invalid JSON");
    g_string_append(cause, strchr(g_strchomp(message), ':'));
    yajl_free_error(parser->yajl, (unsigned char *)message);
    if (parser->visitor->many && strstr(cause->str, "inside string") && at < size &&
        (parser->chunk[at] == '\n' || parser->chunk[at] == '\r'))
        return fail(parser, "the JSON is cut off at the end of the line");
    /* A line that is cut off between values shows only in the next one. */
    if (parser->visitor->many && innermost(parser) && innermost(parser)->tree)
        g_string_append_printf(cause, " (the record begins on line %zu)", innermost(parser)->line);
    return fail(parser, cause->str);
}

/* yajl holds a token until it is whole, even one that is then skipped. */
static bool check_token(Parser *parser)
{
    int64_t size = position(parser) - parser->token_end;
    int64_t limit = size <= MOST_SKIPPED_BYTES || will_be_kept(parser) ? parser->most_bytes
                                                                       : MOST_SKIPPED_BYTES;

    return size <= limit || fail_limit(parser, "a string in the JSON is larger", limit);
}

static bool feed(Parser *parser, const char *chunk, size_t size)
{
    parser->chunk = chunk;
    if (yajl_parse(parser->yajl, (const unsigned char *)chunk, size) == yajl_status_error)
        return fail_syntax(parser, size);
    if (parser->failure || !check_token(parser))
        return false;
    count_lines(parser, parser->chunk_start + (int64_t)size);
    parser->chunk_start += (int64_t)size;
    return true;
}

/* `error` is already set if the input could not be read. */
static bool end(Parser *parser, bool ok, GError **error)
{
    bool is_whole = parser->depth == 0 && (parser->has_value || parser->visitor->many);

    if (ok && !is_whole)
        ok = bt_fail(&parser->failure, BT_ERROR_INPUT, "the JSON is cut off") ||
             fail_at(parser, parser->chunk_start);
    /* A line's end is an error within a string or a word, which yajl's own ending overlooks. */
    ok = ok && feed(parser, "\n", 1);
    if (parser->failure && parser->name)
        g_prefix_error(&parser->failure, "%s:", parser->name);
    if (parser->failure)
        g_propagate_error(error, parser->failure);
    for (guint i = 0; i < parser->open->len; i++)
        json_decref(g_array_index(parser->open, Open, i).tree);
    g_array_unref(parser->open);
    g_string_free(parser->key, true);
    g_string_free(parser->text, true);
    yajl_free(parser->yajl);
    return ok;
}

bool bt_json_read(BtInput *input, const BtJsonVisitor *visitor, GError **error)
{
    g_autoptr(GString) chunk = g_string_new(NULL);
    Parser parser;
    bool ok;

    begin(&parser, bt_input_name(input), visitor);
    parser.most_bytes = MIN(parser.most_bytes, bt_limits.field_bytes);
    do {
        /* yajl scans an unfinished token again with each chunk, so chunks grow with it. */
        size_t wanted = CHUNK_BYTES + (size_t)(parser.chunk_start - parser.token_end) / 2;

        ok = bt_input_append(input, g_string_truncate(chunk, 0), wanted, error) &&
             feed(&parser, chunk->str, chunk->len);
    } while (ok && chunk->len > 0);
    return end(&parser, ok, error);
}

bool bt_json_read_text(const char *name, const char *text, size_t size,
                       const BtJsonVisitor *visitor, GError **error)
{
    Parser parser;

    begin(&parser, name, visitor);
    return end(&parser, feed(&parser, text, size), error);
}

json_t *bt_json_load(BtInput *input, const char *const *fields, GError **error)
{
    g_autoptr(json_t) value = NULL;
    BtJsonVisitor visitor = {.context = &value, .fields = fields};

    return bt_json_read(input, &visitor, error) ? g_steal_pointer(&value) : NULL;
}

json_t *bt_json_parse(const char *text, size_t size, GError **error)
{
    g_autoptr(json_t) value = NULL;
    BtJsonVisitor visitor = {.context = &value};

    return bt_json_read_text(NULL, text, size, &visitor, error) ? g_steal_pointer(&value) : NULL;
}

static BtJsonUse keep_all(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const BtJsonToken *token)
{
    return BT_JSON_KEEP_KNOWN;
}

json_t *bt_json_parse_own(const char *text)
{
    json_t *value = NULL;

    if (text)
        bt_json_read_text(NULL, text, strlen(text), &(BtJsonVisitor){keep_all, NULL, &value}, NULL);
    return value;
}
