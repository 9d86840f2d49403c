#include "analysis/ancestry.h"

void bt_label_ancestors(GHashTable *first, GHashTable *parents, const char *commit, void *value)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();

    g_ptr_array_add(waiting, g_strdup(commit));
    while (waiting->len > 0) {
        g_autofree char *next = g_ptr_array_remove_index(waiting, waiting->len - 1);

        if (g_hash_table_contains(first, next))
            continue;
        const char *list = g_hash_table_lookup(parents, next);
        g_autofree char **each = g_strsplit(list ? list : "", " ", -1);
        for (char **parent = each; *parent; parent++)
            g_ptr_array_add(waiting, *parent);
        g_hash_table_insert(first, g_steal_pointer(&next), value);
    }
}
