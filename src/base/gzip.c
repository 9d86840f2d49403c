#include "base/gzip.h"

#include "base/limits.h"

#include <string.h>
#include <zlib.h>

/* zlib takes the format as an addition to the size of the window. */
enum { GZIP_HEADER = MAX_WBITS + 16, EITHER_HEADER = MAX_WBITS + 32 };
enum { BLOCK_BYTES = 64 << 10, MEMORY_LEVEL = 8 };

typedef struct {
    BtDecoder base;
    z_stream gzip;
    int status;
} Decoder;

static gssize read_gzip(BtDecoder *base, void *into, size_t size, const char **fault)
{
    Decoder *decoder = (Decoder *)base;
    z_stream *stream = &decoder->gzip;

    stream->next_out = into;
    stream->avail_out = (uInt)MIN(size, G_MAXUINT);
    while (stream->next_out == into) {
        if (decoder->status != Z_OK && decoder->status != Z_STREAM_END) {
            *fault = stream->msg ? stream->msg : "unexpected end of data";
            return -1;
        }
        if (stream->avail_in == 0) {
            const void *bytes;

            stream->avail_in = (uInt)base->pull(base->source, &bytes);
            stream->next_in = (Bytef *)bytes;
        }
        if (decoder->status == Z_STREAM_END && stream->avail_in == 0)
            break;
        if (decoder->status == Z_STREAM_END)
            inflateReset(stream); /* `cat a.gz b.gz` is a gzip file too */
        decoder->status = inflate(stream, Z_NO_FLUSH);
    }
    return stream->next_out - (Bytef *)into;
}

static void free_gzip(BtDecoder *base)
{
    inflateEnd(&((Decoder *)base)->gzip);
    g_free(base);
}

BtDecoder *bt_gzip_decoder(const char *head, size_t size)
{
    if (size < 4 || memcmp(head, "\x1f\x8b", 2) != 0)
        return NULL;

    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){{"gzip", read_gzip, free_gzip}};
    if (inflateInit2(&decoder->gzip, GZIP_HEADER) != Z_OK)
        g_error("out of memory");
    return &decoder->base;
}

BtSpool *bt_gzip_spool(const BtSpool *plain)
{
    g_autoptr(BtSpool) packed = bt_spool_new();
    g_autofree Bytef *in = g_malloc(BLOCK_BYTES);
    g_autofree Bytef *out = g_malloc(BLOCK_BYTES);
    z_stream stream = {0};
    bool ok = true;

    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_HEADER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    for (int status = Z_OK; ok && status != Z_STREAM_END;) {
        /* What deflate did not take is read again. */
        gssize count = bt_spool_read(plain, (int64_t)stream.total_in, in, BLOCK_BYTES, NULL);

        stream.next_in = in;
        stream.avail_in = (uInt)MAX(count, 0);
        stream.next_out = out;
        stream.avail_out = BLOCK_BYTES;
        status = deflate(&stream, count > 0 ? Z_NO_FLUSH : Z_FINISH);
        ok = count >= 0 && bt_spool_write(packed, out, BLOCK_BYTES - stream.avail_out, NULL);
    }
    deflateEnd(&stream);
    return ok ? g_steal_pointer(&packed) : NULL;
}

GString *bt_zlib_compress(const void *bytes, size_t size, int level)
{
    uLongf packed_size = compressBound(size);
    GString *packed = g_string_sized_new(packed_size);

    if (compress2((Bytef *)packed->str, &packed_size, bytes, size, level) != Z_OK)
        g_error("out of memory");
    return g_string_set_size(packed, packed_size);
}

GString *bt_zlib_decompress(const GString *packed, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    z_stream stream = {.next_in = (Bytef *)packed->str, .avail_in = (uInt)packed->len};
    int status = inflateInit2(&stream, EITHER_HEADER);

    while (status == Z_OK && (int64_t)bytes->len <= bt_limits.field_bytes) {
        char piece[16 << 10];

        stream.next_out = (Bytef *)piece;
        stream.avail_out = sizeof piece;
        status = inflate(&stream, Z_NO_FLUSH);
        g_string_append_len(bytes, piece, (gssize)(sizeof piece - stream.avail_out));
    }
    inflateEnd(&stream);
    if ((int64_t)bytes->len > bt_limits.field_bytes)
        bt_fail(error, BT_ERROR_LIMIT,
                "the content unpacks to more than the limit of %" G_GINT64_FORMAT " bytes",
                bt_limits.field_bytes);
    else if (status != Z_STREAM_END)
        bt_fail(error, BT_ERROR_INPUT, "the compressed content is damaged");
    else
        return g_steal_pointer(&bytes);
    return NULL;
}
