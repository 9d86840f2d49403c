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

    /* Each record looks for its commit's other builds. Reading is quicker without the index. */
    bt_db_run(store->db, "CREATE INDEX while_filling ON builds (job_id, sha)", BT_NO_VALUES);
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    if (!fill(context, sink, error))
        return NULL;
    bt_db_run(store->db, "DROP INDEX while_filling", BT_NO_VALUES);
    return bt_db_check(store->db, error) ? g_steal_pointer(&store) : NULL;
}
