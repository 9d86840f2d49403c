/* Decodes and decompresses outputs and files. */
#include "formats/ctest/reader.h"

#include "base/gzip.h"
#include "base/text.h"

void bt_ctest_read_encoding(BtXmlReader *reader, const BtXmlElement *element)
{
    reader->is_base64 = bt_equal(bt_xml_attribute(element, "encoding"), "base64");
    reader->is_compressed = bt_equal(bt_xml_attribute(element, "compression"), "gzip");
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

bool bt_ctest_decode(BtXmlReader *reader, const BtXmlElement *element, const void **bytes,
                     size_t *size, GError **damage)
{
    GError *failure = NULL;
    GString *content = reader->is_base64
                           ? decode_base64(element->text, &failure)
                           : g_string_new_len(element->text, (gssize)element->text_size);

    if (content && content->len && reader->is_base64 && reader->is_compressed) {
        g_autoptr(GString) packed = content;
        content = bt_zlib_decompress(packed, &failure); /* CTest says gzip and sends zlib */
    }
    if (!content) {
        bool is_damaged = damage && g_error_matches(failure, BT_ERROR, BT_ERROR_INPUT);
        g_propagate_error(is_damaged ? damage : element->error, failure);
        return false;
    }
    *size = content->len;
    *bytes = content->str;
    g_ptr_array_add(reader->buffers, g_string_free(content, false));
    return true;
}
