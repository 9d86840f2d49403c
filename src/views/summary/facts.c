#include "views/summary/facts.h"

#include "base/digest.h"
#include "base/text.h"
#include "views/cells.h"
#include "views/table.h"

void bt_summary_add(const BtSummary *summary, const char *topic, const char *key, double value,
                    const char *unit, const char *note)
{
    if (isnan(value) || !bt_is_wanted(bt_params_get_all(summary->call->params, "topic"), topic))
        return;

    g_autoptr(GString) shown = g_string_new(NULL);
    if (bt_equal(unit, "seconds"))
        bt_append_duration(shown, value);
    else if (bt_equal(unit, "bytes"))
        bt_append_bytes(shown, value);
    else
        bt_append_double(shown, round(value * 100) / 100);
    bt_table_add(summary->call->table,
                 BT_VALUES(bt_text(topic), bt_text(key), bt_real(bt_round_for_display(value)),
                           bt_text(unit), bt_text(shown->str), bt_text(note)));
}

typedef struct {
    const char *key, *note;
    double value;
} Entry;

struct BtRanking {
    GArray *entries;
    GHashTable *places; /* a key to its index, from 1 */
    GStringChunk *texts;
};

BtRanking *bt_ranking_new(void)
{
    BtRanking *ranking = g_new(BtRanking, 1);

    *ranking = (BtRanking){g_array_new(false, false, sizeof(Entry)),
                           g_hash_table_new(bt_text_hash, g_str_equal), g_string_chunk_new(4096)};
    return ranking;
}

void bt_ranking_free(BtRanking *ranking)
{
    g_array_unref(ranking->entries);
    g_hash_table_unref(ranking->places);
    g_string_chunk_free(ranking->texts);
    g_free(ranking);
}

void bt_ranking_add(BtRanking *ranking, const char *key, double value, const char *note)
{
    if (!key || !(value > 0))
        return;

    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(ranking->places, key));
    if (!place) {
        Entry entry = {g_string_chunk_insert(ranking->texts, key),
                       note ? g_string_chunk_insert(ranking->texts, note) : NULL};
        place = g_array_append_val(ranking->entries, entry)->len;
        g_hash_table_insert(ranking->places, (char *)entry.key, GUINT_TO_POINTER(place));
    }
    g_array_index(ranking->entries, Entry, place - 1).value += value;
}

static int largest_first(const void *a, const void *b)
{
    return BT_COMPARE(((const Entry *)b)->value, ((const Entry *)a)->value);
}

void bt_summary_add_ranking(const BtSummary *summary, const char *topic, BtRanking *ranking,
                            const char *unit, const char *note)
{
    g_array_sort(ranking->entries, largest_first);
    for (guint i = 0; i < MIN(ranking->entries->len, summary->top); i++) {
        const Entry *entry = &g_array_index(ranking->entries, Entry, i);
        bt_summary_add(summary, topic, entry->key, entry->value, unit, bt_or(entry->note, note));
    }
}
