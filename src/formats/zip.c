#include "formats/zip.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <zip.h>

struct BtZip {
    char *name;
    zip_t *archive;
    int64_t unpacked_bytes, max_unpacked_bytes;
    const BtSpool *bytes;
    int64_t offset;
    zip_error_t source_error;
};

bool bt_zip_recognise(const BtSpool *bytes)
{
    char head[4];

    return bt_spool_read(bytes, 0, head, sizeof head, NULL) == sizeof head &&
           (memcmp(head, "PK\3\4", sizeof head) == 0 || memcmp(head, "PK\5\6", sizeof head) == 0);
}

/* Lets libzip read and seek in a spool. */
static zip_int64_t serve_source(void *context, void *data, zip_uint64_t size,
                                zip_source_cmd_t command)
{
    BtZip *zip = context;
    zip_uint64_t total = (zip_uint64_t)bt_spool_size(zip->bytes);
    zip_int64_t result;

    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_OPEN:
        zip->offset = 0;
        return 0;
    case ZIP_SOURCE_READ:
        result = bt_spool_read(zip->bytes, zip->offset, data, size, NULL);
        if (result < 0)
            zip_error_set(&zip->source_error, ZIP_ER_READ, EIO);
        else
            zip->offset += result;
        return result;
    case ZIP_SOURCE_SEEK:
        result = zip_source_seek_compute_offset((zip_uint64_t)zip->offset, total, data, size,
                                                &zip->source_error);
        if (result < 0)
            return -1;
        zip->offset = result;
        return 0;
    case ZIP_SOURCE_TELL:
        return zip->offset;
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = total};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&zip->source_error, data, size);
    default:
        return 0;
    }
}

static bool open_archive(BtZip *zip, GError **error)
{
    zip_error_t cause;

    zip_error_init(&cause);
    zip_source_t *source = zip_source_function_create(serve_source, zip, &cause);
    zip->archive = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!zip->archive) {
        zip_source_free(source);
        bt_fail(error, BT_ERROR_INPUT, "%s: the zip is damaged or cut off: %s", zip->name,
                zip_error_strerror(&cause));
    }
    zip_error_fini(&cause);
    return zip->archive != NULL;
}

BtZip *bt_zip_open(const char *name, const BtSpool *bytes, int64_t max_unpacked_bytes,
                   GError **error)
{
    g_autoptr(BtZip) zip = g_new0(BtZip, 1);

    zip->name = g_strdup(name);
    zip->bytes = bytes;
    zip->max_unpacked_bytes = max_unpacked_bytes;
    zip_error_init(&zip->source_error);
    if (!open_archive(zip, error))
        return NULL;
    if (zip_get_num_entries(zip->archive, 0) > BT_ZIP_MAX_MEMBERS) {
        bt_fail(error, BT_ERROR_LIMIT, "%s: the zip has more than the limit of %d members", name,
                BT_ZIP_MAX_MEMBERS);
        return NULL;
    }
    return g_steal_pointer(&zip);
}

void bt_zip_free(BtZip *zip)
{
    if (!zip)
        return;
    if (zip->archive)
        zip_discard(zip->archive);
    zip_error_fini(&zip->source_error);
    g_free(zip->name);
    g_free(zip);
}

guint bt_zip_count(const BtZip *zip)
{
    return (guint)zip_get_num_entries(zip->archive, 0);
}

const char *bt_zip_path(const BtZip *zip, guint index)
{
    return bt_or(zip_get_name(zip->archive, index, 0), "");
}

static bool copy_member(BtZip *zip, zip_file_t *member, BtSpool *into, GError **error)
{
    char block[32768];
    zip_int64_t size;

    while ((size = zip_fread(member, block, sizeof block)) > 0) {
        zip->unpacked_bytes += size;
        if (zip->unpacked_bytes > zip->max_unpacked_bytes)
            return bt_fail(error, BT_ERROR_LIMIT,
                           "it unpacks to more than the limit of %" G_GINT64_FORMAT " bytes",
                           zip->max_unpacked_bytes);
        if (!bt_spool_write(into, block, (size_t)size, error))
            return false;
    }
    return size == 0 || bt_fail(error, BT_ERROR_INPUT, "%s", zip_file_strerror(member));
}

BtSpool *bt_zip_unpack(BtZip *zip, guint index, GError **error)
{
    g_autoptr(BtSpool) bytes = bt_spool_new();
    zip_file_t *member = zip_fopen_index(zip->archive, index, 0);
    bool copied = member ? copy_member(zip, member, bytes, error)
                         : bt_fail(error, BT_ERROR_INPUT, "%s", zip_strerror(zip->archive));

    if (member)
        zip_fclose(member);
    if (copied)
        return g_steal_pointer(&bytes);
    g_prefix_error(error, "%s: %s: ", zip->name, bt_zip_path(zip, index));
    return NULL;
}
