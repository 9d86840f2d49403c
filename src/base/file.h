/* Writing files so that a crash leaves the old content or the new, never a mixture. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* Keeps the file's permissions, and writes through a symbolic link. `durable` waits for the disk,
 * which is worth it for what cannot be made again. */
bool bt_file_replace(const char *path, const void *bytes, size_t size, bool durable,
                     GError **error);

/* An empty file that will take the place of the one called `name`. */
typedef struct {
    int fd;
    const char *path, *name;
} BtTempFile;
typedef bool (*BtTempFileWriter)(void *context, const BtTempFile *temp, GError **error);

/* The same, for content that is not in memory. */
bool bt_file_replace_with(const char *path, BtTempFileWriter fill, void *context, bool durable,
                          GError **error);

/* False only if it is the same file as at the last call with this `version`, which starts zeroed.
 */
bool bt_file_note_version(const char *path, struct stat *version);

/* With its parents. It may exist already. */
bool bt_file_make_folder(const char *path, GError **error);

/* FOLDER/.NAME and then `suffix`. */
char *bt_file_hidden_beside(const char *path, const char *suffix);
/* Removes leftover temporary files of the files that match `names`, unless they are in use. */
void bt_file_remove_temp_files(const char *folder, const char *names);

/* Writes every byte or fails; `name` is for the message. */
bool bt_file_write_all(int fd, const void *bytes, size_t size, const char *name, GError **error);

/* A descriptor, for the caller to close, of a file that has no name and so is never left behind. */
int bt_file_temporary(GError **error);
