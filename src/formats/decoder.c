#include "formats/decoder.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

typedef struct {
    BtDecoder base;
    union {
        z_stream gzip;
        ZSTD_DStream *zstd;
        GIConv wide;
    };
} Decoder;

static void advance(BtFlow *flow, size_t taken, size_t made)
{
    flow->in += taken;
    flow->in_left -= taken;
    flow->out += made;
    flow->out_left -= made;
}

static const char *step_gzip(BtDecoder *base, BtFlow *flow)
{
    z_stream *stream = &((Decoder *)base)->gzip;

    if (base->may_end && flow->in_left == 0)
        return NULL;
    if (base->may_end)
        inflateReset(stream); /* `cat a.gz b.gz` is a gzip file too */
    stream->next_in = (Bytef *)flow->in;
    stream->avail_in = (uInt)flow->in_left;
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = (uInt)MIN(flow->out_left, G_MAXUINT);

    int status = inflate(stream, Z_NO_FLUSH);
    advance(flow, (size_t)((char *)stream->next_in - flow->in),
            (size_t)((char *)stream->next_out - flow->out));
    base->may_end = status == Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return NULL;
    return stream->msg ? stream->msg : zError(status);
}

static void free_gzip(BtDecoder *base)
{
    inflateEnd(&((Decoder *)base)->gzip);
    g_free(base);
}

static const char *step_zstd(BtDecoder *base, BtFlow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_left, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_left, 0};

    if (base->may_end && flow->in_left == 0)
        return NULL;
    size_t status = ZSTD_decompressStream(((Decoder *)base)->zstd, &out, &in);
    advance(flow, in.pos, out.pos);
    base->may_end = status == 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static void free_zstd(BtDecoder *base)
{
    ZSTD_freeDStream(((Decoder *)base)->zstd);
    g_free(base);
}

static const char *step_wide(BtDecoder *base, BtFlow *flow)
{
    gsize status =
        g_iconv(((Decoder *)base)->wide, &flow->in, &flow->in_left, &flow->out, &flow->out_left);

    return status == (gsize)-1 && errno == EILSEQ ? "not a character" : NULL;
}

static void free_wide(BtDecoder *base)
{
    g_iconv_close(((Decoder *)base)->wide);
    g_free(base);
}

static Decoder *decoder_new(BtDecoder base)
{
    Decoder *decoder = g_new0(Decoder, 1);

    decoder->base = base;
    return decoder;
}

BtDecoder *bt_decoder_for_compression(const char *head, size_t size)
{
    enum { GZIP_WRAPPER = 16 };
    Decoder *decoder = NULL;

    if (size < 4)
        return NULL;
    bool skippable_frame = (head[0] & 0xf0) == 0x50 && memcmp(head + 1, "\x2a\x4d\x18", 3) == 0;
    if (memcmp(head, "\x1f\x8b", 2) == 0) {
        decoder = decoder_new((BtDecoder){"gzip", false, step_gzip, free_gzip});
        if (inflateInit2(&decoder->gzip, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
            g_error("out of memory");
    } else if (memcmp(head, "\x28\xb5\x2f\xfd", 4) == 0 || skippable_frame) {
        decoder = decoder_new((BtDecoder){"zstd", false, step_zstd, free_zstd});
        decoder->zstd = ZSTD_createDStream();
        if (!decoder->zstd)
            g_error("out of memory");
    }
    return (BtDecoder *)decoder;
}

/* In a pattern, 'a' is any ASCII character: with no mark, the zeros around those tell the width. */
static bool matches(const char *head, size_t size, const char *pattern, size_t pattern_size)
{
    if (size < pattern_size)
        return false;
    for (size_t i = 0; i < pattern_size; i++) {
        bool is_ascii = g_ascii_isprint(head[i]) || g_ascii_isspace(head[i]);
        if (pattern[i] == 'a' ? !is_ascii : head[i] != pattern[i])
            return false;
    }
    return true;
}

BtDecoder *bt_decoder_for_encoding(const char *head, size_t size)
{
    static const struct {
        const char *encoding, *pattern;
        size_t size;
    } signs[] = {
        {"UTF-32LE", "\xff\xfe\0\0", 4}, {"UTF-32BE", "\0\0\xfe\xff", 4},
        {"UTF-16LE", "\xff\xfe", 2},     {"UTF-16BE", "\xfe\xff", 2},
        {"UTF-32LE", "a\0\0\0", 4},      {"UTF-32BE", "\0\0\0a", 4},
        {"UTF-16LE", "a\0a\0", 4},       {"UTF-16BE", "\0a\0a", 4},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (!matches(head, size, signs[i].pattern, signs[i].size))
            continue;
        GIConv wide = g_iconv_open("UTF-8", signs[i].encoding);
        if (wide == (GIConv)-1)
            return NULL;
        Decoder *decoder = decoder_new((BtDecoder){signs[i].encoding, true, step_wide, free_wide});
        decoder->wide = wide;
        return &decoder->base;
    }
    return NULL;
}
