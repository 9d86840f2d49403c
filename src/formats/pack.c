#include "formats/pack.h"

#include "base/limits.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "formats/stream.h"

#define PACK_NAME "buildtrend-pack"

enum { VERSION = 1 };

void bt_pack_free(BtPack *pack)
{
    json_decref(pack->summary);
    g_bytes_unref(pack->stream);
    g_free(pack);
}

void bt_frame_append(GString *out, const char *name, const GString *content)
{
    g_autofree char *digest = bt_digest_base64(bt_digest(content->str, content->len));

    g_string_append_printf(out, "%s %d %zu %s\n", name, VERSION, content->len, digest);
    g_string_append_len(out, content->str, (gssize)content->len);
}

GString *bt_frame_read(BtInput *input, const char *name, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    const char *file = bt_input_name(input);
    gint64 version = 0, size;

    if (bt_input_read_line(input, content, error) < 0)
        return NULL;
    g_auto(GStrv) words = g_strsplit(content->str, " ", 5);
    if (g_strv_length(words) > 1 && bt_equal(words[0], name))
        g_ascii_string_to_signed(words[1], 10, 1, G_MAXINT, &version, NULL);
    if (version > VERSION) {
        bt_fail(error, BT_ERROR_UNAVAILABLE, "%s: its version, %d, needs a newer buildtrend", file,
                (int)version);
        return NULL;
    }
    if (version < VERSION || g_strv_length(words) != 4 ||
        !g_ascii_string_to_signed(words[2], 10, 0, bt_limits.unpacked_bytes, &size, NULL)) {
        bt_fail(error, BT_ERROR_INPUT, "%s: it is damaged: a line '%s 1' is missing", file, name);
        return NULL;
    }
    if (!bt_input_append(input, g_string_truncate(content, 0), (size_t)size, error))
        return NULL;
    g_autofree char *digest = bt_digest_base64(bt_digest(content->str, content->len));
    if (bt_equal(digest, words[3]))
        return g_steal_pointer(&content);
    bt_fail(error, BT_ERROR_INPUT, "%s: it is damaged: %s", file,
            content->len < (size_t)size ? "its end is missing" : "its checksum is wrong");
    return NULL;
}

void bt_pack_append(GString *out, const BtPack *pack)
{
    g_autoptr(GString) content = g_string_new(NULL);

    bt_json_append(content, pack->summary);
    g_string_append_len(g_string_append_c(content, '\n'), g_bytes_get_data(pack->stream, NULL),
                        (gssize)g_bytes_get_size(pack->stream));
    bt_frame_append(out, PACK_NAME, content);
}

BtPack *bt_pack_read(BtInput *input, GError **error)
{
    g_autoptr(GString) content = bt_frame_read(input, PACK_NAME, error);
    size_t line = content ? strcspn(content->str, "\n") : 0;
    json_t *summary = content ? bt_json_parse(content->str, line, error) : NULL;

    if (content && !summary)
        g_prefix_error(error, "%s: ", bt_input_name(input));
    if (!summary)
        return NULL;
    BtPack *pack = g_new(BtPack, 1);
    line = MIN(line + 1, content->len);
    *pack = (BtPack){summary, g_bytes_new(content->str + line, content->len - line)};
    return pack;
}

static bool read_pack(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(BtPack) pack = bt_pack_read(input, error);
    g_autoptr(BtInput) stream =
        pack ? bt_input_from_memory(bt_input_name(input), g_bytes_get_data(pack->stream, NULL),
                                    g_bytes_get_size(pack->stream), error)
             : NULL;

    return stream && bt_format_stream.read(stream, sink, error);
}

static bool recognises(const BtInput *input)
{
    return g_str_has_prefix(bt_input_head(input, NULL), PACK_NAME " ");
}

const BtFormat bt_format_pack = {"pack", recognises, read_pack, .role = BT_FORMAT_STANDALONE};
