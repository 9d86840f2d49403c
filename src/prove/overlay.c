#include "prove/overlay.h"

#include "base/each.h"
#include "base/text.h"
#include "model/key.h"
#include "prove/process.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

struct BtOverlay {
    char *top, *scratch;
    GPtrArray *spellings, *roots; /* each spelling has its real path at the same index */
};

void bt_overlay_free(BtOverlay *overlay)
{
    g_free(overlay->top);
    g_free(overlay->scratch);
    g_ptr_array_unref(overlay->spellings);
    g_ptr_array_unref(overlay->roots);
    g_free(overlay);
}

const char *bt_overlay_top(const BtOverlay *overlay)
{
    return overlay->top;
}

char *bt_overlay_path(const BtOverlay *overlay, const char *path)
{
    g_autofree char *real = realpath(path, NULL);

    BT_EACH_POINTER (char, root, overlay->roots) {
        if (bt_path_below(root, real))
            return g_strconcat(overlay->top, real, NULL);
    }
    return NULL;
}

static bool make_folder(const char *place, GError **error)
{
    return g_mkdir_with_parents(place, 0700) == 0 || bt_fail_errno(error, "cannot make %s", place);
}

static bool make_link(const char *target, const char *place, GError **error)
{
    return symlink(target, place) == 0 || errno == EEXIST ||
           bt_fail_errno(error, "cannot make %s", place);
}

/* A precompiled header would still have the unedited files. */
static bool is_left_out(const char *name)
{
    return bt_equal(name, ".git") || g_str_has_suffix(name, ".gch") ||
           g_str_has_suffix(name, ".pch") || g_str_has_suffix(name, ".o");
}

static bool mirror(BtOverlay *overlay, const char *folder, GError **error)
{
    g_autofree char *own = g_strconcat(overlay->top, folder, NULL);
    /* What we cannot read, a compiler cannot either. */
    g_autoptr(GDir) entries =
        bt_equal(folder, overlay->scratch) ? NULL : g_dir_open(folder, 0, NULL);
    bool ok = bt_signals_check(error) && make_folder(own, error);

    for (const char *name; ok && entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *place = g_build_filename(own, name, NULL);
        struct stat status;

        if (is_left_out(name) || lstat(path, &status) != 0)
            continue;
        g_autofree char *inside = S_ISLNK(status.st_mode) ? bt_overlay_path(overlay, path) : NULL;
        ok = S_ISDIR(status.st_mode) ? mirror(overlay, path, error)
                                     : make_link(bt_or(inside, path), place, error);
    }
    return ok;
}

static bool is_in_another_root(const BtOverlay *overlay, guint index)
{
    for (guint i = 0; i < overlay->roots->len; i++) {
        const char *rest = bt_path_below(overlay->roots->pdata[i], overlay->roots->pdata[index]);

        if (rest && (*rest || i < index))
            return true;
    }
    return false;
}

BtOverlay *bt_overlay_new(const char *top, const GPtrArray *roots, GError **error)
{
    BtOverlay *overlay = g_new(BtOverlay, 1);

    *overlay =
        (BtOverlay){g_strdup(top), g_path_get_dirname(top), g_ptr_array_new_with_free_func(g_free),
                    g_ptr_array_new_with_free_func(g_free)};
    BT_EACH_POINTER (char, root, roots) {
        g_autofree char *real = realpath(root, NULL);

        for (int i = 0; real && i < 2; i++) {
            g_ptr_array_add(overlay->spellings, g_strdup(i ? real : root));
            g_ptr_array_add(overlay->roots, g_strdup(real));
        }
    }
    for (guint i = 0; i < overlay->roots->len; i++) {
        if (!is_in_another_root(overlay, i) && !mirror(overlay, overlay->roots->pdata[i], error)) {
            bt_overlay_free(overlay);
            return NULL;
        }
    }
    return overlay;
}

/* At the start, after a delimiter, or after an option such as -I. */
static bool starts_path(const char *text, const char *at)
{
    const char *start = at;

    while (start > text && (g_ascii_isalpha(start[-1]) || start[-1] == '-'))
        start--;
    return (start == at || *start == '-') && (start == text || strchr("=,\"<", start[-1]));
}

char *bt_overlay_redirect(const BtOverlay *overlay, const char *text)
{
    GString *out = g_string_new(NULL);

    for (const char *at = text; *at;) {
        const char *rest = NULL;

        for (guint i = 0; !rest && *at == '/' && i < overlay->roots->len; i++) {
            rest = bt_text_after(at, overlay->spellings->pdata[i]);
            if (rest && strchr("/=,\">", *rest) && starts_path(text, at))
                g_string_append(g_string_append(out, overlay->top), overlay->roots->pdata[i]);
            else
                rest = NULL;
        }
        if (!rest)
            g_string_append_c(out, *at);
        at = rest ? rest : at + 1;
    }
    return g_string_free(out, false);
}

bool bt_overlay_add(BtOverlay *overlay, const char *path, GError **error)
{
    g_autofree char *redirected = bt_overlay_redirect(overlay, path);
    g_autofree char *place = g_strconcat(overlay->top, path, NULL);
    g_autofree char *folder = g_path_get_dirname(place);

    return !bt_equal(redirected, path) || strstr(path, "/../") ||
           !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           (make_folder(folder, error) && make_link(path, place, error));
}

/* Unity files and CMake's precompiled headers include by absolute paths. */
static bool put(BtOverlay *overlay, const char *place, const char *bytes, size_t size,
                GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const char *at = bytes, *end = bytes + size, *next; at < end; at = next) {
        next = memchr(at, '\n', (size_t)(end - at));
        next = next ? next + 1 : end;
        g_autofree char *line = g_strndup(at, (size_t)(next - at));
        g_autofree char *redirected =
            g_str_has_prefix(line, "#include") ? bt_overlay_redirect(overlay, line) : NULL;
        g_string_append_len(text, redirected ? redirected : at, redirected ? -1 : next - at);
    }
    FILE *file = unlink(place) == 0 ? fopen(place, "wxe") : NULL;
    bool whole = file && fwrite(text->str, 1, text->len, file) == text->len;
    return (file && fclose(file) == 0 && whole) || bt_fail_errno(error, "cannot write %s", place);
}

bool bt_overlay_detach(BtOverlay *overlay, const char *place, GError **error)
{
    g_autofree char *real = realpath(place, NULL);
    g_autofree char *own = real ? bt_overlay_path(overlay, real) : NULL;
    g_autofree char *bytes = NULL;
    size_t size;

    if (!own || bt_path_below(overlay->scratch, real) ||
        !g_file_test(own, G_FILE_TEST_IS_SYMLINK) || !g_file_test(own, G_FILE_TEST_IS_REGULAR))
        return true;
    return g_file_get_contents(real, &bytes, &size, error) && put(overlay, own, bytes, size, error);
}

bool bt_overlay_write(BtOverlay *overlay, const char *path, const GString *text, GError **error)
{
    g_autofree char *place = bt_overlay_path(overlay, path);

    return place ? put(overlay, place, text->str, text->len, error)
                 : bt_fail(error, BT_ERROR_NOT_FOUND, "%s no longer exists", path);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path) != 0 && errno != ENOENT;
}

bool bt_remove_tree(const char *top, GError **error)
{
    return nftw(top, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 ||
           bt_fail_errno(error, "cannot remove %s", top);
}
