#include "analysis/explain/flags.h"

#include "base/text.h"

enum { WORDS_SHOWN = 12, COMMANDS_SAMPLED = 16, PAIRS_SAMPLED = 12, MIN_PAIRS = 3 };

typedef struct {
    const char *before, *after;
} Pair;

struct BtFlags {
    GHashTable *changes; /* a Pair of lines to their difference, or to NULL */
    GHashTable *varying; /* the names of options such as -DREVISION=... */
    GStringChunk *texts;
};

static guint hash_pair(const void *pair)
{
    return g_direct_hash(((const Pair *)pair)->before) * 31 +
           g_direct_hash(((const Pair *)pair)->after);
}

static gboolean pairs_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Pair)) == 0;
}

static char *name_of(const char *option)
{
    return g_strndup(option, strcspn(option, "="));
}

/* Those in front name the compiler and its wrappers, and a link's objects change with each file. */
static char **options_of(const BtFlags *flags, const char *line)
{
    char **words = g_strsplit(line, " ", -1);
    bool in_front = true;

    for (char **word = words; *word; word++) {
        g_autofree char *name = name_of(*word);
        in_front &= (*word)[strspn(*word, "'\"")] != '-' && !bt_equal(*word, "(truncated)");
        if (in_front || g_str_has_suffix(*word, ".o") || g_str_has_suffix(*word, ".obj") ||
            strstr(*word, "<output>") || strstr(*word, "<input>") ||
            g_str_has_suffix(*word, ".d") || (flags && g_hash_table_contains(flags->varying, name)))
            **word = '\0';
    }
    return words;
}

/* Those of `words` that `others` lacks, which it lends. */
static GPtrArray *missing_words(char **words, char **others)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *missing = g_ptr_array_new();

    for (; *others; others++)
        g_hash_table_add(known, *others);
    for (; *words; words++) {
        if (**words && g_hash_table_add(known, *words))
            g_ptr_array_add(missing, *words);
    }
    return missing;
}

static void count_new_options(const BtFlags *flags, Pair lines, GHashTable *counts)
{
    g_auto(GStrv) before = options_of(flags, lines.before);
    g_auto(GStrv) after = options_of(flags, lines.after);
    g_autoptr(GPtrArray) added = missing_words(after, before);

    for (guint i = 0; i < added->len; i++) {
        char *name = name_of(added->pdata[i]);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
        g_hash_table_insert(counts, name, GUINT_TO_POINTER(count + 1));
    }
}

static void learn_varying(BtFlags *flags, const BtJobHistory *history, guint row)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Pair lines = {NULL, NULL};
    guint pairs = 0;
    GHashTableIter iter;
    void *name, *count;

    for (guint i = history->columns; i-- > 0 && pairs < PAIRS_SAMPLED;) {
        const BtCommandRun *runs = history->column[i].runs;
        if (!runs || !runs[row].line)
            continue;
        lines = (Pair){runs[row].line, lines.before};
        pairs += lines.after != NULL;
        if (lines.after && lines.before != lines.after)
            count_new_options(flags, lines, counts);
    }
    g_hash_table_iter_init(&iter, counts);
    while (g_hash_table_iter_next(&iter, &name, &count)) {
        if (GPOINTER_TO_UINT(count) >= MAX(MIN_PAIRS, pairs * 3 / 4))
            g_hash_table_add(flags->varying, g_string_chunk_insert_const(flags->texts, name));
    }
}

BtFlags *bt_flags_new(const BtJobHistory *history)
{
    BtFlags *flags = g_new(BtFlags, 1);
    guint rows = bt_step_count(history, BT_STEP_COMMAND);

    *flags = (BtFlags){g_hash_table_new_full(hash_pair, pairs_equal, g_free, NULL),
                       g_hash_table_new(g_str_hash, g_str_equal), g_string_chunk_new(256)};
    for (guint row = 1; row < rows; row += 1 + rows / COMMANDS_SAMPLED)
        learn_varying(flags, history, row);
    return flags;
}

void bt_flags_free(BtFlags *flags)
{
    g_hash_table_unref(flags->changes);
    g_hash_table_unref(flags->varying);
    g_string_chunk_free(flags->texts);
    g_free(flags);
}

static void append_missing(GString *out, const char *verb, char **words, char **others)
{
    g_autoptr(GPtrArray) missing = missing_words(words, others);

    if (missing->len > 0)
        g_string_append_printf(out, "%s%s", out->len ? "; " : "", verb);
    for (guint i = 0; i < missing->len && i <= WORDS_SHOWN; i++)
        g_string_append_printf(out, " %s", i < WORDS_SHOWN ? (char *)missing->pdata[i] : "…");
}

static const char *describe_change(const BtFlags *flags, Pair lines)
{
    g_auto(GStrv) before = options_of(flags, lines.before);
    g_auto(GStrv) after = options_of(flags, lines.after);
    g_autoptr(GString) change = g_string_new(NULL);

    /* CTest cuts lines short unless it is told not to. */
    if (!strstr(lines.before, "(truncated)") != !strstr(lines.after, "(truncated)"))
        return NULL;
    append_missing(change, "removed", before, after);
    append_missing(change, "added", after, before);
    return change->len ? g_string_chunk_insert_const(flags->texts, change->str) : NULL;
}

const char *bt_flags_change(BtFlags *flags, const char *before, const char *after)
{
    Pair lines = {before, after};
    void *change;

    if (before == after || !before || !after)
        return NULL;
    if (!g_hash_table_lookup_extended(flags->changes, &lines, NULL, &change)) {
        Pair *key = g_new(Pair, 1);
        *key = lines;
        change = (char *)describe_change(flags, lines);
        g_hash_table_insert(flags->changes, key, change);
    }
    return change;
}

static void add_missing_names(GPtrArray *names, char **words, char **others)
{
    g_autoptr(GPtrArray) missing = missing_words(words, others);
    const char *option = "";

    /* What follows an option is part of its value, as in -DDATE='1 May'. */
    for (guint next = 0; *words && next < missing->len; words++) {
        const char *bare = *words + strspn(*words, "'\"");
        option = *bare == '-' ? bare : option;
        if (*words != missing->pdata[next])
            continue;
        next++;
        g_autofree char *name = name_of(option);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
}

char **bt_flags_differing(const char *before, const char *after)
{
    g_auto(GStrv) old = options_of(NULL, before);
    g_auto(GStrv) new = options_of(NULL, after);
    GPtrArray *names = g_ptr_array_new();

    add_missing_names(names, new, old);
    add_missing_names(names, old, new);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

bool bt_flags_are_costly(const char *change)
{
    static const char *const costly[] = {" -O", " -g", " -f", " -m", " -std", " -include"};
    static const char *const harmless[] = {" -fdiagnostics", " -ffile-prefix", " -fdebug-prefix",
                                           " -fmacro-prefix", " -frandom-seed"};

    for (const char *word = strchr(change, ' '); word; word = strchr(word + 1, ' ')) {
        bool costs = false;
        for (size_t i = 0; i < G_N_ELEMENTS(costly); i++)
            costs |= g_str_has_prefix(word, costly[i]);
        for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
            costs &= !g_str_has_prefix(word, harmless[i]);
        if (costs)
            return true;
    }
    return false;
}
