#include "base/limits.h"
#include "base/text.h"
#include "formats/cmake_cache.h"
#include "formats/evidence/internal.h"
#include "formats/json_read.h"
#include "model/key.h"

#include <fcntl.h>
#include <unistd.h>

char *bt_path_from(const char *folder, const char *path)
{
    g_autofree char *whole = path[0] == '/' ? g_strdup(path) : g_strconcat(folder, "/", path, NULL);
    char *out = whole;

    if (whole[0] != '/')
        return g_steal_pointer(&whole);
    for (const char *name = whole; *(name += strspn(name, "/"));) {
        size_t length = strcspn(name, "/");

        if (length == 2 && name[0] == '.' && name[1] == '.') {
            while (out > whole && *--out != '/')
                ;
        } else if (length > 1 || name[0] != '.') {
            *out++ = '/';
            out = (char *)memmove(out, name, length) + length;
        }
        name += length;
    }
    return g_strndup(whole, MAX((size_t)(out - whole), 1));
}

bool bt_compile_wrote_at(const BtCompile *compile, int64_t time_ms)
{
    /* Some file systems keep only whole seconds. */
    int64_t latest_ms = time_ms % 1000 == 0 ? time_ms + 1000 : time_ms;

    return latest_ms >= compile->start_ms - BT_FILE_SLACK_MS &&
           time_ms <= compile->end_ms + BT_FILE_SLACK_MS;
}

bool bt_read_plain_file(const char *path, GString *text, struct stat *status, GError **error)
{
    /* Just opening a device can have effects. */
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no such file");
    if (status->st_size > bt_limits.field_bytes)
        return bt_fail(error, BT_ERROR_INPUT,
                       "it is larger than the limit of %" G_GINT64_FORMAT " bytes",
                       bt_limits.field_bytes);

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_string_set_size(text, (size_t)status->st_size);
    ssize_t count = fd < 0 ? -1 : read(fd, text->str, text->len);
    bool ok = (count >= 0 && fstat(fd, status) == 0) || bt_fail_errno(error, "it cannot be read");
    if (fd >= 0)
        close(fd);
    return ok && ((size_t)count == text->len ||
                  bt_fail(error, BT_ERROR_INPUT, "it shrank while it was read"));
}

static void read_meson_folders(BtPlace *place)
{
    g_autofree char *path = g_strconcat(place->found_dir, "/meson-info/meson-info.json", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct stat status;
    g_autoptr(json_t) info = bt_read_plain_file(path, text, &status, NULL)
                                 ? bt_json_parse(text->str, text->len, NULL)
                                 : NULL;
    const json_t *folders = json_object_get(info, "directories");

    place->source_dir = g_strdup(bt_json_nonempty(folders, "source"));
    place->binary_dir = g_strdup(bt_json_nonempty(folders, "build"));
}

void bt_place_init(BtPlace *place, const BtGatherFolders *folders)
{
    *place = (BtPlace){.found_dir = g_strdup(folders->found_dir)};
    if (!folders->is_local)
        return;
    if (!place->found_dir)
        place->found_dir = g_strdup(folders->binary_dir);
    if (!place->found_dir)
        return;
    place->binary_dir = bt_cmake_binary_dir(place->found_dir);
    if (place->binary_dir)
        place->source_dir = bt_cmake_source_dir(place->found_dir);
    else
        read_meson_folders(place);
    if (!place->binary_dir)
        place->binary_dir = g_strdup(bt_or(folders->binary_dir, place->found_dir));
    if (!place->source_dir)
        place->source_dir = g_strdup(folders->source_dir);
}

void bt_place_clear(BtPlace *place)
{
    g_free(place->source_dir);
    g_free(place->binary_dir);
    g_free(place->checkout_dir);
    g_free(place->found_dir);
    g_free(place->old_top);
    g_free(place->new_top);
}

static char *replace_folder(const char *path, const char *old, const char *new)
{
    const char *rest = bt_path_below(old, path);

    return rest ? g_build_filename(new, rest, NULL) : g_strdup(path);
}

char *bt_place_current_path(const BtPlace *place, const char *path)
{
    return replace_folder(path, place->old_top, place->new_top);
}

char *bt_place_imported_path(const BtPlace *place, const char *path)
{
    return replace_folder(path, place->binary_dir, place->found_dir);
}

/* A copy can keep a file's mtime, but not its ctime. Moving its folder keeps both. */
static bool is_original(const BtCompile *compile, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 &&
           bt_compile_wrote_at(compile, bt_file_time_ms(status.st_ctim));
}

/* Folders above the build's went with it, if they are gone and the path below them is the same. */
static void note_move(BtPlace *place)
{
    place->old_top = g_strdup(place->binary_dir);
    place->new_top = g_strdup(place->found_dir);
    for (;;) {
        char *old_name = strrchr(place->old_top, '/'), *new_name = strrchr(place->new_top, '/');
        g_autofree char *parent = g_path_get_dirname(place->old_top);

        if (!old_name || !bt_equal(old_name, new_name) || new_name == place->new_top ||
            g_file_test(parent, G_FILE_TEST_EXISTS))
            return;
        *old_name = *new_name = '\0';
    }
}

void bt_place_recognise(BtPlace *place, const BtCompile *compile)
{
    g_autofree char *output = bt_path_from(compile->working_dir, compile->output);
    g_autofree char *found = bt_place_imported_path(place, output);

    if (is_original(compile, output)) {
        place->is_here = true;
    } else if (!bt_equal(found, output) && is_original(compile, found)) {
        place->is_here = true;
        note_move(place);
    }
}

void bt_place_find_checkout(BtPlace *place, const char *path)
{
    g_autofree char *folder = g_strdup(path);

    for (char *end = folder + strlen(folder); !place->checkout_dir && end && end > folder;
         end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *git = g_strconcat(folder, "/.git", NULL);
        g_autofree char *now = bt_place_current_path(place, git);
        if (g_file_test(now, G_FILE_TEST_EXISTS))
            place->checkout_dir = g_strdup(folder);
    }
}

static bool is_also_source(const BtPlace *place, const char *top, const char *key, const char *path)
{
    g_autofree char *twin = top ? g_build_filename(top, key, NULL) : NULL;
    g_autofree char *now = twin ? bt_place_current_path(place, twin) : NULL;

    return twin && !bt_equal(twin, path) && g_file_test(now, G_FILE_TEST_EXISTS);
}

void bt_place_key(const BtPlace *place, GString *key, const char *path)
{
    const char *top = bt_or(place->source_dir, place->checkout_dir);
    const char *in_checkout = bt_path_below(place->checkout_dir, path);
    const char *source_in_checkout = bt_path_below(place->checkout_dir, place->source_dir);

    /* Plain Make names no folders, and where its commands ran differs from build to build. */
    if (in_checkout && !place->source_dir) {
        g_string_assign(key, in_checkout);
        return;
    }
    /* A build folder may hold the source folder. */
    bool holds_source = bt_path_below(place->binary_dir, top) && bt_path_below(top, path);
    bt_header_key(key, path, top, holds_source ? NULL : place->binary_dir);
    if (!bt_path_is_absolute(key->str)) {
        if (is_also_source(place, top, key->str, path))
            g_string_prepend(key, BT_BUILD_MARK);
    } else if (in_checkout && source_in_checkout) {
        g_string_assign(key, in_checkout);
        for (const char *at = source_in_checkout; at; at = strchr(at + 1, '/'))
            g_string_prepend(key, "../");
    }
}
