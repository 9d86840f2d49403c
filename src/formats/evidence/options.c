#include "base/text.h"
#include "formats/evidence/internal.h"

/* The option's value, which is in the same word or the next; or NULL. */
static const char *value_of(char **word, const char *option)
{
    const char *rest = bt_text_after(*word, option);

    return rest && !*rest ? word[1] : rest;
}

void bt_search_options_read(BtSearchOptions *options, const BtCompile *compile)
{
    static const char *const folder_options[] = {"-I", "-J", "-iquote", "-isystem", "-module"};
    g_auto(GStrv) words = NULL;

    options->folders = g_ptr_array_new_with_free_func(g_free);
    options->forced = g_ptr_array_new_with_free_func(g_free);
    if (!compile->line || !g_shell_parse_argv(compile->line, NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(folder_options); i++) {
            const char *folder = value_of(word, folder_options[i]);

            if (folder)
                g_ptr_array_add(options->folders, bt_path_from(compile->working_dir, folder));
        }
        const char *forced = !bt_equal(*word, "-include")   ? NULL
                             : bt_equal(word[1], "-Xclang") ? word[2]
                                                            : word[1];
        if (forced)
            g_ptr_array_add(options->forced, g_strdup(forced));
    }
}

void bt_search_options_clear(BtSearchOptions *options)
{
    g_clear_pointer(&options->folders, g_ptr_array_unref);
    g_clear_pointer(&options->forced, g_ptr_array_unref);
}

char *bt_search(const BtSearchOptions *options, const BtPlace *place, const char *first_folder,
                const char *name)
{
    for (guint i = 0; i <= options->folders->len; i++) {
        g_autofree char *path =
            bt_path_from(i ? options->folders->pdata[i - 1] : first_folder, name);
        g_autofree char *now = bt_place_now(place, path);

        if (g_file_test(now, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
