#include "formats/archive.h"

#include "base/gzip.h"
#include "base/limits.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

enum { BLOCK_BYTES = 32 << 10, EMPTY_ZIP_BYTES = 22 };

static const char *cause_of(struct archive *archive)
{
    return bt_or(archive_error_string(archive), "unexpected end of data");
}

typedef struct {
    BtDecoder base;
    struct archive *archive;
} Decoder;

static la_ssize_t pull(struct archive *archive G_GNUC_UNUSED, void *data, const void **bytes)
{
    BtDecoder *decoder = data;

    return (la_ssize_t)decoder->pull(decoder->source, bytes);
}

static gssize read_zstd(BtDecoder *base, void *into, size_t size, const char **fault)
{
    struct archive *archive = ((Decoder *)base)->archive;
    struct archive_entry *entry;
    gssize count = ARCHIVE_OK;

    /* Data that fails at once opens as empty, but leaves its message. */
    if (archive_file_count(archive) == 0)
        count = archive_read_open(archive, base, NULL, pull, NULL) != ARCHIVE_OK ||
                        archive_error_string(archive)
                    ? ARCHIVE_FATAL
                    : archive_read_next_header(archive, &entry);
    if (count == ARCHIVE_EOF)
        return 0;
    if (count == ARCHIVE_OK)
        count = archive_read_data(archive, into, size);
    *fault = cause_of(archive);
    return MAX(count, -1);
}

static void free_zstd(BtDecoder *base)
{
    archive_read_free(((Decoder *)base)->archive);
    g_free(base);
}

BtDecoder *bt_zstd_decoder(const char *head, size_t size)
{
    /* The second is a frame to skip, with which pzstd begins. */
    if (size < 4 || (memcmp(head, "\x28\xb5\x2f\xfd", 4) != 0 &&
                     ((head[0] & 0xf0) != 0x50 || memcmp(head + 1, "\x2a\x4d\x18", 3) != 0)))
        return NULL;

    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){{"zstd", read_zstd, free_zstd}, archive_read_new()};
    /* Exactly one layer, since the limits would not see those between. */
    archive_read_append_filter(decoder->archive, ARCHIVE_FILTER_ZSTD);
    archive_read_support_format_raw(decoder->archive);
    archive_read_support_format_empty(decoder->archive);
    return &decoder->base;
}

static GString *read_sole_file(struct archive *archive)
{
    struct archive_entry *entry;

    /* A warning is about the name, which is not used. A sparse file may declare any size. */
    if (archive_read_next_header(archive, &entry) < ARCHIVE_WARN ||
        archive_file_count(archive) != 1 || archive_entry_filetype(entry) != AE_IFREG ||
        archive_entry_size(entry) < 0 || archive_entry_size(entry) > bt_limits.field_bytes)
        return NULL;

    g_autoptr(GString) bytes =
        g_string_set_size(g_string_new(NULL), (size_t)archive_entry_size(entry));
    bool is_whole = archive_read_data(archive, bytes->str, bytes->len) == (la_ssize_t)bytes->len;
    return is_whole && archive_read_next_header(archive, &entry) == ARCHIVE_EOF
               ? g_steal_pointer(&bytes)
               : NULL;
}

GString *bt_tgz_unpack_file(const GString *packed, GError **error)
{
    g_autoptr(GString) tar = bt_zlib_decompress(packed, error);

    if (!tar)
        return NULL;
    struct archive *archive = archive_read_new();
    archive_read_support_format_tar(archive);
    GString *bytes = archive_read_open_memory(archive, tar->str, tar->len) == ARCHIVE_OK
                         ? read_sole_file(archive)
                         : NULL;
    archive_read_free(archive);
    if (!bytes)
        bt_fail(error, BT_ERROR_INPUT, "it is not a tar of one file");
    return bytes;
}

struct BtZip {
    const char *name, *path;
    struct archive *archive;
    locale_t utf8; /* libarchive gives paths in the locale's encoding, or not at all */
    int64_t unpacked_bytes, max_unpacked_bytes;
    const BtSpool *bytes;
    int64_t offset;
    char block[BLOCK_BYTES];
};

bool bt_zip_recognise(const BtSpool *bytes)
{
    char head[4];

    return bt_spool_read(bytes, 0, head, sizeof head, NULL) == sizeof head &&
           (memcmp(head, "PK\3\4", sizeof head) == 0 || memcmp(head, "PK\5\6", sizeof head) == 0);
}

static la_ssize_t read_spool(struct archive *archive, void *data, const void **bytes)
{
    BtZip *zip = data;
    g_autoptr(GError) error = NULL;
    gssize count = bt_spool_read(zip->bytes, zip->offset, zip->block, BLOCK_BYTES, &error);

    if (error)
        archive_set_error(archive, -1, "%s", error->message);
    zip->offset += MAX(count, 0);
    *bytes = zip->block;
    return count;
}

static la_int64_t seek_spool(struct archive *archive G_GNUC_UNUSED, void *data, la_int64_t offset,
                             int whence)
{
    BtZip *zip = data;
    int64_t size = bt_spool_size(zip->bytes);
    int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? zip->offset : size;

    return zip->offset = from + CLAMP(offset, -from, size - from);
}

static bool fail_damaged(BtZip *zip, GError **error)
{
    return bt_fail(error, BT_ERROR_INPUT, "%s: the zip is damaged or cut off: %s", zip->name,
                   cause_of(zip->archive));
}

BtZip *bt_zip_open(const char *name, const BtSpool *bytes, int64_t max_unpacked_bytes,
                   GError **error)
{
    g_autoptr(BtZip) zip = g_new0(BtZip, 1);

    zip->name = name;
    zip->bytes = bytes;
    zip->max_unpacked_bytes = max_unpacked_bytes;
    zip->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    zip->archive = archive_read_new();
    /* Only the reader that seeks notices a cut between members, but it refuses an empty zip. */
    if (bt_spool_size(bytes) == EMPTY_ZIP_BYTES)
        archive_read_support_format_zip_streamable(zip->archive);
    else
        archive_read_support_format_zip_seekable(zip->archive);
    archive_read_set_seek_callback(zip->archive, seek_spool);
    if (archive_read_open(zip->archive, zip, NULL, read_spool, NULL) == ARCHIVE_OK)
        return g_steal_pointer(&zip);
    fail_damaged(zip, error);
    return NULL;
}

void bt_zip_free(BtZip *zip)
{
    archive_read_free(zip->archive);
    g_clear_pointer(&zip->utf8, freelocale);
    g_free(zip);
}

int bt_zip_next(BtZip *zip, const char **path, GError **error)
{
    struct archive_entry *entry;
    locale_t usual = uselocale(zip->utf8);
    int status = archive_read_next_header(zip->archive, &entry);
    bool is_read = status == ARCHIVE_OK || status == ARCHIVE_WARN;

    *path = zip->path = is_read ? archive_entry_pathname(entry) : NULL;
    uselocale(usual);
    if (status == ARCHIVE_EOF)
        return 0;
    if (!*path)
        fail_damaged(zip, error);
    else if (archive_file_count(zip->archive) > BT_ZIP_MAX_MEMBERS)
        bt_fail(error, BT_ERROR_LIMIT, "%s: the zip has more than the limit of %d members",
                zip->name, BT_ZIP_MAX_MEMBERS);
    else
        return 1;
    return -1;
}

BtSpool *bt_zip_unpack(BtZip *zip, GError **error)
{
    g_autoptr(BtSpool) bytes = bt_spool_new();
    char block[BLOCK_BYTES];

    for (bool ok = true; ok;) {
        la_ssize_t size = archive_read_data(zip->archive, block, sizeof block);

        if (size == 0)
            return g_steal_pointer(&bytes);
        if (size < 0)
            ok = bt_fail(error, BT_ERROR_INPUT, "%s", cause_of(zip->archive));
        else if ((zip->unpacked_bytes += size) > zip->max_unpacked_bytes)
            ok = bt_fail(error, BT_ERROR_LIMIT,
                         "it unpacks to more than the limit of %" G_GINT64_FORMAT " bytes",
                         zip->max_unpacked_bytes);
        else
            ok = bt_spool_write(bytes, block, (size_t)size, error);
    }
    g_prefix_error(error, "%s: %s: ", zip->name, zip->path);
    return NULL;
}
