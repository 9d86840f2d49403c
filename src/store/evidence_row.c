#include "store/evidence_row.h"

#include "base/text.h"
#include "base/zstd.h"
#include "store/ids.h"
#include "store/numbers.h"

#include <string.h>

void bt_evidence_row_clear(BtEvidenceRow *row)
{
    g_clear_pointer(&row->commands, g_array_unref);
    g_clear_pointer(&row->files, g_array_unref);
}

/* The lowest bit is the sign. */
static void append_id(GString *out, guint id, guint previous)
{
    bt_varint_append(out, id >= previous ? (uint64_t)(id - previous) << 1
                                         : (uint64_t)(previous - id) << 1 | 1);
}

static GString *pack(const BtEvidenceRow *row)
{
    GString *out = g_string_new(NULL);
    BtFileVersion last_file = {0};
    BtCommandEvidence last = {0};

    bt_varint_append(out, row->files->len);
    bt_varint_append(out, row->commands->len);
    for (guint i = 0; i < row->files->len; i++) {
        BtFileVersion file = g_array_index(row->files, BtFileVersion, i);
        append_id(out, file.path, last_file.path);
        append_id(out, file.version, last_file.version);
        last_file = file;
    }
    for (guint i = 0; i < row->commands->len; i++) {
        BtCommandEvidence command = g_array_index(row->commands, BtCommandEvidence, i);
        append_id(out, (guint)command.step, (guint)last.step);
        append_id(out, command.set, last.set);
        append_id(out, command.compiler, last.compiler);
        bt_varint_append(out, command.cache);
        bt_varint_append(out, bt_amount_pack(command.input_bytes));
        last = command;
    }
    /* Apart, and at full width, since they do not compress. */
    for (guint i = 0; i < row->commands->len; i++) {
        uint64_t hash =
            GUINT64_TO_LE(g_array_index(row->commands, BtCommandEvidence, i).inputs_hash);
        g_string_append_len(out, (const char *)&hash, sizeof hash);
    }
    return out;
}

void bt_evidence_row_save(BtDb *db, int64_t build_id, const BtEvidenceRow *row)
{
    g_autoptr(GString) plain = pack(row);
    BtZstdCompressor *packer = bt_zstd_compressor_new();
    g_autoptr(GBytes) data = bt_zstd_compress(packer, plain->str, plain->len);

    bt_zstd_compressor_free(packer);
    bt_db_run(
        db,
        "INSERT INTO evidence (build_id, data) VALUES ($1, $2)"
        " ON CONFLICT (build_id) DO UPDATE SET data = excluded.data",
        BT_VALUES(bt_int(build_id), bt_blob(g_bytes_get_data(data, NULL), g_bytes_get_size(data))));
}

/* Moves `id` on by the next difference. */
static inline bool take_id(BtNumbers *rest, guint *id)
{
    uint64_t difference;

    if (!bt_varint_take(rest, &difference))
        return false;
    *id += difference & 1 ? -(guint)(difference >> 1) : (guint)(difference >> 1);
    return *id < INT32_MAX;
}

static bool unpack(BtNumbers rest, BtEvidenceRow *row)
{
    uint64_t files, commands, size = (uint64_t)(rest.end - rest.at);
    BtFileVersion file = {0};
    BtCommandEvidence command = {0};
    guint step = 0;

    if (!bt_varint_take(&rest, &files) || !bt_varint_take(&rest, &commands) || files > size ||
        commands > size)
        return false;
    row->files = g_array_sized_new(false, false, sizeof file, (guint)files);
    row->commands = g_array_sized_new(false, false, sizeof command, (guint)commands);
    g_array_set_size(row->files, (guint)files);
    g_array_set_size(row->commands, (guint)commands);
    for (guint i = 0; i < files; i++) {
        if (!take_id(&rest, &file.path) || !take_id(&rest, &file.version))
            return false;
        g_array_index(row->files, BtFileVersion, i) = file;
    }
    for (guint i = 0; i < commands; i++) {
        uint64_t cache, bytes;
        if (!take_id(&rest, &step) || !take_id(&rest, &command.set) ||
            !take_id(&rest, &command.compiler) || !bt_varint_take(&rest, &cache) ||
            !bt_varint_take(&rest, &bytes) || cache > BT_CACHE_HIT)
            return false;
        command.step = (int32_t)step;
        command.cache = (BtCacheResult)cache;
        command.input_bytes = bt_amount_unpack(bytes);
        g_array_index(row->commands, BtCommandEvidence, i) = command;
    }
    if ((uint64_t)(rest.end - rest.at) != commands * sizeof(uint64_t))
        return false;
    for (guint i = 0; i < commands; i++) {
        uint64_t hash;
        memcpy(&hash, rest.at + i * sizeof hash, sizeof hash);
        g_array_index(row->commands, BtCommandEvidence, i).inputs_hash = GUINT64_FROM_LE(hash);
    }
    return true;
}

BtEvidenceRow bt_evidence_row_read(BtDb *db, int64_t build_id)
{
    BtEvidenceRow row = {NULL};
    g_autoptr(BtRows) rows = bt_db_query(db, "SELECT data FROM evidence WHERE build_id = $1",
                                         BT_VALUES(bt_int(build_id)));

    if (!bt_rows_next(rows))
        return row;

    BtValue data = bt_rows_blob(rows);
    g_autoptr(GString) plain = bt_zstd_decompress(data.text, data.size);
    if (!plain || !unpack(bt_numbers_in(bt_blob(plain->str, plain->len)), &row)) {
        bt_evidence_row_clear(&row);
        bt_evidence_fail_damaged(db);
    }
    return row;
}

BtEvidenceUses bt_evidence_uses_new(void)
{
    BtEvidenceUses uses = {bt_ids_new()};

    for (int kind = 0; kind < BT_ITEM_KINDS; kind++)
        uses.items[kind] = bt_ids_new();
    return uses;
}

void bt_evidence_uses_clear(BtEvidenceUses *uses)
{
    g_array_unref(uses->steps);
    for (int kind = 0; kind < BT_ITEM_KINDS; kind++)
        g_array_unref(uses->items[kind]);
}

void bt_evidence_uses_add(BtEvidenceUses *uses, const BtEvidenceRow *row)
{
    for (guint i = 0; row->files && i < row->files->len; i++) {
        const BtFileVersion *file = &g_array_index(row->files, BtFileVersion, i);
        bt_ids_add(uses->items[BT_ITEM_PATH], file->path);
        bt_ids_add(uses->items[BT_ITEM_FILE], file->version);
    }
    for (guint i = 0; row->commands && i < row->commands->len; i++) {
        const BtCommandEvidence *command = &g_array_index(row->commands, BtCommandEvidence, i);
        bt_ids_add(uses->steps, (guint)command->step);
        bt_ids_add(uses->items[BT_ITEM_SET], command->set);
        bt_ids_add(uses->items[BT_ITEM_COMPILER], command->compiler);
    }
}
