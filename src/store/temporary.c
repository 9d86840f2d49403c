#include "store/temporary.h"

#include "store/driver.h"
#include "store/internal.h"

BtStore *bt_store_new_temporary(BtStoreFiller fill, void *context, GError **error)
{
    /* With no name, SQLite keeps what outgrows its cache in a file that it has already unlinked. */
    g_autoptr(BtStore) store = bt_store_open("", BT_STORE_WRITE, error);

    if (!store)
        return NULL;
    g_free(store->identity);
    store->identity = g_uuid_string_random();
    g_free(store->db->name);
    store->db->name = g_strdup("the temporary store");

    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    return fill(context, sink, error) ? g_steal_pointer(&store) : NULL;
}
