/* Undoes the base64 and the compression of outputs and files. */
#include "formats/ctest/reader.h"

#include "base/limits.h"
#include "base/text.h"

#include <inttypes.h>
#include <zlib.h>

bool bt_ctest_note_packing(void *context, const BtXmlElement *element, GError **error G_GNUC_UNUSED)
{
    BtCtestReader *reader = context;

    reader->packing = (BtCtestPacking){
        .base64 = bt_equal(bt_xml_attribute(element, "encoding"), "base64"),
        .compressed = bt_equal(bt_xml_attribute(element, "compression"), "gzip"),
    };
    return true;
}

/* GLib skips what is not base64, and makes a byte of the "====" that CTest may end with. */
static GString *decode_base64(const char *text, GError **error)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    gsize size = 0;

    for (const char *at = text; *at; at++) {
        if (g_ascii_isalnum(*at) || *at == '+' || *at == '/') {
            g_string_append_c(digits, *at);
        } else if (*at != '=' && !g_ascii_isspace(*at)) {
            bt_fail(error, BT_ERROR_INPUT, "the content is not base64");
            return NULL;
        }
    }
    if (digits->len % 4 == 1) {
        bt_fail(error, BT_ERROR_INPUT, "the base64 content is cut off");
        return NULL;
    }
    while (digits->len % 4)
        g_string_append_c(digits, '=');
    if (digits->len)
        g_base64_decode_inplace(digits->str, &size);
    g_string_truncate(digits, size);
    return g_steal_pointer(&digits);
}

/* CTest says gzip and sends zlib; other clients send what they say. */
static GString *decompress(const GString *packed, GError **error)
{
    enum { EITHER_HEADER = MAX_WBITS + 32 };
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
                "the content unpacks to more than the limit of %" PRId64 " bytes",
                bt_limits.field_bytes);
    else if (status != Z_STREAM_END)
        bt_fail(error, BT_ERROR_INPUT, "the compressed content is damaged");
    else
        return g_steal_pointer(&bytes);
    return NULL;
}

bool bt_ctest_unpack(BtCtestReader *reader, const BtXmlElement *element, BtCtestPacking packing,
                     const void **bytes, size_t *size, GError **error)
{
    GString *content = packing.base64 ? decode_base64(element->text, error)
                                      : g_string_new_len(element->text, (gssize)element->text_size);

    if (content && content->len && packing.base64 && packing.compressed) {
        g_autoptr(GString) packed = content;
        content = decompress(packed, error);
    }
    if (!content)
        return false;
    *size = content->len;
    *bytes = content->str;
    g_ptr_array_add(reader->buffers, g_string_free(content, false));
    return true;
}
