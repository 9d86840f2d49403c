#include "formats/cmake_cache.h"

#include <glib.h>
#include <string.h>

static char *cache_entry(const char *build_folder, const char *line_start)
{
    g_autofree char *path = g_strconcat(build_folder, "/CMakeCache.txt", NULL);
    g_autofree char *cache = NULL;

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &cache, NULL, NULL);

    const char *line = cache ? strstr(cache, line_start) : NULL;
    const char *value = line ? line + strlen(line_start) : NULL;
    return value ? g_utf8_make_valid(value, (gssize)strcspn(value, "\r\n")) : NULL;
}

char *bt_cmake_source_dir(const char *build_folder)
{
    return cache_entry(build_folder, "\nCMAKE_HOME_DIRECTORY:INTERNAL=");
}

char *bt_cmake_binary_dir(const char *build_folder)
{
    return cache_entry(build_folder, "\nCMAKE_CACHEFILE_DIR:INTERNAL=");
}
