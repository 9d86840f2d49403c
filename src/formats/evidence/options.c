#include "base/text.h"
#include "formats/evidence/internal.h"

/* The option's value, which is in the same word or the next; or NULL. */
static const char *value_of(char **word, const char *option)
{
    const char *rest = bt_text_after(*word, option);

    return rest && !*rest ? word[1] : rest;
}

GPtrArray *bt_search_folders(const BtCompile *compile, char **forced)
{
    static const char *const folder_options[] = {"-I", "-J", "-iquote", "-isystem", "-module"};
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = NULL;

    if (!compile->line || !g_shell_parse_argv(compile->line, NULL, &words, NULL))
        return folders;
    for (char **word = words; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(folder_options); i++) {
            const char *folder = value_of(word, folder_options[i]);

            if (folder)
                g_ptr_array_add(folders, bt_path_from(compile->working_dir, folder));
        }
        if (forced && !*forced && bt_equal(*word, "-include"))
            *forced = g_strdup(bt_equal(word[1], "-Xclang") ? word[2] : word[1]);
    }
    return folders;
}

char *bt_search(const GPtrArray *folders, const BtPlace *place, const char *first_folder,
                const char *name)
{
    for (guint i = 0; i <= folders->len; i++) {
        g_autofree char *path = bt_path_from(i ? folders->pdata[i - 1] : first_folder, name);
        g_autofree char *now = bt_place_current_path(place, path);

        if (g_file_test(now, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
