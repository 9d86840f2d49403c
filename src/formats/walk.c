#include "formats/walk.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

/* Most of a build folder, which is skipped unopened. */
static bool is_skipped_name(const char *name)
{
    static const char extensions[] =
        ".o/.obj/.a/.so/.lib/.dll/.dylib/.exe/.lo/.la/.d/.dwo/.gcno/.gcda/.gch/.pch/.pcm/.mod/.pyc/"
        ".class/.c/.cc/.cpp/.cxx/.cu/.f/.f90/.h/.hh/.hpp/.hxx/.inc/.py/.rsp/.make/.cmake/.html/"
        ".png/.tmp/" BT_DAMAGED_SUFFIX "/" BT_UNSENT_SUFFIX "/";
    g_autofree char *extension = g_strconcat(bt_or(strrchr(name, '.'), "none"), "/", NULL);

    return strstr(extensions, extension) != NULL;
}

/* Programs and libraries, which often have no extension. */
static bool is_binary(const char *path)
{
    static const char marks[][5] = {"\177ELF", "!<ar", "!<th", "\xcf\xfa\xed\xfe", "BC\xc0\xde"};
    char start[sizeof marks[0]] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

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

static void walk(const char *folder, GHashTable *entered, GPtrArray *files)
{
    static const char *const passed_over[] = {".", "..", ".git", NULL};
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autofree struct dirent **entries = NULL;
    struct stat status;

    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode) ||
        !g_hash_table_add(entered, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                   (uintmax_t)status.st_ino)))
        return;

    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        g_ptr_array_add(files, g_strdup(folder));
    for (int i = 0; i < count; i++) {
        g_autofree struct dirent *entry = entries[i];
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        unsigned type = entry->d_type;

        if ((type == DT_LNK || type == DT_UNKNOWN) && stat(path, &status) == 0)
            type = IFTODT(status.st_mode);
        if (g_strv_contains(passed_over, entry->d_name))
            continue;
        if (type == DT_DIR)
            g_ptr_array_add(folders, g_steal_pointer(&path));
        else if (type == DT_REG && !is_skipped_name(entry->d_name) && !is_binary(path))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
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
