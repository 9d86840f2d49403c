#include "model/credential.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ALNUM "abcdefghijklmnopqrstuvwxyz" CAPITALS DIGITS
#define NAME ALNUM "_-"

enum { MIN_DIGITS = 4 };
enum { LONGEST_NAME = 100, LONGEST_USER = 19, LONGEST_HARMLESS = 300, LONGEST_QUOTED = 16384 };

typedef struct {
    const char *start, *end;
} Span;

/* What a name says of its value. */
typedef enum {
    PLAIN,
    SECRET,
    SECRET_OR_PATH,        /* as PWD does */
    SECRET_PATH_OR_NUMBER, /* a word such as "token" is in it, but not last */
} Hint;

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

static bool is_in_name(char c)
{
    return is_lower((char)(c | ' ')) || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static const char *skip(Span text, const char *at, const char *set)
{
    while (at < text.end && is_among(*at, set))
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

/* Only the end of a word counts, for the sake of PGPASSWORD and -DTOKEN. */
static bool ends_in_secret_word(Span name)
{
    if (!ending(name, WORDS("key")))
        return ending(name, WORDS("token", "secret", "password", "passwd", "passphrase",
                                  "credential", "credentials"));
    name.end -= strlen("key");
    name.end -= ending(name, WORDS("_", "-"));
    return ending(name, WORDS("api", "access", "private", "secret", "license", "licence", "signing",
                              "encryption", "deploy", "master", "ssh"));
}

static Hint hint_of(Span name)
{
    if (ends_in_secret_word(name) || ending(name, WORDS("authorization")))
        return SECRET;
    /* Not BYPASS, nor a compiler's -Rpass. */
    if (ending(name, WORDS("pwd", "auth", "_pass", "-dpass", "dbpass", "sshpass")))
        return SECRET_OR_PATH;
    for (const char *at = name.start + 1; at < name.end; at++) {
        bool ends_word = !is_lower(*at) && (is_lower(at[-1]) || *at < 'A' || *at > 'Z');

        if (ends_word && ends_in_secret_word((Span){name.start, at}))
            return ending(name, WORDS("file", "path", "dir", "name", "type", "url", "version",
                                      "flags", "library", "libraries"))
                       ? PLAIN
                       : SECRET_PATH_OR_NUMBER;
    }
    return PLAIN;
}

/* Switches, counts and references to variables are no secrets. A long value is one in any case, so
 * that no text is searched again and again. */
static bool may_be_secret(Span value, Hint hint)
{
    if (hint != PLAIN && length(value) > LONGEST_HARMLESS)
        return true;
    if (hint == PLAIN || length(value) == 0 || *value.start == '=' ||
        is_one_of(value, WORDS(BT_MASK, "on", "off", "true", "false", "yes", "none", "no", "null")))
        return false;
    if (skip(value, value.start, DIGITS) == value.end)
        return hint != SECRET_PATH_OR_NUMBER && length(value) >= MIN_DIGITS;
    if (*value.start == '$') {
        const char *at = skip(value, value.start + 1, CAPITALS "_");

        return at < value.end && !is_among(*at, "{(");
    }
    return hint == SECRET || *value.start != '/';
}

static bool is_secret_option(Span name, Span value)
{
    for (const char *const *it = WORDS("--no-", "--use-", "--with", "--enable-", "--disable-"); *it;
         it++) {
        if (length(name) >= strlen(*it) && strncasecmp(name.start, *it, strlen(*it)) == 0)
            return false;
    }
    return byte_at(name, name.start, 1) == '-' && ends_in_secret_word(name) &&
           may_be_secret(value, SECRET) && *value.start != '-';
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
    bool signs = is_one_of(name, WORDS("key", "sig")) || ending(name, WORDS("signature"));
    Hint hint = in_query && signs ? SECRET : hint_of(name);

    /* As in -ffile-prefix-map=/src/token=. */
    if (hint == PLAIN || (before == '/' && is_in_name(byte_at(text, name.start, -2))))
        return none;
    Span value = in_query ? bare_value(text, at + 1, "&#") : value_at(text, at + 1);
    if (!may_be_secret(value, hint))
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
    const char *colon = memchr(authority.start, ':', length(authority));

    /* What is no port begins a password, which may have slashes. */
    if (colon && *authority.start != '[' && skip(authority, colon + 1, DIGITS) < authority.end &&
        !memchr(authority.start, '@', length(authority))) {
        Span near = {colon,
                     text.end - colon > LONGEST_HARMLESS ? colon + LONGEST_HARMLESS : text.end};
        const char *sign = bare_value(near, colon, "@<>").end;

        if (byte_at(text, sign, 0) == '@')
            return (Span){colon + 1, sign};
    }
    Span user = {authority.start, memrchr(authority.start, '@', length(authority))};
    if (!user.end)
        return (Span){at, at};
    colon = colon && colon < user.end ? colon : NULL;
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
    return may_be_secret(value, SECRET) ? value : none;
}

static Span after_option(Span text, const char *at)
{
    Span none = {at, at};

    if (is_in_name(byte_at(text, at, -1)))
        return none;
    Span name = {at, skip(text, at, NAME)};
    const char *gap = name.end + is_quote(byte_at(text, name.end, 0));

    gap += gap > name.end && byte_at(text, gap, 0) == ',';
    if (byte_at(text, gap, 0) != ' ' || !ends_in_secret_word(name))
        return none;
    Span value = value_at(text, skip(text, gap, " "));
    return is_secret_option(name, value) ? value : none;
}

static const struct {
    const char *prefix; /* '?' is any letter, but not among the first two */
    const char *set;    /* of the bytes after it */
    size_t least;
    bool keeps_prefix;
} tokens[] = {
    {"gh?_", ALNUM, 20},
    {"github_pat_", NAME, 20},
    {"glpat-", NAME, 16},
    {"bt_", ALNUM, 40},
    {"AKIA", ALNUM, 16},
    {"xox?-", NAME, 10},
    {"sk_????_", ALNUM, 20},
    {"rk_live_", ALNUM, 20},
    {"Bearer ", NAME ".~+/=", 16, true},
    {"hooks.slack.com/", ALNUM "/", 20, true},
};

static Span with_known_prefix(Span text, const char *at)
{
    if (is_lower(byte_at(text, at, -1)) || is_among(byte_at(text, at, -1), CAPITALS DIGITS))
        return (Span){at, at};
    for (size_t i = 0; i < sizeof tokens / sizeof *tokens; i++) {
        const char *wanted = tokens[i].prefix, *rest = at;

        while (*wanted && rest < text.end && (*wanted == '?' ? is_lower(*rest) : *wanted == *rest))
            wanted++, rest++;
        const char *end = *wanted ? rest : skip(text, rest, tokens[i].set);
        if ((size_t)(end - rest) >= tokens[i].least)
            return (Span){tokens[i].keeps_prefix ? rest : at, end};
    }
    return (Span){at, at};
}

static Span secret_at(Span text, const char *at, bool is_argument)
{
    if (*at == '=')
        return after_equals(text, at, is_argument);
    if (*at != ':')
        return *at == '-' ? after_option(text, at) : with_known_prefix(text, at);
    return byte_at(text, at, 1) == '/' && byte_at(text, at, 2) == '/' ? in_url(text, at)
                                                                      : after_colon(text, at);
}

typedef signed char Block __attribute__((vector_size(16)));

/* Which of a block's bytes secret_at must look at. Reads one byte past the block. */
static Block find_marks(const char *bytes)
{
    Block a, b;

    memcpy(&a, bytes, sizeof a);
    memcpy(&b, bytes + 1, sizeof b);
    Block marks = (a == '=') | (a == ':') | ((a == '-') & (b == '-'));
#pragma GCC unroll 16
    for (size_t i = 0; i < sizeof tokens / sizeof *tokens; i++)
        marks |= (a == (signed char)tokens[i].prefix[0]) & (b == (signed char)tokens[i].prefix[1]);
    return marks;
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
    return may_be_secret(span_of(value), hint_of(span_of(name)));
}

bool bt_credential_is_option(const char *option, const char *value)
{
    return *option == '-' && !strchr(option, '=') &&
           is_secret_option(span_of(option), span_of(value));
}
