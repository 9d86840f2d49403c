#include "model/header_sums.h"

#include "base/digest.h"

#include <string.h>

enum { HASH_DIGITS = 12 };

struct BtHeaderSums {
    GHashTable *kinds[2]; /* headers, templates: a key to a BtHeader, with its key behind it */
};

BtHeaderSums *bt_header_sums_new(void)
{
    BtHeaderSums *sums = g_new0(BtHeaderSums, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(sums->kinds); i++)
        sums->kinds[i] = g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, g_free);
    return sums;
}

void bt_header_sums_free(BtHeaderSums *sums)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sums->kinds); i++)
        g_hash_table_unref(sums->kinds[i]);
    g_free(sums);
}

static int costliest_first(const void *a, const void *b)
{
    const BtHeader *left = *(BtHeader *const *)a, *right = *(BtHeader *const *)b;
    double left_cost = fmax(left->seconds, -1), right_cost = fmax(right->seconds, -1);

    if (left->kind != right->kind)
        return left->kind < right->kind ? -1 : 1;
    if (left_cost != right_cost)
        return left_cost > right_cost ? -1 : 1;
    return strcmp(left->key, right->key);
}

/* NULL if the key is short enough as it is. */
static char *shorten(const char *key)
{
    if (strlen(key) <= BT_HEADER_KEY_BYTES)
        return NULL;

    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, key, -1);
    const char *room = key + BT_HEADER_KEY_BYTES - HASH_DIGITS - strlen("...#");
    const char *end = g_utf8_find_prev_char(key, room + 1);
    return g_strdup_printf("%.*s...#%.*s", end ? (int)(end - key) : 0, key, HASH_DIGITS, hash);
}

static BtHeader *start_sum(GHashTable *kind, BtStepKind step, const char *key)
{
    size_t length = strlen(key);
    BtHeader *sum = g_malloc(sizeof *sum + length + 1);

    *sum = (BtHeader){step, memcpy(sum + 1, key, length + 1), NAN, NAN, BT_UNKNOWN};
    g_hash_table_insert(kind, (char *)sum->key, sum);
    return sum;
}

static double add_seconds(double sum, double more)
{
    return isnan(more) ? sum : (round(fmax(sum, 0) * 1e6) + round(more * 1e6)) / 1e6;
}

void bt_header_sums_add(BtHeaderSums *sums, const BtHeader *header)
{
    GHashTable *kind = sums->kinds[header->kind == BT_STEP_TEMPLATE];
    g_autofree char *shortened = shorten(header->key);
    const char *key = shortened ? shortened : header->key;
    BtHeader *sum = g_hash_table_lookup(kind, key);

    if (!sum)
        sum = start_sum(kind, header->kind, key);
    sum->seconds = add_seconds(sum->seconds, header->seconds);
    sum->self_seconds = add_seconds(sum->self_seconds, header->self_seconds);
    sum->count = bt_add_known(sum->count, header->count);
}

void bt_header_sums_raise(BtHeaderSums *sums, const BtHeader *header)
{
    GHashTable *kind = sums->kinds[header->kind == BT_STEP_TEMPLATE];
    const BtHeader *sum = g_hash_table_lookup(kind, header->key);

    if (sum && (sum->count != header->count ? sum->count > header->count
                                            : sum->seconds >= header->seconds))
        return;
    g_hash_table_remove(kind, header->key);
    bt_header_sums_add(sums, header);
}

GPtrArray *bt_header_sums_list(const BtHeaderSums *sums, bool sorted)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iter;
    void *header;

    for (size_t i = 0; i < G_N_ELEMENTS(sums->kinds); i++) {
        g_hash_table_iter_init(&iter, sums->kinds[i]);
        while (g_hash_table_iter_next(&iter, NULL, &header))
            g_ptr_array_add(list, header);
    }
    if (sorted)
        g_ptr_array_sort(list, costliest_first);
    return list;
}
