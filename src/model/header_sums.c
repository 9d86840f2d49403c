#include "model/header_sums.h"

#include "base/digest.h"

#include <string.h>

enum { MOST_KEYS = 200000, MOST_KEY_BYTES = 32 << 20, HASH_DIGITS = 12 };

typedef struct {
    GHashTable *by_key; /* to a BtHeader, with its key behind it */
    size_t key_bytes;
} Kind;

struct BtHeaderSums {
    Kind kinds[2]; /* headers, templates */
};

BtHeaderSums *bt_header_sums_new(void)
{
    BtHeaderSums *sums = g_new0(BtHeaderSums, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(sums->kinds); i++)
        sums->kinds[i].by_key = g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, g_free);
    return sums;
}

void bt_header_sums_free(BtHeaderSums *sums)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sums->kinds); i++)
        g_hash_table_unref(sums->kinds[i].by_key);
    g_free(sums);
}

static int costliest_first(const void *a, const void *b)
{
    const BtHeader *left = *(BtHeader *const *)a, *right = *(BtHeader *const *)b;
    double left_cost = fmax(left->seconds, -1), right_cost = fmax(right->seconds, -1);

    if (left_cost != right_cost)
        return left_cost > right_cost ? -1 : 1;
    return strcmp(left->key, right->key);
}

static GPtrArray *sorted(const Kind *kind)
{
    GPtrArray *headers = g_ptr_array_sized_new(g_hash_table_size(kind->by_key));
    GHashTableIter iter;
    void *header;

    g_hash_table_iter_init(&iter, kind->by_key);
    while (g_hash_table_iter_next(&iter, NULL, &header))
        g_ptr_array_add(headers, header);
    g_ptr_array_sort(headers, costliest_first);
    return headers;
}

static void forget_cheaper_half(Kind *kind)
{
    g_autoptr(GPtrArray) headers = sorted(kind);

    for (guint i = headers->len / 2; i < headers->len; i++) {
        const BtHeader *header = headers->pdata[i];
        kind->key_bytes -= strlen(header->key);
        g_hash_table_remove(kind->by_key, header->key);
    }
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

static BtHeader *start_sum(Kind *kind, BtStepKind step, const char *key)
{
    size_t length = strlen(key);
    BtHeader *sum = g_malloc(sizeof *sum + length + 1);

    if (g_hash_table_size(kind->by_key) >= MOST_KEYS || kind->key_bytes >= MOST_KEY_BYTES)
        forget_cheaper_half(kind);
    *sum = (BtHeader){step, memcpy(sum + 1, key, length + 1), NAN, NAN, BT_UNKNOWN};
    g_hash_table_insert(kind->by_key, (char *)sum->key, sum);
    kind->key_bytes += length;
    return sum;
}

static double add_seconds(double sum, double more)
{
    return isnan(more) ? sum : (round(fmax(sum, 0) * 1e6) + round(more * 1e6)) / 1e6;
}

void bt_header_sums_add(BtHeaderSums *sums, const BtHeader *header)
{
    Kind *kind = &sums->kinds[header->kind == BT_STEP_TEMPLATE];
    g_autofree char *shortened = shorten(header->key);
    const char *key = shortened ? shortened : header->key;
    BtHeader *sum = g_hash_table_lookup(kind->by_key, key);

    if (!sum)
        sum = start_sum(kind, header->kind, key);
    sum->seconds = add_seconds(sum->seconds, header->seconds);
    sum->self_seconds = add_seconds(sum->self_seconds, header->self_seconds);
    sum->count = bt_add_known(sum->count, header->count);
}

GPtrArray *bt_header_sums_list(const BtHeaderSums *sums, guint most)
{
    GPtrArray *list = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(sums->kinds); i++) {
        g_autoptr(GPtrArray) headers = sorted(&sums->kinds[i]);
        for (guint rank = 0; rank < MIN(headers->len, most); rank++)
            g_ptr_array_add(list, headers->pdata[rank]);
    }
    return list;
}
