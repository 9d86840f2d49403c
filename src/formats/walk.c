#include "formats/walk.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Most of a build folder, which is passed over unopened. */
static bool has_foreign_name(const char *name)
{
    static const char *const extensions[] = {".o",
                                             ".obj",
                                             ".a",
                                             ".so",
                                             ".lib",
                                             ".dll",
                                             ".dylib",
                                             ".exe",
                                             ".lo",
                                             ".la",
                                             ".d",
                                             ".dwo",
                                             ".gcno",
                                             ".gcda",
                                             ".gch",
                                             ".pch",
                                             ".pcm",
                                             ".mod",
                                             ".pyc",
                                             ".class",
                                             ".c",
                                             ".cc",
                                             ".cpp",
                                             ".cxx",
                                             ".cu",
                                             ".f",
                                             ".f90",
                                             ".h",
                                             ".hh",
                                             ".hpp",
                                             ".hxx",
                                             ".inc",
                                             ".py",
                                             ".rsp",
                                             ".make",
                                             ".cmake",
                                             ".html",
                                             ".png",
                                             BT_DAMAGED_SUFFIX,
                                             BT_UNSENT_SUFFIX,
                                             NULL};
    const char *dot = strrchr(name, '.');

    return dot && g_strv_contains(extensions, dot);
}

/* Programs and libraries, which often have no extension. */
static bool has_foreign_start(int folder_fd, const char *name)
{
    static const char marks[][5] = {"\177ELF", "!<ar", "!<th", "\xcf\xfa\xed\xfe", "BC\xc0\xde"};
    char start[sizeof marks[0]] = "";
    int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return false;
    bool is_read = read(fd, start, sizeof start - 1) > 0;
    close(fd);
    for (size_t i = 0; is_read && i < G_N_ELEMENTS(marks); i++) {
        if (memcmp(start, marks[i], sizeof start) == 0)
            return true;
    }
    return false;
}

static unsigned type_of(int folder_fd, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    return fstatat(folder_fd, entry->d_name, &status, 0) == 0 ? IFTODT(status.st_mode) : DT_UNKNOWN;
}

static bool list_folder(const char *folder, GPtrArray *files, GPtrArray *folders)
{
    static const char *const passed_over[] = {".", "..", ".git", NULL};
    DIR *dir = opendir(folder);

    if (!dir)
        return false;
    for (const struct dirent *entry; (entry = readdir(dir));) {
        const char *name = entry->d_name;
        unsigned type =
            g_strv_contains(passed_over, name) ? DT_UNKNOWN : type_of(dirfd(dir), entry);

        if (type == DT_DIR)
            g_ptr_array_add(folders, g_build_filename(folder, name, NULL));
        else if (type == DT_REG && !has_foreign_name(name) && !has_foreign_start(dirfd(dir), name))
            g_ptr_array_add(files, g_build_filename(folder, name, NULL));
    }
    closedir(dir);
    return true;
}

static bool is_new_folder(const char *path, GHashTable *entered)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           g_hash_table_add(entered, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                     (uintmax_t)status.st_ino));
}

static void walk(const char *folder, GHashTable *entered, GPtrArray *files)
{
    if (!is_new_folder(folder, entered))
        return;

    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    guint first = files->len;
    if (!list_folder(folder, files, folders))
        g_ptr_array_add(files, g_strdup(folder));
    if (files->len > first)
        qsort(files->pdata + first, files->len - first, sizeof(char *), bt_compare_texts);
    g_ptr_array_sort(folders, bt_compare_texts);
    for (guint i = 0; i < folders->len; i++)
        walk(folders->pdata[i], entered, files);
}

GPtrArray *bt_walk(const char *folder)
{
    g_autoptr(GHashTable) entered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

    walk(folder, entered, files);
    return files;
}
