#include "formats/evidence/dependencies.h"

#include "base/each.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "model/graph.h"

static void add_folder(GString *text, guint *named, const char *folder, const GPtrArray *producers)
{
    g_autoptr(BtToolGraph) graph = bt_tool_graph_new();
    g_autoptr(GError) failure = NULL;

    if (!bt_read_ninja_graph(graph, folder, producers, &failure) &&
        failure->code == BT_ERROR_NOT_FOUND) {
        g_clear_error(&failure);
        bt_read_make_graph(graph, folder, producers, &failure);
    }
    if (!failure)
        bt_tool_graph_write(graph, text, named);
    else if (failure->code != BT_ERROR_NOT_FOUND)
        bt_note("The build's dependencies are not recorded (%s)", failure->message);
}

void bt_give_dependencies(const GArray *producers, const char *folder, int64_t cores, BtSink *sink)
{
    g_autoptr(GHashTable) by_folder =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    guint named = 0;

    BT_EACH (BtProducer, producer, producers) {
        char *own = (char *)bt_or(producer->ninja_dir, folder);

        if (own && !g_hash_table_contains(by_folder, own)) {
            g_hash_table_insert(by_folder, own, g_ptr_array_new());
            g_ptr_array_add(folders, own);
        }
        if (own)
            g_ptr_array_add(g_hash_table_lookup(by_folder, own), producer);
    }
    g_ptr_array_sort(folders, bt_compare_texts);
    BT_EACH_POINTER (const char, own, folders)
        add_folder(text, &named, own, g_hash_table_lookup(by_folder, own));
    if (text->len == 0)
        return;
    if (cores > 0)
        g_string_append_printf(text, BT_GRAPH_CORES "%" G_GINT64_FORMAT ">\n", cores);
    if ((int64_t)text->len > bt_limits.field_bytes)
        bt_note("The build's dependencies are not recorded (they are larger than the limit of "
                "%" G_GINT64_FORMAT " bytes)",
                bt_limits.field_bytes);
    else
        sink->file(sink, &(BtFile){BT_GRAPH_KIND, BT_GATHERED_GRAPH, NULL, text->str, text->len});
}
