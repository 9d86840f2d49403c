/* Small string helpers, and the escaping that keeps users' text as text. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define BT_BLANKS " \t\r\n"
#define BT_BYTE_ORDER_MARK "\ufeff"
/* For a message, after the place. */
#define BT_NOT_UTF8                                                                                \
    "the text is not UTF-8; convert it with `iconv -f WINDOWS-1252 -t UTF-8`, or `-f UTF-16`"

static inline bool bt_equal(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

/* NULL for an empty string, since formats differ on how they spell "not given". */
static inline const char *bt_nonempty(const char *text)
{
    return text && *text ? text : NULL;
}

static inline const char *bt_or(const char *text, const char *fallback)
{
    return bt_nonempty(text) ? text : fallback;
}

static inline const char *bt_skip_blanks(const char *text)
{
    return text + strspn(text, BT_BLANKS);
}

/* What follows `prefix`, or NULL if `text` does not start with it. */
static inline const char *bt_text_after(const char *text, const char *prefix)
{
    size_t size = strlen(prefix);

    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

/* Where `word` is in a NULL-terminated list, whatever its letter case; or -1. */
int bt_word_index(const char *const *words, const char *word);
/* For sorting an array of strings. */
int bt_compare_texts(const void *a, const void *b);

/* Makes `text` UTF-8. Returns false if invalid bytes were replaced with U+FFFD. */
bool bt_fix_encoding(GString *text);

/* Adds a word to a command line as one would type it into a shell, after a blank if need be. */
void bt_append_shell_word(GString *line, const char *word);

/* The first `digits` of a hash. Any other name of a commit, such as a tag, stays whole. */
char *bt_commit_shorten(const char *commit, size_t digits);
enum { BT_DIGITS_IN_PROSE = 7, BT_DIGITS_IN_TABLES = 8 };
/* At most `characters` long, with an ellipsis in the middle where text was cut. */
char *bt_text_shorten(const char *text, long characters);
/* The candidate that `word` is most likely a typo or else a prefix of, or NULL. */
const char *bt_text_closest(const char *word, const char *const *candidates);
/* "; did you mean 'PREFIXCANDIDATE'?" for the end of a message, or "" if none is close. */
char *bt_text_suggestion(const char *word, const char *const *candidates, const char *prefix);

/* The control characters, and the two at the end of the first plane that XML forbids. */
static inline bool bt_is_unprintable(gunichar c)
{
    return c < ' ' || (c >= 0x7F && c < 0xA0) || c == 0xFFFE || c == 0xFFFF;
}

/* All of these write valid UTF-8 whatever they are given. */
void bt_append_html(GString *out, const char *text);      /* HTML and XML, also attributes */
void bt_append_markdown(GString *out, const char *text);  /* inline, also in a table cell */
void bt_append_csv_cell(GString *out, const char *text);  /* quoted; formulas are escaped */
void bt_append_printable(GString *out, const char *text); /* one line, no terminal controls */
