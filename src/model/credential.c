#include "model/credential.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    LONGEST_NAME = 100,
    LEAST_DIGITS = 4,
    LONGEST_USER = 19,
    LONGEST_HARMLESS = 300,
    LONGEST_QUOTED = 16384
};

typedef struct {
    const char *start, *end;
} Span;

/* Where a name has a word such as "token". */
typedef enum { NOWHERE, INSIDE, LAST } Place;

static size_t length(Span span)
{
    return (size_t)(span.end - span.start);
}

static Span span_of(const char *text)
{
    return (Span){text, text + strlen(text)};
}

/* NUL outside the text. */
static char byte_at(Span text, const char *at, ptrdiff_t offset)
{
    return (char)(offset >= text.start - at && offset < text.end - at ? at[offset] : '\0');
}

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_alnum(char c)
{
    return is_lower(c) || is_upper(c) || is_digit(c);
}

static bool is_in_name(char c)
{
    return is_alnum(c) || c == '_' || c == '-';
}

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static const char *skip(Span text, const char *at, bool (*is_wanted)(char))
{
    while (at < text.end && is_wanted(*at))
        at++;
    return at;
}

/* The length of the first of `words`, in lower case, that `span` ends with in any case; or 0. */
static size_t ending(Span span, const char *const *words)
{
    for (; *words; words++) {
        size_t size = strlen(*words);

        if (size <= length(span) && (span.end[-1] | ' ') == ((*words)[size - 1] | ' ') &&
            strncasecmp(span.end - size, *words, size) == 0)
            return size;
    }
    return 0;
}

static bool is_one_of(Span span, const char *const *words)
{
    return length(span) > 0 && ending(span, words) == length(span);
}

static bool begins_with(Span span, const char *const *words)
{
    for (; *words; words++) {
        if (strlen(*words) <= length(span) && strncasecmp(span.start, *words, strlen(*words)) == 0)
            return true;
    }
    return false;
}

/* Only the end of a word counts, for the sake of PGPASSWORD and -DTOKEN. */
static bool ends_in_secret_word(Span name)
{
    if (!ending(name, WORDS("key")))
        return ending(name, WORDS("token", "secret", "password", "passwd", "passphrase",
                                  "credential", "credentials"));
    name.end -= strlen("key");
    name.end -= ending(name, WORDS("_", "-"));
    return ending(name, WORDS("api", "access", "private", "secret"));
}

static Place find_secret_word(Span name)
{
    if (ends_in_secret_word(name))
        return LAST;
    for (const char *at = name.start + 1; at < name.end; at++) {
        bool ends_word = (is_lower(at[-1]) && !is_lower(*at)) ||
                         (is_upper(at[-1]) && !is_alnum(*at)) ||
                         (is_upper(at[-1]) && is_digit(*at));

        if (ends_word && ends_in_secret_word((Span){name.start, at}))
            return ending(name, WORDS("file", "path", "dir", "name", "type", "url", "version",
                                      "flags", "library", "libraries"))
                       ? NOWHERE
                       : INSIDE;
    }
    return NOWHERE;
}

/* Switches, counts and references to variables are no secrets. A long value is one in any case, so
 * that no text is searched again and again. */
static bool may_be_secret(Span value, Place place)
{
    if (place != NOWHERE && length(value) > LONGEST_HARMLESS)
        return true;
    if (place == NOWHERE || length(value) == 0 || *value.start == '=' ||
        is_one_of(value, WORDS(BT_MASK, "on", "off", "true", "false", "yes", "none", "no", "null")))
        return false;
    if (skip(value, value.start, is_digit) == value.end)
        return place == LAST && length(value) >= LEAST_DIGITS;
    if (*value.start == '$') {
        const char *at = value.start + 1;

        while (at < value.end && (is_upper(*at) || *at == '_'))
            at++;
        return at < value.end && !is_among(*at, "{(");
    }
    return place == LAST || *value.start != '/';
}

static bool is_secret_option(Span name, Span value)
{
    return begins_with(name, WORDS("--")) && ends_in_secret_word(name) &&
           !begins_with(name, WORDS("--no-", "--use-", "--with", "--enable-", "--disable-")) &&
           may_be_secret(value, LAST) && *value.start != '-';
}

static Span name_before(Span text, const char *end)
{
    Span name = {end, end};

    while (name.start > text.start && length(name) < LONGEST_NAME && is_in_name(name.start[-1]))
        name.start--;
    return name;
}

/* A backslash takes the next byte with it, unless that is a quote which ends the value. */
static Span bare_value(Span text, const char *start, const char *stops)
{
    const char *at = start;

    while (at < text.end && !is_blank(*at) && !is_quote(*at) && !is_among(*at, stops)) {
        if (*at == '\\' && is_quote(byte_at(text, at, 1)))
            break;
        at += *at == '\\' && is_among(byte_at(text, at, 1), "\\ ") ? 2 : 1;
    }
    return (Span){start, at};
}

/* Up to `quote`, which was opened after a backslash if `is_escaped`. NUL is the end of the text. */
static Span quoted_value(Span text, const char *start, char quote, bool is_escaped)
{
    for (const char *at = start; at - start < LONGEST_QUOTED; at++) {
        char c = byte_at(text, at, 0);

        if (c == quote) {
            while (is_escaped && at > start && at[-1] == '\\')
                at--;
            return (Span){start, at};
        }
        if (is_blank(c) && !is_among(c, " \t\r\n"))
            break;
        at += c == '\\' && quote == '"' && !is_escaped && byte_at(text, at, 1);
    }
    return bare_value(text, start, "");
}

/* Quotes may be nested and escaped, as in -DNAME="\"value\"". */
static Span value_at(Span text, const char *start)
{
    const char *inner = NULL;

    for (const char *at = start; at < text.end && (is_quote(*at) || *at == '\\'); at++) {
        if (inner && at == inner + 1 && *at == *inner)
            return (Span){start, start};
        inner = is_quote(*at) ? at : inner;
    }
    if (!inner)
        return bare_value(text, start, "");
    /* Then the quote closes a text in which the value is empty. */
    if (is_blank(byte_at(text, inner, 1)) || is_among(inner[1], ",:]}"))
        return (Span){start, start};
    return quoted_value(text, inner + 1, *inner, inner > start && inner[-1] == '\\');
}

/* Each of the next functions gives the secret that the mark at `at` leads to, or an empty span. */

static Span after_equals(Span text, const char *at, bool is_argument)
{
    Span name = name_before(text, at), none = {at, at};

    if (byte_at(text, name.start, -1) == ':' &&
        is_one_of(name, WORDS("string", "internal", "uninitialized")))
        name = name_before(text, name.start - 1);
    char before = byte_at(text, name.start, -1);
    bool in_query = before == '?' || before == '&';
    Place place = in_query && (is_one_of(name, WORDS("key", "sig", "auth")) ||
                               ending(name, WORDS("signature")))
                      ? LAST
                      : find_secret_word(name);

    /* As in -ffile-prefix-map=/src/token=. */
    if (place == NOWHERE || (before == '/' && is_in_name(byte_at(text, name.start, -2))))
        return none;
    Span value = in_query ? bare_value(text, at + 1, "&#") : value_at(text, at + 1);
    if (!may_be_secret(value, place))
        return none;
    /* Within the quotes of a whole word, only the next option ends the value. */
    if (value.start == at + 1 && (is_quote(before) || (is_argument && name.start == text.start))) {
        Span whole = quoted_value(text, value.start, before, byte_at(text, name.start, -2) == '\\');
        const char *option = memmem(whole.start, length(whole), " -", 2);

        if (!memchr(whole.start, '\n', length(whole)) || is_argument)
            value.end = option ? option : whole.end;
    }
    return value;
}

static Span in_url(Span text, const char *at)
{
    Span authority = bare_value(text, at + strlen("://"), "/<>");
    Span user = {authority.start, memrchr(authority.start, '@', length(authority))};

    if (!user.end)
        return (Span){at, at};
    const char *colon = memchr(user.start, ':', length(user));
    Span password = {colon ? colon + 1 : user.end, user.end};
    if (length(password) > 0 && !is_one_of(password, WORDS("x-oauth-basic")))
        return password;
    user.end = colon ? colon : user.end;
    /* ssh://git@host has only a user's name. */
    return length(user) > LONGEST_USER || ending((Span){text.start, at}, WORDS("http", "https"))
               ? user
               : (Span){at, at};
}

/* A header of HTTP, or a field of JSON. */
static Span after_colon(Span text, const char *at)
{
    bool is_field = is_quote(byte_at(text, at, -1));
    Span name = name_before(text, at - is_field), none = {at, at};
    bool authorizes = ending(name, WORDS("authorization"));

    if (!authorizes && !ends_in_secret_word(name))
        return none;
    const char *start = at + 1 + (byte_at(text, at, 1) == ' ');
    char before = byte_at(text, name.start, -1), first = byte_at(text, start, 0);
    if (is_field
            ? !is_quote(first) || before != at[-1]
            : before == '/' || first == ':' ||
                  !(authorizes || (*name.start != '-' && memchr(name.start, '-', length(name)))))
        return none;
    Span value = value_at(text, start), scheme = bare_value(text, value.start, "");
    if (authorizes && byte_at(text, scheme.end, 0) == ' ' &&
        is_one_of(scheme, WORDS("bearer", "basic", "token", "negotiate", "apikey")))
        value = bare_value(text, scheme.end + 1, "");
    return may_be_secret(value, LAST) ? value : none;
}

static Span after_option(Span text, const char *at)
{
    Span none = {at, at};

    if (is_in_name(byte_at(text, at, -1)))
        return none;
    Span name = {at, skip(text, at, is_in_name)};
    const char *gap = name.end + is_quote(byte_at(text, name.end, 0));

    gap += gap > name.end && byte_at(text, gap, 0) == ',';
    if (byte_at(text, gap, 0) != ' ' || !ends_in_secret_word(name))
        return none;
    while (byte_at(text, gap, 0) == ' ')
        gap++;
    Span value = value_at(text, gap);
    return is_secret_option(name, value) ? value : none;
}

static Span with_known_prefix(Span text, const char *at)
{
    static const struct {
        const char *prefix; /* '?' is any letter */
        size_t least;       /* bytes after it */
        bool has_marks;     /* '-' and '_' among those */
    } kinds[] = {{"gh?_", 20, false}, {"github_pat_", 20, true}, {"glpat-", 16, true},
                 {"bt_", 40, false},  {"AKIA", 16, false},       {"xox?-", 10, true}};

    if (is_alnum(byte_at(text, at, -1)))
        return (Span){at, at};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        const char *wanted = kinds[i].prefix, *rest = at;

        while (*wanted && rest < text.end && (*wanted == '?' ? is_lower(*rest) : *wanted == *rest))
            wanted++, rest++;
        const char *end =
            *wanted ? rest : skip(text, rest, kinds[i].has_marks ? is_in_name : is_alnum);
        if ((size_t)(end - rest) >= kinds[i].least)
            return (Span){at, end};
    }
    return (Span){at, at};
}

static Span secret_at(Span text, const char *at, bool is_argument)
{
    switch (*at) {
    case '=':
        return after_equals(text, at, is_argument);
    case ':':
        return byte_at(text, at, 1) == '/' && byte_at(text, at, 2) == '/' ? in_url(text, at)
                                                                          : after_colon(text, at);
    case '-':
        return after_option(text, at);
    default:
        return with_known_prefix(text, at);
    }
}

typedef signed char Block __attribute__((vector_size(16)));

/* Which of a block's bytes secret_at must look at. Reads one byte past the block. */
static Block find_marks(const char *bytes)
{
    Block a, b;

    memcpy(&a, bytes, sizeof a);
    memcpy(&b, bytes + 1, sizeof b);
    return (a == '=') | (a == ':') | ((a == '-') & (b == '-')) |
           ((a == 'g') & ((b == 'h') | (b == 'i') | (b == 'l'))) | ((a == 'b') & (b == 't')) |
           ((a == 'A') & (b == 'K')) | ((a == 'x') & (b == 'o'));
}

bool bt_credential_next(BtCredentialScan *scan)
{
    Span text = {scan->text, scan->text + scan->size};

    for (size_t offset = scan->end; offset < scan->size; offset += sizeof(Block)) {
        const char *at = scan->text + offset;
        char last[sizeof(Block) + 1] = "";
        size_t left = scan->size - offset;
        Block marks = find_marks(left < sizeof last ? memcpy(last, at, left) : at);
        uint64_t halves[2];

        memcpy(halves, &marks, sizeof halves);
        for (size_t i = 0; (halves[0] | halves[1]) && i < sizeof marks; i++) {
            Span secret = marks[i] ? secret_at(text, at + i, scan->is_argument) : (Span){at, at};

            if (length(secret) > 0 && !is_one_of(secret, WORDS(BT_MASK))) {
                scan->start = (size_t)(secret.start - text.start);
                scan->end = (size_t)(secret.end - text.start);
                return true;
            }
        }
    }
    return false;
}

bool bt_credential_is_field(const char *name, const char *value)
{
    Span words = span_of(name);

    return may_be_secret(span_of(value),
                         ending(words, WORDS("authorization")) ? LAST : find_secret_word(words));
}

bool bt_credential_is_option(const char *option, const char *value)
{
    return option[0] == '-' && !strchr(option, '=') &&
           is_secret_option(span_of(option), span_of(value));
}
