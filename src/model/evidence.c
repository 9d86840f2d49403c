#include "model/evidence.h"

/* Each index is kept as its distance from the one before, seven bits to a byte. */
enum { BITS = 7, MORE = 1 << BITS };

GBytes *bt_input_set_pack(const guint *files, guint count)
{
    GString *packed = g_string_sized_new(count);

    for (guint i = 0; i < count; i++) {
        guint gap = files[i] - (i ? files[i - 1] : 0);
        for (; gap >= MORE; gap >>= BITS)
            g_string_append_c(packed, (char)(gap | MORE));
        g_string_append_c(packed, (char)gap);
    }
    return g_string_free_to_bytes(packed);
}

void bt_input_set_unpack(GBytes *set, GArray *files)
{
    gsize size;
    const guint8 *bytes = g_bytes_get_data(set, &size);
    guint *out = (guint *)(void *)g_array_set_size(files, (guint)size)->data;
    guint count = 0, index = 0, shift = 0;

    for (gsize i = 0; i < size; i++) {
        index += (guint)(bytes[i] & (MORE - 1)) << shift;
        shift = bytes[i] & MORE ? (shift + BITS) % 32 : 0;
        if (!(bytes[i] & MORE))
            out[count++] = index;
    }
    g_array_set_size(files, count);
}
