#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool bt_file_write_all(int fd, const void *bytes, size_t size, const char *name, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return bt_fail_errno(error, "cannot write %s", name);
        done += (size_t)MAX(written, 0);
    }
    return true;
}

#define TEMP_SUFFIX(random) ".buildtrend-" random ".tmp"

/* It opens the file, since NFS may answer `stat` from its cache. */
bool bt_file_note_version(const char *path, struct stat *version)
{
    struct stat old = *version;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    *version = (struct stat){0};
    if (fd < 0)
        return true;
    bool is_same = fstat(fd, version) == 0 && version->st_ino == old.st_ino &&
                   version->st_size == old.st_size &&
                   version->st_ctim.tv_sec == old.st_ctim.tv_sec &&
                   version->st_ctim.tv_nsec == old.st_ctim.tv_nsec;
    close(fd);
    return !is_same;
}

char *bt_file_hidden_beside(const char *path, const char *suffix)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    return g_strdup_printf("%.*s.%s%s", (int)(name - path), path, name, suffix);
}

void bt_file_remove_temp_files(const char *folder, const char *names)
{
    g_autofree char *pattern = bt_file_hidden_beside(names, TEMP_SUFFIX("??????"));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_pattern_match_simple(pattern, name))
            unlink(path);
    }
}

bool bt_file_replace_with(const char *path, BtTempFileWriter fill, void *context, bool durable,
                          GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *temporary = bt_file_hidden_beside(target, TEMP_SUFFIX("XXXXXX"));
    struct stat old;
    bool exists = stat(target, &old) == 0;

    if (exists && !S_ISREG(old.st_mode))
        return bt_fail(error, BT_ERROR_INPUT, "cannot write %s: it is not a plain file", path);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return bt_fail_errno(error, "cannot write %s", path);
    if (exists)
        fchmod(fd, old.st_mode & 0777);

    bool ok = fill(context, &(BtTempFile){fd, temporary, path}, error);
    if (ok && durable && fsync(fd) != 0)
        ok = bt_fail_errno(error, "cannot write %s", path);
    if (close(fd) != 0 && ok)
        ok = bt_fail_errno(error, "cannot write %s", path);
    if (ok && rename(temporary, target) != 0)
        ok = bt_fail_errno(error, "cannot replace %s", path);
    if (!ok)
        unlink(temporary);
    return ok;
}

static bool write_bytes(void *bytes, const BtTempFile *temp, GError **error)
{
    return bt_file_write_all(temp->fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                             temp->name, error);
}

bool bt_file_replace(const char *path, const void *bytes, size_t size, bool durable, GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new_static(bytes, size);

    return bt_file_replace_with(path, write_bytes, content, durable, error);
}

int bt_file_temporary(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "buildtrend-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

    if (fd < 0)
        bt_fail_errno(error, "cannot make a temporary file in %s", g_get_tmp_dir());
    else
        unlink(path);
    return fd;
}

bool bt_file_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           bt_fail_errno(error, "cannot make the folder %s", path);
}
