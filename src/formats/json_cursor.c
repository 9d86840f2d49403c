#include "formats/json_cursor.h"

#include "base/limits.h"
#include "formats/json.h"

#include <math.h>
#include <string.h>

static const char too_deep[] = "JSON is nested deeper than the limit";

BtJsonCursor bt_json_cursor(GString *text)
{
    return (BtJsonCursor){.start = text->str, .at = text->str, .end = text->str + text->len};
}

/* The next character that is not blank; NUL at the end and after a fault. */
static char peek(BtJsonCursor *cursor)
{
    if (cursor->fault)
        return '\0';
    while (g_ascii_isspace(*cursor->at))
        cursor->at++;
    return *cursor->at;
}

static void fail(BtJsonCursor *cursor, const char *fault)
{
    if (!cursor->fault)
        cursor->fault = cursor->at == cursor->end ? "the JSON is cut off" : fault;
}

static bool expect(BtJsonCursor *cursor, char wanted, const char *fault)
{
    if (peek(cursor) == wanted)
        cursor->at++;
    else
        fail(cursor, fault);
    return !cursor->fault;
}

bool bt_json_enter(BtJsonCursor *cursor, char bracket)
{
    if (peek(cursor) != bracket) {
        bt_json_skip(cursor);
        return false;
    }
    if (++cursor->depth > bt_limits.nesting)
        fail(cursor, too_deep);
    cursor->at++;
    cursor->first = true;
    return true;
}

static bool next(BtJsonCursor *cursor, char closing)
{
    bool first = cursor->first;

    cursor->first = false;
    if (peek(cursor) == closing) {
        cursor->at++;
        cursor->depth--;
        return false;
    }
    return first ? !cursor->fault : expect(cursor, ',', "invalid JSON: ',' expected");
}

bool bt_json_next_item(BtJsonCursor *cursor)
{
    return next(cursor, ']');
}

const char *bt_json_next_member(BtJsonCursor *cursor)
{
    if (!next(cursor, '}'))
        return NULL;
    if (peek(cursor) != '"')
        fail(cursor, "invalid JSON: a member's name expected");

    const char *name = bt_json_take_string(cursor);
    return expect(cursor, ':', "invalid JSON: ':' expected") ? name : NULL;
}

/* Escapes are rare, and never shorter than what they stand for. */
static char *unescape(BtJsonCursor *cursor, char *quote)
{
    g_autoptr(json_t) string =
        json_loadb(quote, (size_t)(cursor->at - quote), JSON_DECODE_ANY, NULL);

    if (string)
        return memcpy(quote, json_string_value(string), json_string_length(string) + 1);
    cursor->at = quote;
    fail(cursor, "invalid JSON: a string has a bad escape");
    return NULL;
}

char *bt_json_take_string(BtJsonCursor *cursor)
{
    bool escaped = false;

    if (peek(cursor) != '"') {
        bt_json_skip(cursor);
        return NULL;
    }
    char *quote = cursor->at++;
    for (cursor->at += strcspn(cursor->at, "\"\\"); *cursor->at == '\\';
         cursor->at += strcspn(cursor->at, "\"\\")) {
        escaped = true;
        cursor->at += cursor->at[1] ? 2 : 1;
    }
    if (!expect(cursor, '"', "invalid JSON: a string holds a NUL"))
        return NULL;
    if (escaped)
        return unescape(cursor, quote);
    cursor->at[-1] = '\0';
    return quote + 1;
}

static bool starts_number(char c)
{
    return g_ascii_isdigit(c) || c == '-';
}

/* A word that the end of the text interrupts is cut off, not misspelt. */
static void fail_in_word(BtJsonCursor *cursor)
{
    if (cursor->at + strspn(cursor->at, G_CSET_a_2_z "-") == cursor->end)
        cursor->at = cursor->end;
    fail(cursor, "invalid JSON: a value expected");
}

double bt_json_take_number(BtJsonCursor *cursor)
{
    if (!starts_number(peek(cursor))) {
        bt_json_skip(cursor);
        return NAN;
    }
    char *end = cursor->at;
    double value = 0;
    for (; g_ascii_isdigit(*end); end++) /* the usual case, and much quicker */
        value = value * 10 + (*end - '0');
    if (end == cursor->at || *end == '.' || *end == 'e' || *end == 'E')
        value = g_ascii_strtod(cursor->at, &end);
    if (end == cursor->at)
        fail_in_word(cursor);
    else
        cursor->at = end;
    return value;
}

static void skip_word(BtJsonCursor *cursor)
{
    static const char *const words[] = {"true", "false", "null"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strncmp(cursor->at, words[i], strlen(words[i])) == 0) {
            cursor->at += strlen(words[i]);
            return;
        }
    }
    fail_in_word(cursor);
}

void bt_json_skip(BtJsonCursor *cursor)
{
    char first = peek(cursor);

    if (first == '{' || first == '[') {
        bt_json_enter(cursor, first);
        while (first == '{' ? bt_json_next_member(cursor) != NULL : bt_json_next_item(cursor))
            bt_json_skip(cursor);
    } else if (first == '"') {
        bt_json_take_string(cursor);
    } else if (starts_number(first)) {
        bt_json_take_number(cursor);
    } else if (!cursor->fault) {
        skip_word(cursor);
    }
}

bool bt_json_cursor_finish(BtJsonCursor *cursor, const char *name, GError **error)
{
    peek(cursor);
    if (cursor->at != cursor->end)
        fail(cursor, "invalid JSON: more follows its end");
    return !cursor->fault ||
           bt_fail(error, cursor->fault == too_deep ? BT_ERROR_LIMIT : BT_ERROR_INPUT,
                   "%s: at byte %td: %s", name, cursor->at - cursor->start, cursor->fault);
}
