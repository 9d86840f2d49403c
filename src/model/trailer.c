#include "model/trailer.h"

#include "base/text.h"

static bool is_blank(const char *line)
{
    return !*bt_skip_blanks(line);
}

/* What follows the colon, or NULL if the line is no trailer. */
static const char *value_of(const char *line, size_t *key_size)
{
    *key_size = strspn(line, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-");
    return *key_size ? bt_text_after(bt_skip_blanks(line + *key_size), ":") : NULL;
}

/* All its lines are trailers; or a quarter are, and git wrote one of them. */
static bool is_trailer_block(char **lines, char **end)
{
    guint trailers = 0, others = 0;
    bool has_git_line = false, in_trailer = false;

    for (; lines < end; lines++) {
        bool by_git = g_str_has_prefix(*lines, "Signed-off-by: ") ||
                      g_str_has_prefix(*lines, "(cherry picked from commit ");

        if (**lines == '#' || (in_trailer && g_ascii_isspace(**lines)))
            continue;
        in_trailer = by_git || value_of(*lines, &(size_t){0});
        has_git_line |= by_git;
        trailers += in_trailer;
        others += !in_trailer;
    }
    return others == 0 || (has_git_line && 3 * trailers >= others);
}

/* The values of our trailers, unfolded and joined; NULL if there is none. */
static GString *read_note(char **lines, char **end)
{
    GString *note = NULL;
    bool is_ours = false;

    for (; lines < end; lines++) {
        bool continues = g_ascii_isspace(**lines);
        size_t size;
        const char *value = value_of(g_strstrip(*lines), &size);

        if (!continues)
            is_ours = value && size == strlen(BT_ACCEPT_TRAILER) &&
                      g_ascii_strncasecmp(*lines, BT_ACCEPT_TRAILER, size) == 0;
        if (!is_ours)
            continue;
        value = continues ? *lines : bt_skip_blanks(value);
        note = note ? note : g_string_new(NULL);
        if (note->len > 0 && *value)
            g_string_append(note, continues ? " " : "; ");
        g_string_append(note, value);
    }
    return note;
}

BtDecision *bt_trailer_acceptance(const char *commit, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(bt_skip_blanks(bt_or(message, "")), -1);
    g_auto(GStrv) lines = g_strsplit(valid, "\n", -1);
    char **end = lines + g_strv_length(lines);

    while (end > lines && (is_blank(end[-1]) || *end[-1] == '#'))
        end--;
    char **start = end;
    while (start > lines && !is_blank(start[-1]))
        start--;
    /* The first paragraph is the title. */
    g_autoptr(GString) note =
        start > lines && is_trailer_block(start, end) ? read_note(start, end) : NULL;
    if (!note)
        return NULL;

    /* A long note must not keep a build from being stored. A character has up to four bytes. */
    g_autofree char *fitting =
        note->len > BT_MAX_NOTE_BYTES ? bt_text_shorten(note->str, BT_MAX_NOTE_BYTES / 4) : NULL;
    const BtDecision it = {BT_DECISION_ACCEPT, .commit = commit, .note = bt_or(fitting, note->str)};
    return bt_decision_check(&it, NULL) ? bt_decision_copy(&it) : NULL;
}
