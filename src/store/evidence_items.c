#include "store/evidence_items.h"

#include "base/text.h"
#include "store/ids.h"
#include "store/numbers.h"

#include <string.h>

/* Reading a few rows that are not wanted is cheaper than another query. */
enum { LONGEST_GAP = 32 };

struct BtItems {
    GHashTable *by_digest;
    GPtrArray *pending;
    GString *packed; /* scratch */
};

BtItems *bt_items_new(void)
{
    BtItems *items = g_new(BtItems, 1);

    *items = (BtItems){g_hash_table_new_full(bt_digest_hash, bt_digest_equal, g_free, NULL),
                       g_ptr_array_new(), g_string_new(NULL)};
    return items;
}

void bt_items_free(BtItems *items)
{
    g_hash_table_unref(items->by_digest);
    g_ptr_array_unref(items->pending);
    g_string_free(items->packed, true);
    g_free(items);
}

const BtItem *bt_items_add(BtItems *items, BtItemKind kind, const void *data, size_t size)
{
    BtDigest digest = bt_digest(data, size);

    digest.bytes[sizeof digest.bytes - 1] = (unsigned char)kind;

    BtItem *item = g_hash_table_lookup(items->by_digest, &digest);
    if (item)
        return item;
    item = g_malloc(sizeof *item + size);
    *item = (BtItem){digest, kind, .data = bt_blob(item + 1, size)};
    if (size > 0)
        memcpy(item + 1, data, size);
    g_hash_table_add(items->by_digest, item);
    g_ptr_array_add(items->pending, item);
    return item;
}

static void append_text(GString *packed, const char *text)
{
    g_string_append_c(g_string_append(packed, text), '\0');
}

/* Varints of the hash, the size plus one, the number of includes and each one's line; then the
 * path and each include's name, with their NULs. */
const BtItem *bt_items_add_file(BtItems *items, const BtInputFile *file)
{
    GString *packed = g_string_truncate(items->packed, 0);

    bt_varint_append(packed, file->hash);
    bt_varint_append(packed, bt_amount_pack(file->size));
    bt_varint_append(packed, file->include_count);
    for (guint i = 0; i < file->include_count; i++)
        bt_varint_append(packed, file->includes[i].line);
    append_text(packed, file->path);
    for (guint i = 0; i < file->include_count; i++)
        append_text(packed, file->includes[i].name);
    return bt_items_add(items, BT_ITEM_FILE, packed->str, packed->len);
}

const BtItem *bt_items_add_compiler(BtItems *items, const BtCompiler *compiler)
{
    GString *packed = g_string_truncate(items->packed, 0);

    bt_varint_append(packed, compiler->hash);
    append_text(packed, bt_or(compiler->name, ""));
    append_text(packed, bt_or(compiler->version, ""));
    return bt_items_add(items, BT_ITEM_COMPILER, packed->str, packed->len);
}

static void take_id(void *items, const BtDigest *digest, int32_t id)
{
    BtItem *item = g_hash_table_lookup(((BtItems *)items)->by_digest, digest);

    item->id = (guint)id;
}

void bt_items_store(BtItems *items, BtDb *db, int64_t job_id)
{
    int64_t last_ids[BT_ITEM_KINDS];
    g_autoptr(GPtrArray) maybe_stored = g_ptr_array_new();

    for (int kind = 0; kind < BT_ITEM_KINDS; kind++) {
        last_ids[kind] = bt_db_query_int(
            db, "SELECT max(id) FROM evidence_items WHERE job_id = $1 AND kind = $2",
            BT_VALUES(bt_int(job_id), bt_int(kind)));
        last_ids[kind] = MAX(last_ids[kind], 0);
    }
    for (guint i = 0; i < items->pending->len; i++) {
        BtItem *item = items->pending->pdata[i];
        if (last_ids[item->kind] > 0)
            g_ptr_array_add(maybe_stored, item);
    }
    bt_ids_find(db, "evidence_items", job_id, maybe_stored, take_id, items);

    g_autoptr(BtLoad) load = bt_db_load(db, "evidence_items(job_id, kind, id, digest, data)");
    for (guint i = 0; i < items->pending->len; i++) {
        BtItem *item = items->pending->pdata[i];

        if (item->id)
            continue;
        item->id = (guint)++last_ids[item->kind];
        bt_load_row(load, BT_VALUES(bt_int(job_id), bt_int(item->kind), bt_int(item->id),
                                    bt_blob(&item->digest, sizeof item->digest), item->data));
    }
    g_ptr_array_set_size(items->pending, 0);
}

/* NULL if none is left. */
static const char *take_text(BtNumbers *rest)
{
    const unsigned char *text = rest->at, *end = memchr(text, '\0', (size_t)(rest->end - text));

    rest->at = end ? end + 1 : rest->end;
    return end ? (const char *)text : NULL;
}

/* One allocation of `head` bytes and a copy of `rest`, which then points at the copy. */
static void *allocate_before(size_t head, BtNumbers *rest)
{
    size_t size = (size_t)(rest->end - rest->at);
    unsigned char *block = g_malloc(head + size);

    memcpy(block + head, rest->at, size);
    *rest = (BtNumbers){block + head, block + head + size};
    return block;
}

static void *unpack_file(BtNumbers rest)
{
    uint64_t hash, size, count;

    if (!bt_varint_take(&rest, &hash) || !bt_varint_take(&rest, &size) ||
        !bt_varint_take(&rest, &count) || count > (uint64_t)(rest.end - rest.at))
        return NULL;

    g_autofree BtInputFile *file = allocate_before(sizeof *file + count * sizeof(BtInclude), &rest);
    BtInclude *includes = (BtInclude *)(file + 1);
    for (uint64_t i = 0, line; i < count; i++) {
        if (!bt_varint_take(&rest, &line))
            return NULL;
        includes[i].line = (guint)line;
    }
    *file = (BtInputFile){take_text(&rest), hash, bt_amount_unpack(size), includes, (guint)count};
    for (uint64_t i = 0; i < count; i++) {
        includes[i].name = take_text(&rest);
        if (!includes[i].name)
            return NULL;
    }
    return file->path ? g_steal_pointer(&file) : NULL;
}

static void *unpack_compiler(BtNumbers rest)
{
    g_autofree BtCompiler *compiler = allocate_before(sizeof *compiler, &rest);

    if (!bt_varint_take(&rest, &compiler->hash))
        return NULL;
    compiler->name = take_text(&rest);
    compiler->version = bt_nonempty(take_text(&rest));
    return compiler->name ? g_steal_pointer(&compiler) : NULL;
}

static void *unpack(BtItemKind kind, BtValue data)
{
    if (kind == BT_ITEM_SET)
        return g_bytes_new(data.text, data.size);
    return (kind == BT_ITEM_FILE ? unpack_file : unpack_compiler)(bt_numbers_in(data));
}

void bt_evidence_fail_damaged(BtDb *db)
{
    bt_db_fail(db, BT_ERROR_UNAVAILABLE, "%s: a build's stored evidence is damaged",
               bt_db_name(db));
}

GPtrArray *bt_items_read(BtDb *db, int64_t job_id, BtItemKind kind, const GArray *wanted)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(
        kind == BT_ITEM_SET ? (GDestroyNotify)g_bytes_unref : g_free);

    g_ptr_array_set_size(items, (int)MAX(wanted->len, 1));
    for (guint first = 1, last = 1; first < wanted->len; first = ++last) {
        if (!bt_ids_have(wanted, first))
            continue;
        for (guint id = first; id < wanted->len && id <= last + LONGEST_GAP; id++)
            last = bt_ids_have(wanted, id) ? id : last;

        g_autoptr(BtRows) rows =
            bt_db_query(db,
                        "SELECT id, data FROM evidence_items"
                        " WHERE job_id = $1 AND kind = $2 AND id BETWEEN $3 AND $4",
                        BT_VALUES(bt_int(job_id), bt_int(kind), bt_int(first), bt_int(last)));
        while (bt_rows_next(rows)) {
            int64_t id = bt_rows_int(rows);
            if (bt_ids_have(wanted, id))
                items->pdata[id] = unpack(kind, bt_rows_blob(rows));
        }
    }
    for (guint id = 1; id < wanted->len; id++) {
        if (bt_ids_have(wanted, id) && !items->pdata[id])
            bt_evidence_fail_damaged(db);
    }
    return items;
}
