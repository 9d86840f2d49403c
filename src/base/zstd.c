#include "base/zstd.h"

#include <zstd.h>

BtZstdPacker *bt_zstd_packer_new(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (!context)
        g_error("out of memory");
    return (BtZstdPacker *)context;
}

void bt_zstd_packer_free(BtZstdPacker *packer)
{
    ZSTD_freeCCtx((ZSTD_CCtx *)packer);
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

GBytes *bt_zstd_pack(BtZstdPacker *packer, const void *bytes, size_t size)
{
    return pack((ZSTD_CCtx *)packer, bytes, size, ZSTD_CLEVEL_DEFAULT);
}

GBytes *bt_zstd_pack_tightly(const void *bytes, size_t size)
{
    BtZstdPacker *packer = bt_zstd_packer_new();
    GBytes *packed = pack((ZSTD_CCtx *)packer, bytes, size, TIGHT_LEVEL);

    bt_zstd_packer_free(packer);
    return packed;
}

GString *bt_zstd_unpack(const void *packed, size_t packed_size)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);

    if (size > G_MAXUINT32) /* which zstd's marks for an error are, too */
        return NULL;
    g_autoptr(GString) content = g_string_set_size(g_string_new(NULL), size);
    bool whole = ZSTD_decompress(content->str, size, packed, packed_size) == size;
    return whole ? g_steal_pointer(&content) : NULL;
}
