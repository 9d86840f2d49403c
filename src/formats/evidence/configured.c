/* Without the launcher no compiler is asked, but CMake has noted what it found. */
#include "base/text.h"
#include "formats/evidence/internal.h"
#include "model/key.h"

#include <stdlib.h>

/* Each version of CMake that configured the folder has its own file. NULL if there is none. */
static char *newest_compiler_file(const BtPlace *place, const char *language)
{
    g_autofree char *top = g_strconcat(place->found_dir, "/CMakeFiles", NULL);
    g_autoptr(GDir) folder = g_dir_open(top, 0, NULL);
    int64_t newest_ms = BT_UNKNOWN;
    char *newest = NULL;
    struct stat status;

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_strdup_printf("%s/%s/CMake%sCompiler.cmake", top, name, language);

        if (g_ascii_isdigit(*name) && stat(path, &status) == 0 &&
            bt_file_time_ms(status.st_mtim) > newest_ms) {
            newest_ms = bt_file_time_ms(status.st_mtim);
            g_free(newest);
            newest = g_steal_pointer(&path);
        }
    }
    return newest;
}

static char *setting(const GString *notes, const char *language, const char *ending)
{
    g_autofree char *start = g_strdup_printf("set(CMAKE_%s_COMPILER%s \"", language, ending);
    const char *line = strstr(notes->str, start);
    const char *value = line ? line + strlen(start) : "";

    return g_utf8_make_valid(value, (gssize)strcspn(value, "\"\n"));
}

BtCompiler bt_configured_compiler(const BtPlace *place, const BtCompile *compile,
                                  GStringChunk *texts)
{
    const char *language = bt_equal(compile->language, "C++") ? "CXX" : compile->language;
    g_autofree char *notes_path = newest_compiler_file(place, language);
    g_autoptr(GString) notes = g_string_new(NULL);
    struct stat noted, program;

    if (!notes_path || !bt_read_plain_file(notes_path, notes, &noted, NULL))
        return (BtCompiler){0};

    g_autofree char *path = setting(notes, language, "");
    g_autofree char *real = realpath(path, NULL);
    /* CMake does not notice a compiler that is replaced, nor see through a cache's link. */
    if (!real || !g_utf8_validate(real, -1, NULL) || g_str_has_suffix(real, "cache") ||
        stat(real, &program) != 0 ||
        bt_file_time_ms(program.st_ctim) > bt_file_time_ms(noted.st_mtim))
        return (BtCompiler){0};

    g_autofree char *id = setting(notes, language, "_ID");
    g_autofree char *number = setting(notes, language, "_VERSION");
    g_autofree char *version = g_strstrip(g_strjoin(" ", id, number, NULL));
    return (BtCompiler){g_string_chunk_insert(texts, bt_path_name(real)),
                        bt_nonempty(g_string_chunk_insert(texts, version))};
}
