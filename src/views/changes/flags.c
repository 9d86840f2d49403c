#include "views/changes/flags.h"

#include "base/text.h"

#include <string.h>

enum { WORDS_SHOWN = 12 };

struct BtFlags {
    const BtJobHistory *history;
    GHashTable *changes; /* a pair of forms to their difference, or to NULL */
};

BtFlags *bt_flags_new(const BtJobHistory *history)
{
    BtFlags *flags = g_new(BtFlags, 1);

    *flags = (BtFlags){history, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    return flags;
}

void bt_flags_free(BtFlags *flags)
{
    g_hash_table_unref(flags->changes);
    g_free(flags);
}

/* Appends those of `words` that `others` lacks. */
static void append_missing(GString *out, const char *verb, char **words, char **others)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    int count = 0;

    for (; *others; others++)
        g_hash_table_add(known, *others);
    for (; *words && count <= WORDS_SHOWN; words++) {
        if (!**words || !g_hash_table_add(known, *words))
            continue;
        if (count++ == 0)
            g_string_append_printf(out, "%s%s", out->len ? "; " : "", verb);
        g_string_append_printf(out, " %s", count > WORDS_SHOWN ? "…" : *words);
    }
}

/* Only options count: a link's list of objects changes whenever a file is added. */
static char **options_of(const BtJobHistory *history, int32_t form)
{
    g_autofree char *line = bt_store_form_line(
        history->store, form < 0 ? history->other_job_id : history->job_id, ABS(form), NULL);
    char **words = g_strsplit(bt_or(line, ""), " ", -1);

    for (char **word = words; *word; word++) {
        if (g_str_has_suffix(*word, ".o") || g_str_has_suffix(*word, ".obj") ||
            strstr(*word, "<output>"))
            **word = '\0';
    }
    return words;
}

static bool is_truncated(char **words)
{
    return g_strv_contains((const char *const *)words, "(truncated)");
}

static char *describe_change(const BtJobHistory *history, int32_t old_form, int32_t new_form)
{
    g_auto(GStrv) before = options_of(history, old_form);
    g_auto(GStrv) after = options_of(history, new_form);
    GString *change = g_string_new(NULL);
    bool comparable = *before && *after && is_truncated(before) == is_truncated(after);

    if (comparable) {
        append_missing(change, "removed", before, after);
        append_missing(change, "added", after, before);
    }
    return g_string_free(change, change->len == 0);
}

static int32_t nearest_form(const BtMatrix *commands, guint row, const guint *columns, guint count)
{
    int32_t form = 0;

    for (guint i = 0; !form && i < count; i++)
        form = commands->forms[(size_t)row * commands->columns + columns[i]];
    return form;
}

const char *bt_flags_change(BtFlags *flags, guint command, const BtSides *sides)
{
    const BtMatrix *commands = &flags->history->of[BT_STEP_COMMAND];
    int32_t before = nearest_form(commands, command, sides->before, sides->before_count);
    int32_t after = nearest_form(commands, command, sides->after, sides->after_count);
    gint64 pair = (gint64)before * G_MAXUINT32 + after;

    if (!before || !after || before == after)
        return NULL;
    if (!g_hash_table_contains(flags->changes, &pair)) {
        gint64 *key = g_new(gint64, 1);
        *key = pair;
        g_hash_table_insert(flags->changes, key, describe_change(flags->history, before, after));
    }
    return g_hash_table_lookup(flags->changes, &pair);
}
