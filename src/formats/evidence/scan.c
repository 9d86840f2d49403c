#include "formats/evidence/scan.h"

#include "base/text.h"
#include "formats/evidence/conditions.h"

#include <limits.h>

enum { MAX_RAW_DELIMITER = 16, MAX_FORTRAN_NAME = 63 };

typedef struct {
    GArray *includes;
    GStringChunk *names;
    const char *counted; /* the line ends before this are in `line` */
    guint line;
    BtConditions conditions;
} Found;

static void add(Found *found, const char *place, const char *name)
{
    if (found->conditions.false_from)
        return;
    for (; found->counted < place; found->counted++)
        found->line += *found->counted == '\n';

    g_autofree char *valid = g_utf8_make_valid(name, -1);
    BtInclude include = {g_string_chunk_insert_const(found->names, valid), found->line};
    g_array_append_val(found->includes, include);
}

/* `at` is at the opening delimiter. Fortran's apostrophes become quotes. */
static const char *add_delimited(Found *found, const char *place, const char *at)
{
    const char stops[] = {(char)(*at == '<' ? '>' : *at), '\n', '\0'};
    size_t length = strcspn(at + 1, stops);

    if (length == 0 || length >= PATH_MAX || at[length + 1] != stops[0])
        return at + 1 + length;
    g_autofree char *name = g_strndup(at, length + 2);
    if (*at == '\'')
        name[0] = name[length + 1] = '"';
    add(found, place, name);
    return at + length + 2;
}

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static size_t word_length(const char *at)
{
    size_t length = 0;

    while (is_word_character(at[length]))
        length++;
    return length;
}

static size_t splice_length(const char *at)
{
    return at[0] != '\\' ? 0 : at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

/* Also block comments, and line ends after a backslash. */
static const char *skip_c_blanks(const char *at)
{
    for (;;) {
        if (*at && strchr(" \t\r\f\v", *at)) {
            at++;
        } else if (splice_length(at)) {
            at += splice_length(at);
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

/* `hash` is at a '#' that begins a line. */
static const char *scan_directive(Found *found, const char *hash)
{
    static const char *const directives[] = {"include", "include_next", "import"};
    const char *word = skip_c_blanks(hash + 1);
    size_t length = word_length(word);

    for (size_t i = 0; i < G_N_ELEMENTS(directives); i++) {
        if (length != strlen(directives[i]) || strncmp(word, directives[i], length) != 0)
            continue;
        const char *name = skip_c_blanks(word + length);
        return *name == '<' || *name == '"' ? add_delimited(found, hash, name) : name;
    }
    bt_conditions_follow(&found->conditions, word);
    return word;
}

/* Up to and with the closing quote; or up to the line's end, as for an apostrophe in #error. */
static const char *skip_until(const char *at, char closer)
{
    for (; *at && *at != '\n'; at++) {
        if (*at == closer)
            return at + 1;
        if (splice_length(at))
            at += splice_length(at) - 1;
        else if (closer && *at == '\\' && at[1])
            at++;
    }
    return at;
}

static const char *skip_raw_string(const char *quote)
{
    size_t length = 0;

    while (length <= MAX_RAW_DELIMITER && !strchr("( \\\n\"", quote[1 + length]))
        length++;
    if (quote[1 + length] != '(')
        return quote;
    g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)length, quote + 1);
    const char *end = strstr(quote + 1 + length, closer);
    return end ? end + strlen(closer) : quote + strlen(quote);
}

static const char *skip_c_word(const char *at)
{
    const char *end = at + word_length(at);

    while (g_ascii_isdigit(*at) && *end == '\'' && is_word_character(end[1])) /* 1'000 */
        end += 1 + word_length(end + 1);
    bool is_raw = *end == '"' && end[-1] == 'R' && at + strspn(at, "uUL8") == end - 1;
    return is_raw ? skip_raw_string(end) : end;
}

/* `text` if the word is not in it. */
static const char *last_mention(const char *text, const char *word)
{
    for (const char *next = text; (next = strstr(next, word)); next++)
        text = next;
    return text;
}

static void scan_c(Found *found, const char *at)
{
    const char *end = last_mention(last_mention(at, "include"), "import");

    for (bool begins_line = true; (at = skip_c_blanks(at)) < end;) {
        char first = *at;

        if (first == '#' && begins_line)
            at = scan_directive(found, at);
        else if (first == '/' && at[1] == '/')
            at = skip_until(at, '\0');
        else if (first == '"' || first == '\'')
            at = skip_until(at + 1, first);
        else
            at = is_word_character(first) ? skip_c_word(at) : at + 1;
        begins_line = first == '\n';
    }
}

/* Also the break of a line that is continued. */
static const char *skip_fortran_blanks(const char *at)
{
    at += strspn(at, " \t\r");
    if (*at == '&') {
        at += 1 + strspn(at + 1, BT_BLANKS);
        at += strspn(at, "& \t");
    }
    return at;
}

/* What follows the keyword, or NULL. */
static const char *after_keyword(const char *at, const char *keyword)
{
    size_t length = strlen(keyword);

    return g_ascii_strncasecmp(at, keyword, length) == 0 && !is_word_character(at[length])
               ? skip_fortran_blanks(at + length)
               : NULL;
}

/* NULL unless a name is there, followed by the statement's end or by one of `followers`. */
static char *module_name(const char *at, const char *followers)
{
    size_t length = word_length(at);
    char next = *skip_fortran_blanks(at + length);

    return g_ascii_isalpha(*at) && length <= MAX_FORTRAN_NAME &&
                   (strchr("\n!;", next) || strchr(followers, next))
               ? g_ascii_strdown(at, (gssize)length)
               : NULL;
}

static void scan_statement(Found *found, const char *statement, GHashTable *defined)
{
    g_autofree char *module = NULL;
    const char *at;

    if ((at = after_keyword(statement, "include")) && (*at == '"' || *at == '\'')) {
        add_delimited(found, statement, at);
    } else if ((at = after_keyword(statement, "use"))) {
        if (*at == ',') { /* intrinsic or non_intrinsic */
            at = skip_fortran_blanks(at + 1);
            at = skip_fortran_blanks(at + word_length(at));
        }
        module = module_name(skip_fortran_blanks(at + strspn(at, ":")), ",");
    } else if ((at = after_keyword(statement, "submodule")) && *at == '(') {
        module = module_name(skip_fortran_blanks(at + 1), ":)");
    } else if ((at = after_keyword(statement, "module"))) {
        char *own = module_name(at, "");
        if (own)
            g_hash_table_add(defined, own);
    }
    if (module && !g_hash_table_contains(defined, module))
        add(found, statement, module);
}

/* A comment of the fixed form begins with a letter or star that no keyword here begins with. */
static void scan_fortran(Found *found, const char *at)
{
    g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    while (*(at += strspn(at, BT_BLANKS ";"))) {
        bool is_comment = at > found->counted && at[-1] == '\n' && strchr("cC*", *at);

        if (*at == '#')
            at = scan_directive(found, at);
        else
            scan_statement(found, at, defined);
        at += strcspn(at, is_comment ? "\n" : "\n;!'\"");
        if (*at != ';')
            at += strcspn(at, "\n");
    }
}

void bt_scan_includes(const char *text, BtSyntax syntax, GArray *includes, GStringChunk *names)
{
    const char *start = bt_or(bt_text_after(text, BT_BYTE_ORDER_MARK), text);
    Found found = {includes, names, start, 1};

    (syntax == BT_SYNTAX_C ? scan_c : scan_fortran)(&found, start);
}

void bt_scan_line_markers(const char *text, GPtrArray *paths)
{
    /* # LINE "PATH" FLAGS */
    g_autoptr(GRegex) marker = g_regex_new("^# \\d+ \"((?:[^\"\\\\\\n]++|\\\\.)*+)\"",
                                           G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(marker, text, G_REGEX_MATCH_ANCHORED, NULL))
        return;
    for (bool found = g_regex_match(marker, text, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        /* Not <built-in>, nor the working folder, which ends with two slashes. */
        if (*path && *path != '<' && !g_str_has_suffix(path, "/"))
            g_ptr_array_add(paths, g_strcompress(path));
    }
}
