#include "model/spellings.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/key.h"

#include <string.h>

/* Bounds the work on a name that very many files have. */
enum { MAX_ALIKE = 256 };

typedef struct {
    BtSpelling *newest;
    GHashTable *builds; /* the set of those that have one of its spellings */
} Step;

struct BtSpelling {
    const char *key, *pattern;
    bool may_move;
    GArray *builds; /* in ascending order; NULL unless another key is like this one */
    Step *step;
};

struct BtSpellings {
    BtStepKind kind;
    GStringChunk *texts;
    GString *scratch;
    GHashTable *by_key;
    GHashTable *groups; /* arrays of the spellings that are alike */
    bool any_may_move;
};

static void free_spelling(void *spelling)
{
    g_clear_pointer(&((BtSpelling *)spelling)->builds, g_array_unref);
    g_free(spelling);
}

BtSpellings *bt_spellings_new(BtStepKind kind)
{
    BtSpellings *self = g_new(BtSpellings, 1);

    *self = (BtSpellings){
        kind, g_string_chunk_new(4096), g_string_new(NULL),
        g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, free_spelling),
        g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref)};
    return self;
}

void bt_spellings_free(BtSpellings *spellings)
{
    g_hash_table_unref(spellings->groups);
    g_hash_table_unref(spellings->by_key);
    g_string_free(spellings->scratch, true);
    g_string_chunk_free(spellings->texts);
    g_free(spellings);
}

BtSpelling *bt_spellings_add(BtSpellings *spellings, const char *key)
{
    BtSpelling *it = g_hash_table_lookup(spellings->by_key, key);

    if (it)
        return it;
    it = g_new0(BtSpelling, 1);
    it->key = it->pattern = g_string_chunk_insert(spellings->texts, key);
    bt_key_pattern(spellings->scratch, spellings->kind, key);
    if (!bt_equal(key, spellings->scratch->str))
        it->pattern = g_string_chunk_insert_const(spellings->texts, spellings->scratch->str);
    it->may_move = bt_key_may_move(spellings->kind, it->pattern);
    spellings->any_may_move |= it->may_move;
    g_hash_table_insert(spellings->by_key, (char *)it->key, it);
    return it;
}

bool bt_spellings_find_alike(BtSpellings *spellings)
{
    GHashTableIter each;
    bool any = false;

    g_hash_table_iter_init(&each, spellings->by_key);
    for (BtSpelling *it; g_hash_table_iter_next(&each, NULL, (void **)&it);) {
        bool by_name = it->may_move || (spellings->any_may_move && !bt_path_is_absolute(it->key));
        const char *slash = by_name ? strrchr(it->pattern, '/') : NULL;
        const char *name = slash ? slash + 1 : it->pattern;
        GPtrArray *group = g_hash_table_lookup(spellings->groups, name);

        if (!group)
            g_hash_table_insert(spellings->groups, (char *)name, group = g_ptr_array_new());
        g_ptr_array_add(group, it);
        for (guint i = group->len == 2 ? 0 : group->len - 1; group->len > 1 && i < group->len; i++)
            ((BtSpelling *)group->pdata[i])->builds = g_array_new(false, false, sizeof(guint));
        any |= group->len > 1;
    }
    return any;
}

bool bt_spelling_has_alike(const BtSpelling *spelling)
{
    return spelling->builds != NULL;
}

void bt_spelling_seen(BtSpelling *spelling, guint build)
{
    if (spelling->builds)
        g_array_append_val(spelling->builds, build);
}

static guint first_build(const BtSpelling *it)
{
    return it->builds->len ? g_array_index(it->builds, guint, 0) : G_MAXUINT;
}

static guint last_build(const BtSpelling *it)
{
    return g_array_index(it->builds, guint, it->builds->len - 1);
}

static int count_of(const char *text, char c)
{
    int count = 0;

    for (; *text; text++)
        count += *text == c;
    return count;
}

/* How many of their last names two paths share, if that shows one file in two checkouts; else 0. */
static int shared_names(const BtSpelling *a, const BtSpelling *b)
{
    const char *left = strchr(a->pattern, '\0'), *right = strchr(b->pattern, '\0');
    int names = 0;

    for (; left > a->pattern && right > b->pattern && left[-1] == right[-1]; left--, right--)
        names += left[-1] == '/';
    if (a->may_move && b->may_move) {
        /* One name is enough where just one folder differs. */
        while (*left != '/')
            left++;
        size_t same = 0;
        while (a->pattern[same] && a->pattern[same] == b->pattern[same])
            same++;
        bool one_folder = strchr(a->pattern + same, '/') == left &&
                          count_of(a->pattern, '/') == count_of(b->pattern, '/');
        return names > 1 || one_folder ? names : 0;
    }
    /* A build that names its source folder has the end of the path. */
    bool ends = a->may_move
                    ? right == b->pattern && left > a->pattern && left[-1] == '/'
                    : b->may_move && left == a->pattern && right > b->pattern && right[-1] == '/';
    return ends ? names + 1 : 0;
}

/* 0 for keys that are not of one step. Of several versions, libz.so.1.3 is most like libz.so.1.2,
 * then like libz.so.2.0, and least like libz.so.1. */
static int64_t likeness(const BtSpelling *a, const BtSpelling *b)
{
    int64_t names = bt_equal(a->pattern, b->pattern) ? G_MAXINT16 : shared_names(a, b), start = 0;

    while (a->key[start] && a->key[start] == b->key[start])
        start++;
    int64_t same_form = count_of(a->key, '.') == count_of(b->key, '.');
    return names ? (names << 33) + (same_form << 32) + start : 0;
}

static int64_t fit(const Step *step, const BtSpelling *it)
{
    for (guint i = 0; i < it->builds->len; i++) {
        if (g_hash_table_contains(step->builds,
                                  GUINT_TO_POINTER(g_array_index(it->builds, guint, i))))
            return 0;
    }
    return likeness(step->newest, it);
}

/* The step that `it` fits better than any other, unless another that is new fits that as well. */
static Step *choose_step(const GPtrArray *steps, BtSpelling **fresh, guint count,
                         const BtSpelling *it)
{
    Step *best = NULL;
    int64_t most = 0;

    for (guint i = steps->len - MIN(steps->len, MAX_ALIKE); i < steps->len; i++) {
        int64_t score = fit(steps->pdata[i], it);
        if (score >= most)
            best = score > most ? steps->pdata[i] : NULL;
        most = MAX(most, score);
    }
    for (guint i = 0; best && i < count; i++) {
        if (fresh[i] != it && fit(best, fresh[i]) >= most)
            return NULL;
    }
    return best;
}

static void add_to_step(GPtrArray *steps, BtSpelling *it)
{
    if (!it->step) {
        it->step = g_new(Step, 1);
        *it->step = (Step){it, g_hash_table_new(NULL, NULL)};
        g_ptr_array_add(steps, it->step);
    }
    if (last_build(it) > last_build(it->step->newest))
        it->step->newest = it;
    for (guint i = 0; i < it->builds->len; i++)
        g_hash_table_add(it->step->builds, GUINT_TO_POINTER(g_array_index(it->builds, guint, i)));
}

static int by_first_build(const void *a, const void *b)
{
    const BtSpelling *left = *(BtSpelling *const *)a, *right = *(BtSpelling *const *)b;
    int order = BT_COMPARE(first_build(left), first_build(right));

    return order ? order : strcmp(left->key, right->key);
}

static void free_step(void *step)
{
    g_hash_table_unref(((Step *)step)->builds);
    g_free(step);
}

static void join_group(GPtrArray *group, GHashTable *newest)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(free_step);
    BtSpelling **all = (BtSpelling **)group->pdata;
    guint end = 0;

    g_ptr_array_sort(group, by_first_build);
    for (guint first = 0; first < group->len && all[first]->builds->len > 0; first = end) {
        while (end < group->len && first_build(all[end]) == first_build(all[first]))
            end++;
        for (guint i = first; i < end && end - first <= MAX_ALIKE; i++)
            all[i]->step = choose_step(steps, all + first, end - first, all[i]);
        for (guint i = first; i < end; i++)
            add_to_step(steps, all[i]);
    }
    for (guint i = 0; i < end; i++) {
        char *key = (char *)all[i]->step->newest->key;
        if (key != all[i]->key) {
            g_hash_table_insert(newest, (char *)all[i]->key, key);
            g_hash_table_insert(newest, key, key);
        }
    }
}

GHashTable *bt_spellings_join(BtSpellings *spellings)
{
    GHashTable *newest = g_hash_table_new(bt_text_hash, g_str_equal);
    GHashTableIter each;

    g_hash_table_iter_init(&each, spellings->groups);
    for (GPtrArray *group; g_hash_table_iter_next(&each, NULL, (void **)&group);) {
        if (group->len > 1)
            join_group(group, newest);
    }
    return newest;
}
