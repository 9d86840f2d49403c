#include "graphql/lexer.h"

#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define BLOCK_QUOTE "\"\"\""

enum { END_OF_TEXT = -1, MAX_CODE_POINT = 0x10FFFF, MAX_ESCAPE_DIGITS = 8 };

void *bt_gql_lexer_alloc(BtGqlLexer *lexer, size_t size)
{
    void *block = g_malloc0(size);

    g_ptr_array_add(lexer->memory, block);
    return block;
}

void bt_gql_lexer_fail(BtGqlLexer *lexer, BtGqlLocation at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!lexer->failed)
        bt_gql_errors_add(lexer->errors, &at, "%s", message);
    lexer->failed = true;
    lexer->cursor = lexer->end;
    lexer->token = (BtGqlToken){BT_GQL_TOKEN_END, "", 0, at};
}

static int peek(const BtGqlLexer *lexer)
{
    return lexer->cursor < lexer->end ? (unsigned char)*lexer->cursor : END_OF_TEXT;
}

static bool is_at(const BtGqlLexer *lexer, const char *text)
{
    size_t length = strlen(text);

    return (size_t)(lexer->end - lexer->cursor) >= length && !memcmp(lexer->cursor, text, length);
}

static bool is_at_any(const BtGqlLexer *lexer, const char *bytes)
{
    return peek(lexer) > 0 && strchr(bytes, peek(lexer));
}

static bool is_at_line_end(const BtGqlLexer *lexer)
{
    return peek(lexer) == END_OF_TEXT || is_at_any(lexer, "\r\n");
}

/* Passes one character, or a CR LF pair, and copies it to `out` unless that is NULL. */
static void step(BtGqlLexer *lexer, GString *out)
{
    const char *start = lexer->cursor;

    if (peek(lexer) == END_OF_TEXT)
        return;
    if (is_at_line_end(lexer)) {
        lexer->cursor += is_at(lexer, "\r\n") ? 2 : 1;
        lexer->at = (BtGqlLocation){lexer->at.line + 1, 1};
        if (out)
            g_string_append_c(out, '\n');
        return;
    }
    if (*start && g_utf8_get_char_validated(start, lexer->end - start) > MAX_CODE_POINT) {
        bt_gql_lexer_fail(lexer, lexer->at, "Syntax Error: The text is not valid UTF-8.");
        return;
    }
    lexer->cursor = g_utf8_next_char(start);
    lexer->at.column++;
    if (out)
        g_string_append_len(out, start, lexer->cursor - start);
}

static bool skip(BtGqlLexer *lexer, const char *text)
{
    if (!is_at(lexer, text))
        return false;
    lexer->cursor += strlen(text);
    lexer->at.column += g_utf8_strlen(text, -1);
    return true;
}

static void fail_at_character(BtGqlLexer *lexer, const char *complaint)
{
    BtGqlLocation at = lexer->at;
    const char *start = lexer->cursor;

    if (peek(lexer) == END_OF_TEXT) {
        bt_gql_lexer_fail(lexer, at, "Syntax Error: %s: <EOF>.", complaint);
        return;
    }
    step(lexer, NULL);
    if (g_ascii_isprint(*start))
        bt_gql_lexer_fail(lexer, at, "Syntax Error: %s: \"%c\".", complaint, *start);
    else if (!lexer->failed)
        bt_gql_lexer_fail(lexer, at, "Syntax Error: %s: U+%04X.", complaint,
                          g_utf8_get_char(start));
}

static void skip_ignored(BtGqlLexer *lexer)
{
    do {
        while (is_at_any(lexer, " \t,\r\n#")) {
            bool is_comment = peek(lexer) == '#';

            do
                step(lexer, NULL);
            while (is_comment && !is_at_line_end(lexer));
        }
    } while (skip(lexer, BYTE_ORDER_MARK));
}

static bool is_name_start(int byte)
{
    return g_ascii_isalpha(byte) || byte == '_';
}

static void read_digits(BtGqlLexer *lexer, GString *out)
{
    if (!g_ascii_isdigit(peek(lexer)))
        fail_at_character(lexer, "Invalid number, expected digit but got");
    while (g_ascii_isdigit(peek(lexer)))
        step(lexer, out);
}

static bool read_one_of(BtGqlLexer *lexer, const char *bytes, GString *out)
{
    if (!is_at_any(lexer, bytes))
        return false;
    step(lexer, out);
    return true;
}

static BtGqlTokenKind read_number(BtGqlLexer *lexer, GString *out)
{
    BtGqlTokenKind kind = BT_GQL_TOKEN_INT;

    read_one_of(lexer, "-", out);
    if (!read_one_of(lexer, "0", out))
        read_digits(lexer, out);
    else if (g_ascii_isdigit(peek(lexer)))
        fail_at_character(lexer, "Invalid number, unexpected digit after 0");
    if (read_one_of(lexer, ".", out)) {
        kind = BT_GQL_TOKEN_FLOAT;
        read_digits(lexer, out);
    }
    if (read_one_of(lexer, "eE", out)) {
        kind = BT_GQL_TOKEN_FLOAT;
        read_one_of(lexer, "+-", out);
        read_digits(lexer, out);
    }
    if (peek(lexer) == '.' || is_name_start(peek(lexer)))
        fail_at_character(lexer, "Invalid number, expected digit but got");
    return kind;
}

/* Returns a value above MAX_CODE_POINT if there are too few digits. */
static gunichar read_hex(BtGqlLexer *lexer, int least, int most)
{
    gunichar value = 0;
    int count = 0;

    for (; count < most && g_ascii_isxdigit(peek(lexer)); count++) {
        value = value * 16 + g_ascii_xdigit_value(*lexer->cursor);
        step(lexer, NULL);
    }
    return count < least ? G_MAXUINT32 : value;
}

/* Reads what follows "\u". The result may not be a valid character. */
static gunichar read_code_point(BtGqlLexer *lexer)
{
    if (skip(lexer, "{")) {
        gunichar value = read_hex(lexer, 1, MAX_ESCAPE_DIGITS);
        return skip(lexer, "}") ? value : G_MAXUINT32;
    }

    gunichar high = read_hex(lexer, 4, 4);
    if (high < 0xD800 || high > 0xDBFF || !skip(lexer, "\\u"))
        return high;

    gunichar low = read_hex(lexer, 4, 4);
    if (low < 0xDC00 || low > 0xDFFF)
        return G_MAXUINT32;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static void read_escape(BtGqlLexer *lexer, GString *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    BtGqlLocation at = lexer->at;
    const char *start = lexer->cursor;

    step(lexer, NULL);
    if (is_at_any(lexer, letters)) {
        g_string_append_c(out, meanings[strchr(letters, peek(lexer)) - letters]);
        step(lexer, NULL);
    } else if (skip(lexer, "u")) {
        gunichar character = read_code_point(lexer);

        if (g_unichar_validate(character))
            g_string_append_unichar(out, character);
        else
            bt_gql_lexer_fail(lexer, at, "Syntax Error: Invalid Unicode escape sequence: \"%.*s\".",
                              (int)(lexer->cursor - start), start);
    } else {
        step(lexer, NULL);
        if (!lexer->failed)
            bt_gql_lexer_fail(lexer, at,
                              "Syntax Error: Invalid character escape sequence: \"%.*s\".",
                              (int)(lexer->cursor - start), start);
    }
}

static void read_string(BtGqlLexer *lexer, GString *out)
{
    while (!is_at_line_end(lexer)) {
        if (skip(lexer, "\""))
            return;
        if (peek(lexer) == '\\')
            read_escape(lexer, out);
        else
            step(lexer, out);
    }
    bt_gql_lexer_fail(lexer, lexer->at, "Syntax Error: Unterminated string.");
}

static const char *line_end(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', end - line);

    return newline ? newline : end;
}

/* Drops the blank lines at both ends, and the indentation common to all lines but the first. */
static void dedent(const GString *raw, GString *out)
{
    const char *first = NULL, *last = NULL, *end = raw->str + raw->len;
    size_t common = SIZE_MAX;

    for (const char *line = raw->str; line < end; line = line_end(line, end) + 1) {
        size_t indent = strspn(line, " \t");

        if (line + indent == line_end(line, end))
            continue;
        first = first ? first : line;
        last = line;
        if (line != raw->str)
            common = MIN(common, indent);
    }
    for (const char *line = first; line && line <= last; line = line_end(line, end) + 1) {
        size_t length = line_end(line, end) - line;
        size_t indent = line == raw->str ? 0 : MIN(common, length);

        g_string_append_len(out, line + indent, length - indent + (line != last));
    }
}

static void read_block_string(BtGqlLexer *lexer, GString *out)
{
    g_autoptr(GString) raw = g_string_new(NULL);

    while (peek(lexer) != END_OF_TEXT) {
        if (skip(lexer, BLOCK_QUOTE)) {
            dedent(raw, out);
            return;
        }
        if (skip(lexer, "\\" BLOCK_QUOTE))
            g_string_append(raw, BLOCK_QUOTE);
        else
            step(lexer, raw);
    }
    bt_gql_lexer_fail(lexer, lexer->at, "Syntax Error: Unterminated string.");
}

static BtGqlTokenKind read_token(BtGqlLexer *lexer, GString *out)
{
    if (read_one_of(lexer, "!$&():=@[]{|}", out))
        return BT_GQL_TOKEN_PUNCTUATOR;
    if (skip(lexer, "...")) {
        g_string_append(out, "...");
        return BT_GQL_TOKEN_PUNCTUATOR;
    }
    if (is_name_start(peek(lexer))) {
        while (is_name_start(peek(lexer)) || g_ascii_isdigit(peek(lexer)))
            step(lexer, out);
        return BT_GQL_TOKEN_NAME;
    }
    if (is_at_any(lexer, "-0123456789"))
        return read_number(lexer, out);
    if (skip(lexer, BLOCK_QUOTE)) {
        read_block_string(lexer, out);
        return BT_GQL_TOKEN_BLOCK_STRING;
    }
    if (skip(lexer, "\"")) {
        read_string(lexer, out);
        return BT_GQL_TOKEN_STRING;
    }
    if (peek(lexer) == '\'')
        bt_gql_lexer_fail(lexer, lexer->at,
                          "Syntax Error: Unexpected single quote character ('), did you mean to "
                          "use a double quote (\")?");
    else if (peek(lexer) != END_OF_TEXT)
        fail_at_character(lexer, "Unexpected character");
    return BT_GQL_TOKEN_END;
}

BtGqlToken bt_gql_lexer_take(BtGqlLexer *lexer)
{
    BtGqlToken taken = lexer->token;

    skip_ignored(lexer);

    BtGqlLocation at = lexer->at;
    GString *text = g_string_new(NULL);
    BtGqlTokenKind kind = read_token(lexer, text);

    if (kind != BT_GQL_TOKEN_END && ++lexer->token_count > BT_GQL_MAX_TOKENS)
        bt_gql_lexer_fail(lexer, at, "Syntax Error: Document contains more than %d tokens.",
                          BT_GQL_MAX_TOKENS);
    if (!lexer->failed) {
        char *copy = memcpy(bt_gql_lexer_alloc(lexer, text->len + 1), text->str, text->len);
        lexer->token = (BtGqlToken){kind, copy, text->len, at};
    }
    g_string_free(text, true);
    return taken;
}

void bt_gql_lexer_init(BtGqlLexer *lexer, const char *text, size_t length, GPtrArray *memory,
                       GPtrArray *errors)
{
    *lexer = (BtGqlLexer){
        .cursor = text, .end = text + length, .at = {1, 1}, .memory = memory, .errors = errors};
    bt_gql_lexer_take(lexer);
}
