#include "cli/tarball.h"

#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_unpacked(const char *folder)
{
    g_autofree char *libraries = g_build_filename(folder, "lib", "buildtrend", NULL);

    return g_file_test(libraries, G_FILE_TEST_IS_DIR);
}

char *bt_tarball_own_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = program ? g_path_get_dirname(program) : NULL;
    g_autofree char *folder = bin ? g_path_get_dirname(bin) : NULL;

    return folder && is_unpacked(folder) ? g_steal_pointer(&folder) : NULL;
}

/* Gives what it printed. */
static char *run_tar(const char *const *words, GError **error)
{
    g_autofree char *printed = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;

    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &printed,
                      &complaint, &status, error))
        return NULL;
    if (status == 0)
        return g_steal_pointer(&printed);
    bt_fail(error, BT_ERROR_INPUT, "%s", g_strdelimit(g_strstrip(complaint), "\n", ' '));
    return NULL;
}

static GBytes *read_file(const char *path, GError **error)
{
    char *bytes = NULL;
    size_t size = 0;

    return g_file_get_contents(path, &bytes, &size, error) ? g_bytes_new_take(bytes, size) : NULL;
}

/* Only buildtrend's own files, since the folder may be one such as ~/.local. Their "./" is the top
 * folder that the templates strip. */
static GBytes *pack(const char *folder, GError **error)
{
    g_autofree char *path = NULL;

    if (!is_unpacked(folder)) {
        bt_fail(error, BT_ERROR_INPUT, "the folder has no lib/buildtrend");
        return NULL;
    }
    int fd = g_file_open_tmp("buildtrend-XXXXXX.tar.gz", &path, error);
    if (fd < 0)
        return NULL;
    close(fd);

    g_autofree char *printed = run_tar(
        (const char *[]){"tar", "-czf", path, "--owner=0", "--group=0", "--numeric-owner", "-C",
                         folder, "./bin/buildtrend", "./bin/buildtrend-launch", "./lib/buildtrend",
                         "./share/buildtrend", "./share/doc/buildtrend", NULL},
        error);
    GBytes *bytes = printed ? read_file(path, error) : NULL;
    unlink(path);
    return bytes;
}

static GBytes *read_checked(const char *path, GError **error)
{
    g_autofree char *names = run_tar((const char *[]){"tar", "-tzf", path, NULL}, error);

    if (!names)
        return NULL;
    if (g_regex_match_simple("^[^/\n]+/bin/buildtrend$", names, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        return read_file(path, error);
    bt_fail(error, BT_ERROR_INPUT, "it has no bin/buildtrend in its top folder");
    return NULL;
}

GBytes *bt_tarball_read(const char *path, GError **error)
{
    /* tar would take a relative name with a colon for one on another host. */
    g_autofree char *absolute = realpath(path, NULL);

    if (!absolute) {
        bt_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    GBytes *bytes = g_file_test(absolute, G_FILE_TEST_IS_DIR) ? pack(absolute, error)
                                                              : read_checked(absolute, error);
    if (!bytes)
        g_prefix_error(error, "cannot use %s as buildtrend's tarball: ", path);
    return bytes;
}
