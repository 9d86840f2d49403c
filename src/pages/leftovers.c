#include "pages/leftovers.h"

#include "base/file.h"
#include "pages/chart.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CHART_NAME "^([a-z0-9_-]*-)?[0-9a-f]{8}(-\\d+)?\\.svg$"
#define CHART_START                                                                                \
    "^<svg xmlns=\"[^\"]*\" viewBox=\"[ \\d]*\" role=\"img\">\n<title>[^<]*</title>\n"             \
    "<style>:root\\{color-scheme:light dark\\}"

/* Enough for the longest title. */
enum { START_BYTES = 32 << 10 };

static bool is_chart(const char *path)
{
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;

    if (!file)
        return false;
    g_autofree char *start = g_malloc(START_BYTES + 1);
    start[fread(start, 1, START_BYTES, file)] = '\0';
    fclose(file);
    return g_regex_match_simple(CHART_START, start, G_REGEX_RAW, 0);
}

static bool remove_file(const char *path, GError **error)
{
    return unlink(path) == 0 || errno == ENOENT || bt_fail_errno(error, "cannot remove %s", path);
}

bool bt_remove_leftovers(const char *folder, GHashTable *drawn, GError **error)
{
    static const char *const written[] = {"*.svg", "*.png", "index.html", "feed.xml"};
    g_autofree char *narrow_folder = g_build_filename(folder, BT_NARROW_FOLDER, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    if (!listing)
        return bt_fail_errno(error, "cannot list %s", folder);
    for (size_t i = 0; i < G_N_ELEMENTS(written); i++)
        bt_file_remove_temp_files(folder, written[i]);
    bt_file_remove_temp_files(narrow_folder, "*.svg");
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (!g_regex_match_simple(CHART_NAME, name, G_REGEX_RAW, 0))
            continue;
        g_autofree char *slug = g_strndup(name, strlen(name) - strlen(".svg"));
        g_autofree char *svg = g_build_filename(folder, name, NULL);
        g_autofree char *png = g_strdup_printf("%s/%s.png", folder, slug);
        g_autofree char *narrow = g_build_filename(narrow_folder, name, NULL);

        /* The SVG goes last, since the others are known only by it. */
        if (!g_hash_table_contains(drawn, slug) && is_chart(svg) &&
            !(remove_file(png, error) && remove_file(narrow, error) && remove_file(svg, error)))
            return false;
    }
    return true;
}
