#include "formats/walk.h"

#include "base/log.h"
#include "base/text.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_folder(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

    if (!dir)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(dir));) {
        if (!bt_equal(name, ".git") && !g_str_has_suffix(name, BT_DAMAGED_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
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
    g_autoptr(GPtrArray) paths = list_folder(folder);
    if (!paths) {
        g_ptr_array_add(files, g_strdup(folder));
        return;
    }
    for (guint i = 0; i < paths->len; i++) {
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_steal_pointer(&paths->pdata[i]));
    }
    for (guint i = 0; i < paths->len; i++) {
        if (paths->pdata[i])
            walk(paths->pdata[i], entered, files);
    }
}

GPtrArray *bt_walk(const char *folder)
{
    g_autoptr(GHashTable) entered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

    walk(folder, entered, files);
    return files;
}

void bt_failures_add(BtFailures *failures, GError *failure)
{
    if (!failure)
        return;
    if (++failures->count == 1) {
        failures->first = failure;
        return;
    }
    if (failures->count == 2)
        bt_note("buildtrend: %s", failures->first->message);
    bt_note("buildtrend: %s", failure->message);
    g_error_free(failure);
}

bool bt_failures_end(BtFailures *failures, GError **error)
{
    g_autoptr(GError) first = g_steal_pointer(&failures->first);

    if (failures->count > 1)
        return bt_fail(error, BT_ERROR_INPUT, "%zu inputs were left out", failures->count);
    if (first)
        g_propagate_error(error, g_steal_pointer(&first));
    return failures->count == 0;
}
