/* Records that wait in a spool, each after its size. */
#include "formats/stream/layout.h"

#include <string.h>

bool bt_stream_spool(BtSpool *spool, BtRecordKind kind, const void *value, GError **error)
{
    g_autoptr(GString) bytes = g_string_set_size(g_string_sized_new(256), sizeof(guint));

    bt_stream_encode(bytes, &bt_stream_layouts[kind], value);
    memcpy(bytes->str, &(guint){(guint)(bytes->len - sizeof(guint))}, sizeof(guint));
    return bt_spool_write(spool, bytes->str, bytes->len, error);
}

void *bt_stream_unspool(const BtSpool *spool, int64_t *offset, BtRecordKind kind, GPtrArray *memory,
                        GError **error)
{
    guint size = 0;

    if (bt_spool_read(spool, *offset, &size, sizeof size, error) < 0)
        return NULL;
    char *bytes = g_malloc(size);
    g_ptr_array_add(memory, bytes);
    *offset += (int64_t)sizeof size + size;
    return bt_spool_read(spool, *offset - size, bytes, size, error) < 0
               ? NULL
               : bt_stream_decode(&bt_stream_layouts[kind], bytes, size, memory, error);
}
