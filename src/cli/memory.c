#include "cli/memory.h"

BtStore *bt_memory_store_of(BtHistory *history, const char *project, const GArray *jobs,
                            GError **error)
{
    /* With no name, SQLite keeps what outgrows its cache in a temporary file. */
    g_autoptr(BtStore) store = bt_store_open("", BT_STORE_WRITE, error);

    if (!store)
        return NULL;
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    return bt_history_give(history, project, jobs, sink, error) ? g_steal_pointer(&store) : NULL;
}
