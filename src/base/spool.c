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

int64_t bt_spool_size(const BtSpool *spool)
{
    return spool->file_size + (int64_t)spool->tail->len;
}

gssize bt_spool_read(const BtSpool *spool, int64_t offset, void *into, size_t size, GError **error)
{
    if (offset >= bt_spool_size(spool))
        return 0;
    if (offset >= spool->file_size) {
        size = MIN(size, (size_t)(bt_spool_size(spool) - offset));
        memcpy(into, spool->tail->str + (offset - spool->file_size), size);
        return (gssize)size;
    }
    gssize count = pread(spool->fd, into, size, offset);
    if (count < 0)
        bt_fail_errno(error, "cannot read a temporary file");
    return count;
}

GString *bt_spool_slice(const BtSpool *spool, int64_t offset, size_t most, GError **error)
{
    size_t size = MIN(most, (size_t)(bt_spool_size(spool) - offset));
    g_autoptr(GString) slice = g_string_set_size(g_string_new(NULL), size);

    for (size_t done = 0; done < size;) {
        gssize count =
            bt_spool_read(spool, offset + (int64_t)done, slice->str + done, size - done, error);
        if (count < 0)
            return NULL;
        done += (size_t)count;
    }
    return g_steal_pointer(&slice);
}

GString *bt_spool_head(const BtSpool *spool, size_t most, GError **error)
{
    return bt_spool_slice(spool, 0, most, error);
}
