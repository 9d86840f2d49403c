#include "history/lock.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct BtHistoryLock {
    char *path;
    int fd;
};

/* Beside the file itself, so that a symbolic link to it has the same lock. */
static char *lock_path_of(const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);

    return bt_file_hidden_beside(bt_or(resolved, path), ".lock");
}

/* A holder removes the file, so the one that was waited for may be gone. NFS may answer `stat` from
 * its cache, but not `open`. */
static bool is_current(int fd, const char *path)
{
    struct stat held, named;
    int again = open(path, O_RDONLY | O_CLOEXEC);

    if (again < 0)
        return false;
    bool is_same =
        fstat(fd, &held) == 0 && fstat(again, &named) == 0 && held.st_ino == named.st_ino;
    close(again);
    return is_same;
}

static bool wait_for(int fd, const char *name, bool *announced)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return false;
    if (!*announced)
        bt_note("waiting for another buildtrend to finish with %s", name);
    *announced = true;
    return flock(fd, LOCK_EX) == 0;
}

static void remove_temp_files(const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(bt_or(resolved, path));
    g_autofree char *name = g_path_get_basename(bt_or(resolved, path));
    g_autofree char *beside = g_strconcat(name, ".*", NULL);

    bt_file_remove_temp_files(folder, name);
    bt_file_remove_temp_files(folder, beside);
}

BtHistoryLock *bt_history_lock(const char *path, GError **error)
{
    g_autofree char *lock_path = lock_path_of(path);

    for (bool announced = false;;) {
        /* NFS locks only what is open for writing. */
        int fd = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);

        if (fd < 0) {
            bt_fail_errno(error, "cannot write %s", path);
            return NULL;
        }
        fchmod(fd, 0666); /* it is empty, and the next writer may be another user */
        if (!wait_for(fd, path, &announced) && errno != ESTALE && errno != EINTR) {
            bt_fail_errno(error, "cannot lock %s", path);
            close(fd);
            return NULL;
        }
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 && is_current(fd, lock_path)) {
            BtHistoryLock *lock = g_new(BtHistoryLock, 1);

            *lock = (BtHistoryLock){g_steal_pointer(&lock_path), fd};
            remove_temp_files(path);
            return lock;
        }
        close(fd);
    }
}

void bt_history_unlock(BtHistoryLock *lock)
{
    unlink(lock->path);
    close(lock->fd);
    g_free(lock->path);
    g_free(lock);
}

bool bt_history_lock_and_save(BtHistory *history, GError **error)
{
    const char *path = bt_history_path(history);
    g_autofree char *lock_path = lock_path_of(path);

    /* A lock's file that is there may be a killed writer's, and goes with this lock. */
    if (!bt_history_is_changed(history) && access(lock_path, W_OK) != 0)
        return true;
    g_autoptr(BtHistoryLock) lock = bt_history_lock(path, error);
    return lock && bt_history_save(history, error);
}
