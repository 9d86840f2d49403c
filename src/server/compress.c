#include "server/compress.h"

#include "base/gzip.h"
#include "base/text.h"

enum { LEAST_BYTES = 1400 };

static bool takes_gzip(const BtRequest *request)
{
    return g_regex_match_simple("\\bgzip\\b(?! *; *q=0(\\.0*)? *(,|$))",
                                bt_or(bt_request_header(request, "Accept-Encoding"), ""),
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

void bt_response_compress(const BtRequest *request, BtResponse *response)
{
    bt_response_set_header(response, "Vary", "Accept-Encoding");
    if (bt_spool_size(response->body) < LEAST_BYTES || !takes_gzip(request))
        return;

    BtSpool *packed = bt_gzip_spool(response->body);
    if (packed) {
        bt_spool_free(response->body);
        response->body = packed;
        bt_response_set_header(response, "Content-Encoding", "gzip");
    }
}
