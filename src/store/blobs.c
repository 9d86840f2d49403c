#include "store/blobs.h"

#include "base/zstd.h"
#include "store/files.h"
#include "store/internal.h"

#include <string.h>

struct BtBlobs {
    GTree *by_content;
    BtZstdCompressor *packer;
};

static int compare_blobs(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const BtBlob *left = a, *right = b;

    return memcmp(left->sha256, right->sha256, sizeof left->sha256);
}

static void free_blob(void *blob)
{
    g_bytes_unref(((BtBlob *)blob)->compressed);
    g_free(blob);
}

BtBlobs *bt_blobs_new(void)
{
    BtBlobs *blobs = g_new0(BtBlobs, 1);

    blobs->by_content = g_tree_new_full(compare_blobs, NULL, free_blob, NULL);
    return blobs;
}

void bt_blobs_free(BtBlobs *blobs)
{
    g_tree_unref(blobs->by_content);
    bt_zstd_compressor_free(blobs->packer);
    g_free(blobs);
}

const BtBlob *bt_blobs_add(BtBlobs *blobs, const void *bytes, size_t size)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    BtBlob wanted = {.id = BT_UNKNOWN};

    g_checksum_update(checksum, bytes, (gssize)size);
    g_checksum_get_digest(checksum, wanted.sha256, &(gsize){sizeof wanted.sha256});

    BtBlob *blob = g_tree_lookup(blobs->by_content, &wanted);
    if (!blob) {
        blob = g_new(BtBlob, 1);
        *blob = wanted;
        if (!blobs->packer)
            blobs->packer = bt_zstd_compressor_new();
        blob->compressed = bt_zstd_compress(blobs->packer, bytes, size);
        g_tree_insert(blobs->by_content, blob, blob);
    }
    return blob;
}

static gboolean write_blob(void *key, G_GNUC_UNUSED void *value, void *db)
{
    static const char find[] = "SELECT id FROM blobs WHERE sha256 = $1";
    BtBlob *blob = key;
    BtValue sha256 = bt_blob(blob->sha256, sizeof blob->sha256);
    BtValue data =
        bt_blob(g_bytes_get_data(blob->compressed, NULL), g_bytes_get_size(blob->compressed));

    blob->id = bt_db_query_int(db, find, BT_VALUES(sha256));
    if (!bt_known(blob->id)) {
        bt_db_run(db, "INSERT INTO blobs (sha256, data) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                  BT_VALUES(sha256, data));
        blob->id = bt_db_query_int(db, find, BT_VALUES(sha256));
    }
    return bt_db_failed(db);
}

/* In order of content, so that two writers with blobs in common cannot deadlock. */
void bt_blobs_write(BtBlobs *blobs, BtDb *db)
{
    g_tree_foreach(blobs->by_content, write_blob, db);
}

GString *bt_store_read_blob(BtStore *store, int64_t id, GError **error)
{
    if (!bt_known(id))
        return g_string_new(NULL);

    g_autoptr(BtRows) rows =
        bt_db_query(store->db, "SELECT data FROM blobs WHERE id = $1", BT_VALUES(bt_int(id)));
    BtValue data = bt_rows_next(rows) ? bt_rows_blob(rows) : bt_blob(NULL, 0);
    GString *content = bt_zstd_decompress(data.text, data.size);
    if (!content && bt_db_check(store->db, error))
        bt_fail(error, BT_ERROR_UNAVAILABLE, "%s: a stored file is missing or damaged",
                bt_db_name(store->db));
    return content;
}

char *bt_store_read_text(BtStore *store, int64_t id, GError **error)
{
    g_autoptr(GString) content = bt_store_read_blob(store, id, error);

    return content ? g_utf8_make_valid(content->str, (gssize)content->len) : NULL;
}
