#include "store/store.h"

#include "store/db_admin.h"
#include "store/db_open.h"
#include "store/internal.h"
#include "store/schema.h"

bool bt_store_is_server(const char *location)
{
    return g_ascii_strncasecmp(location, "http://", sizeof "http://" - 1) == 0 ||
           g_ascii_strncasecmp(location, "https://", sizeof "https://" - 1) == 0;
}

static BtStore *open_store(const char *location, BtStoreAccess access, gint64 request_since_us,
                           GError **error)
{
    if (bt_store_is_server(location)) {
        bt_fail(error, BT_ERROR_USAGE,
                "this needs the store itself, as an SQLite path or a postgresql:// URL; "
                "a server's URL works only with 'import', 'check', 'comment' and the views");
        return NULL;
    }
    g_autoptr(BtDb) db = bt_db_open(location, access == BT_STORE_WRITE, request_since_us, error);

    if (!db || !bt_schema_ensure(db, access, error))
        return NULL;
    BtStore *store = g_new(BtStore, 1);
    store->db = g_steal_pointer(&db);
    store->scope = (BtScope){.all_projects = true, .writes = true};
    store->identity = g_str_equal(location, BT_STORE_IN_MEMORY)
                          ? g_uuid_string_random()
                          : g_compute_checksum_for_string(G_CHECKSUM_SHA256, location, -1);
    return store;
}

BtStore *bt_store_open(const char *location, BtStoreAccess access, GError **error)
{
    return open_store(location, access, 0, error);
}

BtStore *bt_store_open_for_request(const char *location, gint64 since_us, GError **error)
{
    return open_store(location, BT_STORE_WRITE, since_us, error);
}

void bt_store_begin_request(BtStore *store, gint64 since_us)
{
    bt_db_begin_request(store->db, since_us);
}

BtStore *bt_store_clone(BtStore *store)
{
    BtDb *db = bt_db_clone(store->db);

    if (!db)
        return NULL;
    BtStore *clone = g_new(BtStore, 1);
    *clone = (BtStore){.db = db, .scope = store->scope, .identity = g_strdup(store->identity)};
    clone->scope.writes = false;
    return clone;
}

void bt_store_mask_reads(BtStore *store)
{
    bt_db_mask_reads(store->db);
}

void bt_store_close(BtStore *store)
{
    bt_db_close(store->db);
    g_free(store->identity);
    g_free(store);
}

const char *bt_store_identity(const BtStore *store)
{
    return store->identity;
}

bool bt_store_ping(BtStore *store, GError **error)
{
    bt_db_require_writable(store->db);
    bt_db_run(store->db, "SELECT version FROM buildtrend_schema", BT_NO_VALUES);
    return bt_db_check(store->db, error);
}

void bt_store_clear_failure(BtStore *store)
{
    bt_db_check(store->db, NULL);
}

void bt_store_set_scope(BtStore *store, BtScope scope)
{
    store->scope = scope;
}
