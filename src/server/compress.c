#include "server/compress.h"

#include "base/text.h"

#include <zlib.h>

enum { LEAST_BYTES = 1400, BLOCK_BYTES = 64 << 10, GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };

static bool takes_gzip(const BtRequest *request)
{
    return g_regex_match_simple("\\bgzip\\b(?! *; *q=0(\\.0*)? *(,|$))",
                                bt_or(bt_request_header(request, "Accept-Encoding"), ""),
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool deflate_all(z_stream *stream, const BtSpool *from, BtSpool *to)
{
    g_autofree unsigned char *in = g_malloc(BLOCK_BYTES);
    g_autofree unsigned char *out = g_malloc(BLOCK_BYTES);
    gssize count = 1;

    for (int64_t offset = 0; count > 0; offset += count) {
        if ((count = bt_spool_read(from, offset, in, BLOCK_BYTES, NULL)) < 0)
            return false;
        stream->next_in = in;
        stream->avail_in = (uInt)count;
        do {
            stream->next_out = out;
            stream->avail_out = BLOCK_BYTES;
            deflate(stream, count ? Z_NO_FLUSH : Z_FINISH);
            if (!bt_spool_write(to, out, BLOCK_BYTES - stream->avail_out, NULL))
                return false;
        } while (stream->avail_out == 0);
    }
    return true;
}

void bt_response_compress(const BtRequest *request, BtResponse *response)
{
    z_stream stream = {0};

    bt_response_set_header(response, "Vary", "Accept-Encoding");
    if (bt_spool_size(response->body) < LEAST_BYTES || !takes_gzip(request) ||
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return;

    g_autoptr(BtSpool) packed = bt_spool_new();
    if (deflate_all(&stream, response->body, packed)) {
        bt_spool_free(response->body);
        response->body = g_steal_pointer(&packed);
        bt_response_set_header(response, "Content-Encoding", "gzip");
    }
    deflateEnd(&stream);
}
