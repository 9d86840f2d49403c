/* Small string helpers, and the escaping that keeps users' text as text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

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

/* At most `characters` long, with an ellipsis in the middle where text was cut. */
char *bt_text_shorten(const char *text, long characters);
/* The candidate that `word` is most likely a mistyping or else the beginning of, or NULL. */
const char *bt_text_closest(const char *word, const char *const *candidates);
/* "; did you mean 'PREFIXCANDIDATE'?" for the end of a message, or "" if none is close. */
char *bt_text_suggestion(const char *word, const char *const *candidates, const char *prefix);

/* All of these write valid UTF-8 whatever they are given. */
void bt_append_json_string(GString *out, const char *text); /* with its quotes; NULL is null */
void bt_append_html(GString *out, const char *text);        /* HTML and XML, also attributes */
void bt_append_markdown(GString *out, const char *text);    /* inline, also in a table cell */
void bt_append_csv_cell(GString *out, const char *text);    /* quoted; formulas are defused */
void bt_append_printable(GString *out, const char *text);   /* one line, no terminal controls */
