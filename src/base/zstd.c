#include "base/zstd.h"

#include <zstd.h>

BtZstdCompressor *bt_zstd_compressor_new(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (!context)
        g_error("out of memory");
    return (BtZstdCompressor *)context;
}

void bt_zstd_compressor_free(BtZstdCompressor *compressor)
{
    ZSTD_freeCCtx((ZSTD_CCtx *)compressor);
}

enum { TIGHT_LEVEL = 9 };

static GBytes *pack(ZSTD_CCtx *context, const void *bytes, size_t size, int level)
{
    size_t room = ZSTD_compressBound(size);
    void *packed = g_malloc(room);

    size = ZSTD_compressCCtx(context, packed, room, bytes, size, level);
    if (ZSTD_isError(size)) /* with this much room, only for lack of memory */
        g_error("zstd: %s", ZSTD_getErrorName(size));
    return g_bytes_new_take(g_realloc(packed, size), size);
}

GBytes *bt_zstd_compress(BtZstdCompressor *compressor, const void *bytes, size_t size)
{
    return pack((ZSTD_CCtx *)compressor, bytes, size, ZSTD_CLEVEL_DEFAULT);
}

GBytes *bt_zstd_compress_best(const void *bytes, size_t size)
{
    BtZstdCompressor *compressor = bt_zstd_compressor_new();
    GBytes *packed = pack((ZSTD_CCtx *)compressor, bytes, size, TIGHT_LEVEL);

    bt_zstd_compressor_free(compressor);
    return packed;
}

GString *bt_zstd_decompress(const void *packed, size_t packed_size)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);

    if (size > G_MAXUINT32) /* which zstd's marks for an error are, too */
        return NULL;
    g_autoptr(GString) content = g_string_set_size(g_string_new(NULL), size);
    bool whole = ZSTD_decompress(content->str, size, packed, packed_size) == size;
    return whole ? g_steal_pointer(&content) : NULL;
}
