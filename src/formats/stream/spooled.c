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
    enum { USUAL_BYTES = 1000 };
    char *bytes = g_malloc(USUAL_BYTES);
    guint size = 0;
    /* For most records one read is enough. */
    gssize count = bt_spool_read(spool, *offset, bytes, USUAL_BYTES, error);

    memcpy(&size, bytes, count < 0 ? 0 : sizeof size);
    if (sizeof size + size > USUAL_BYTES) {
        bytes = g_realloc(bytes, sizeof size + size);
        count = bt_spool_read(spool, *offset, bytes, sizeof size + size, error);
    }
    g_ptr_array_add(memory, bytes);
    *offset += (int64_t)sizeof size + size;
    return count < 0 ? NULL
                     : bt_stream_decode(&bt_stream_layouts[kind], bytes + sizeof size, size, memory,
                                        error);
}
