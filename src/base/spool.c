#include "base/spool.h"

#include "base/file.h"

#include <string.h>
#include <unistd.h>

enum { MEMORY_BYTES = 256 * 1024 };

/* The content is the file's bytes followed by `tail`. */
struct BtSpool {
    int fd;
    int64_t file_size;
    GString *tail;
};

BtSpool *bt_spool_new(void)
{
    BtSpool *spool = g_new(BtSpool, 1);

    *spool = (BtSpool){.fd = -1, .tail = g_string_new(NULL)};
    return spool;
}

void bt_spool_free(BtSpool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    g_string_free(spool->tail, true);
    g_free(spool);
}

bool bt_spool_write(BtSpool *spool, const void *bytes, size_t size, GError **error)
{
    if (spool->tail->len + size <= MEMORY_BYTES) {
        g_string_append_len(spool->tail, bytes, (gssize)size);
        return true;
    }
    if (spool->fd < 0)
        spool->fd = bt_file_temporary(error);
    if (spool->fd < 0 ||
        !bt_file_write_all(spool->fd, spool->tail->str, spool->tail->len, "a temporary file",
                           error) ||
        !bt_file_write_all(spool->fd, bytes, size, "a temporary file", error))
        return false;
    spool->file_size += (int64_t)(spool->tail->len + size);
    g_string_truncate(spool->tail, 0);
    return true;
}

void bt_spool_truncate(BtSpool *spool, int64_t size)
{
    spool->file_size = MIN(spool->file_size, size);
    g_string_truncate(spool->tail, (size_t)(size - spool->file_size));
    if (spool->fd >= 0)
        lseek(spool->fd, spool->file_size, SEEK_SET); /* cannot fail within a plain file */
}

int64_t bt_spool_size(const BtSpool *spool)
{
    return spool->file_size + (int64_t)spool->tail->len;
}

gssize bt_spool_read(const BtSpool *spool, int64_t offset, void *into, size_t size, GError **error)
{
    char *to = into;

    size = MIN(size, (size_t)MAX(bt_spool_size(spool) - offset, 0));
    for (size_t left = size; left > 0;) {
        if (offset >= spool->file_size) {
            memcpy(to, spool->tail->str + (offset - spool->file_size), left);
            break;
        }
        gssize count = pread(spool->fd, to, MIN(left, (size_t)(spool->file_size - offset)), offset);
        if (count <= 0) {
            bt_fail_errno(error, "cannot read a temporary file");
            return -1;
        }
        to += count;
        offset += count;
        left -= (size_t)count;
    }
    return (gssize)size;
}

GString *bt_spool_slice(const BtSpool *spool, int64_t offset, size_t most, GError **error)
{
    size_t size = MIN(most, (size_t)(bt_spool_size(spool) - offset));
    g_autoptr(GString) slice = g_string_set_size(g_string_new(NULL), size);

    return bt_spool_read(spool, offset, slice->str, size, error) < 0 ? NULL
                                                                     : g_steal_pointer(&slice);
}

GString *bt_spool_head(const BtSpool *spool, size_t most, GError **error)
{
    return bt_spool_slice(spool, 0, most, error);
}
