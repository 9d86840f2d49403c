#include "formats/evidence/internal.h"

#include <string.h>

typedef struct {
    const BtPlace *place;
    BtInputFiles *files;
    const BtCompile *compile;
    GPtrArray *folders;
    GArray *inputs;
    GHashTable *seen;
} Search;

static void add(Search *search, const char *path)
{
    guint index = bt_input_files_find(search->files, search->compile, path);

    if (g_hash_table_add(search->seen, GUINT_TO_POINTER(index)))
        g_array_append_val(search->inputs, index);
}

/* What is not found is the compiler's own, or behind a condition that does not hold. */
static void add_if_found(Search *search, const char *folder, const char *name, const char *ending)
{
    g_autofree char *file = g_strconcat(name, ending, NULL);
    g_autofree char *path = bt_search(search->folders, search->place, folder, file);

    if (path)
        add(search, path);
}

static void follow(Search *search, guint index)
{
    const BtInputFile *file = bt_input_files_get(search->files, index);
    g_autofree char *folder = g_path_get_dirname(bt_input_files_path(search->files, index));

    for (guint i = 0; i < file->include_count; i++) {
        const char *name = file->includes[i].name;

        if (g_ascii_isalpha(*name)) {
            add_if_found(search, search->compile->working_dir, name, ".mod");
            add_if_found(search, search->compile->working_dir, name, ".smod");
        } else {
            g_autofree char *bare = g_strndup(name + 1, strlen(name) - 2);
            add_if_found(search, folder, bare, "");
        }
    }
}

/* With Ninja, CMake compiles a preprocessed copy. What it was made from takes its place. */
static bool add_origins(Search *search, guint source)
{
    g_autofree char *path =
        bt_place_current_path(search->place, bt_input_files_path(search->files, source));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) origins = g_ptr_array_new_with_free_func(g_free);
    BtCompile preprocessor = *search->compile;
    struct stat status;

    if (!bt_read_plain_file(path, text, &status, NULL) ||
        bt_file_time_ms(status.st_ctim) > search->compile->read_ms)
        return false;
    bt_scan_line_markers(text->str, origins);
    preprocessor.read_ms = bt_file_time_ms(status.st_mtim);
    BT_EACH_POINTER (const char, origin, origins)
        add(search, origin);
    BT_EACH (const guint, input, search->inputs)
        bt_input_files_read_by(search->files, *input, &preprocessor);
    return origins->len > 0;
}

bool bt_fortran_inputs(const BtPlace *place, BtInputFiles *files, const BtCompile *compile,
                       GArray *inputs)
{
    if (!place->is_here || !compile->source || !compile->line)
        return false;

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) folders = bt_search_folders(compile, NULL);
    Search search = {place, files, compile, folders, inputs, seen};
    bool is_sound = true;

    if (!add_origins(&search, bt_input_files_find(files, compile, compile->source)))
        add(&search, compile->source);
    for (guint i = 0; is_sound && i < inputs->len; i++) {
        is_sound = bt_input_files_read_by(files, g_array_index(inputs, guint, i), compile);
        follow(&search, g_array_index(inputs, guint, i));
    }
    return is_sound;
}
