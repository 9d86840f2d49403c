#include "base/zstd.h"

#include <string.h>
#include <zstd.h>

typedef struct {
    BtDecoder base;
    ZSTD_DStream *zstd;
} Decoder;

static const char *step_zstd(BtDecoder *base, BtFlow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_left, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_left, 0};

    if (base->may_end && flow->in_left == 0)
        return NULL;
    size_t status = ZSTD_decompressStream(((Decoder *)base)->zstd, &out, &in);
    bt_flow_advance(flow, in.pos, out.pos);
    base->may_end = status == 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static void free_zstd(BtDecoder *base)
{
    ZSTD_freeDStream(((Decoder *)base)->zstd);
    g_free(base);
}

static bool begins_frame(const char head[4])
{
    bool is_skippable = (head[0] & 0xf0) == 0x50 && memcmp(head + 1, "\x2a\x4d\x18", 3) == 0;

    return is_skippable || memcmp(head, "\x28\xb5\x2f\xfd", 4) == 0;
}

BtDecoder *bt_zstd_decoder(const char *head, size_t size)
{
    if (size < 4 || !begins_frame(head))
        return NULL;

    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){{"zstd", false, step_zstd, free_zstd}, ZSTD_createDStream()};
    if (!decoder->zstd)
        g_error("out of memory");
    return &decoder->base;
}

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

GBytes *bt_zstd_pack(BtZstdPacker *packer, const void *bytes, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    void *packed = g_malloc(room);

    size = ZSTD_compressCCtx((ZSTD_CCtx *)packer, packed, room, bytes, size, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size)) /* with this much room, only for lack of memory */
        g_error("zstd: %s", ZSTD_getErrorName(size));
    return g_bytes_new_take(g_realloc(packed, size), size);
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
