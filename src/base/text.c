#include "base/text.h"

#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD"

int bt_word_index(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++) {
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

int bt_compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool bt_fix_encoding(GString *text)
{
    /* A NUL is not an encoding error; the parser reports it. */
    if (g_utf8_validate(text->str, (gssize)text->len, NULL) || memchr(text->str, '\0', text->len))
        return true;
    g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
    g_string_assign(text, valid);
    return false;
}

void bt_append_shell_word(GString *line, const char *word)
{
    bool is_plain = *word && !strpbrk(word, BT_BLANKS "\"'\\$`&|;<>()*?[]{}#~!");
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(word);

    g_string_append(g_string_append(line, line->len ? " " : ""), is_plain ? word : quoted);
}

char *bt_commit_shorten(const char *commit, size_t digits)
{
    bool is_hash = commit[strspn(commit, "0123456789abcdefABCDEF")] == '\0';

    return is_hash ? g_strndup(commit, digits) : g_strdup(commit);
}

char *bt_text_shorten(const char *text, long characters)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    long length = g_utf8_strlen(valid, -1);

    if (length <= characters)
        return g_steal_pointer(&valid);
    long tail = MAX(characters - 1, 0) / 2;
    g_autofree char *head = g_utf8_substring(valid, 0, MAX(characters - 1, 0) - tail);
    return g_strconcat(head, "…", g_utf8_offset_to_pointer(valid, length - tail), NULL);
}

enum { MAX_SUGGESTED = 128, LEAST_BEGINNING = 3 };

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[MAX_SUGGESTED + 1];
    size_t length = strlen(b);

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j - 1]));
            size_t inserted = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(replaced, inserted);
        }
    }
    return row[length];
}

const char *bt_text_closest(const char *word, const char *const *candidates)
{
    const char *closest = NULL, *longer = NULL;
    size_t least = 3 + strlen(word) / 8;

    for (; *candidates && strlen(word) <= MAX_SUGGESTED; candidates++) {
        size_t distance =
            strlen(*candidates) <= MAX_SUGGESTED ? edit_distance(word, *candidates) : least;
        if (distance < least && distance < strlen(word)) {
            least = distance;
            closest = *candidates;
        }
        if (!longer && strlen(word) >= LEAST_BEGINNING && strlen(*candidates) <= MAX_SUGGESTED &&
            g_ascii_strncasecmp(word, *candidates, strlen(word)) == 0)
            longer = *candidates;
    }
    return closest ? closest : longer;
}

char *bt_text_suggestion(const char *word, const char *const *candidates, const char *prefix)
{
    const char *closest = bt_text_closest(word, candidates);

    return closest ? g_strdup_printf("; did you mean '%s%s'?", prefix, closest) : g_strdup("");
}

/* Appends the spelling of one character that is special or not printable. */
typedef void (*Escape)(GString *out, gunichar c);

/* What is not printable is always escaped; bytes that are not UTF-8 become U+FFFD. */
static inline void append_escaped(GString *out, const char *text, const char *special,
                                  Escape escape)
{
    while (*text) {
        const char *plain = text;
        while (*text >= ' ' && (unsigned char)*text < 0x7F &&
               (g_ascii_isalnum(*text) || !strchr(special, *text)))
            text++;
        g_string_append_len(out, plain, text - plain);
        if ((unsigned char)*text >= 0x80) {
            gunichar c = g_utf8_get_char_validated(text, -1);
            bool decoded = c < 0x110000;
            const char *next = decoded ? g_utf8_next_char(text) : text + 1;
            if (!decoded)
                g_string_append(out, REPLACEMENT);
            else if (bt_is_unprintable(c))
                escape(out, c);
            else
                g_string_append_len(out, text, next - text);
            text = next;
        } else if (*text) {
            escape(out, (guchar)*text++);
        }
    }
}

static void escape_html(GString *out, gunichar c)
{
    if (!bt_is_unprintable(c) || c == '\n' || c == '\t' || c == '\r')
        g_string_append_printf(out, "&#%u;", c);
    else
        g_string_append(out, REPLACEMENT); /* XML cannot hold other control characters */
}

void bt_append_html(GString *out, const char *text)
{
    append_escaped(out, text, "<>&\"'", escape_html);
}

static void escape_markdown(GString *out, gunichar c)
{
    if (!bt_is_unprintable(c))
        g_string_append_c(g_string_append_c(out, '\\'), (char)c);
    else
        g_string_append_c(out, ' ');
}

void bt_append_markdown(GString *out, const char *text)
{
    append_escaped(out, text, "\\`*_[]<>|&~#!@$", escape_markdown);
}

static void escape_csv(GString *out, gunichar c)
{
    if (c == '"')
        g_string_append(out, "\"\"");
    else if (c == '\n' || c == '\t')
        g_string_append_c(out, (char)c);
    else if (c != '\r') /* alone, it would let a line be written over */
        g_string_append(out, REPLACEMENT);
}

void bt_append_csv_cell(GString *out, const char *text)
{
    bool quoted = text[strcspn(text, ",;\t\"\r\n")] != '\0';

    if (quoted)
        g_string_append_c(out, '"');
    if (*text && strchr("=+-@\t\r", *text))
        g_string_append_c(out, '\'');
    append_escaped(out, text, "\"", escape_csv);
    if (quoted)
        g_string_append_c(out, '"');
}

static void escape_control(GString *out, gunichar c)
{
    g_string_append(out, c < 0x80 && g_ascii_isspace(c) ? " " : REPLACEMENT);
}

void bt_append_printable(GString *out, const char *text)
{
    append_escaped(out, text, "", escape_control);
}
